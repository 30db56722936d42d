//! SNOWFLAKE: the time, a leased worker ID and a sequence number.

use crate::error::Result;
use crate::generator::{Description, Generator, Hiding, Results, Source};
use crate::layout::Layout;
use crate::options::Options;
use crate::text::number;
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snowflake {
    layout: Layout,
}

impl Generator for Snowflake {
    const DESCRIPTION: Description = Description::new("SNOWFLAKE", Results::Int64AndText);

    fn new(options: &mut Options) -> Result<Self> {
        Ok(Self { layout: Layout::parse(options.text("layout", "default")?)? })
    }

    fn options(&self) -> Vec<(&'static str, Value)> {
        vec![("layout", json!(self.layout))]
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Lease(&self.layout)
    }

    fn hiding(&self) -> Hiding {
        Hiding::WhenExposed(number::DOMAIN)
    }

    fn length_max(&self, id_max: i64, is_hidden: bool) -> Option<usize> {
        Some(number::length_max(id_max, is_hidden))
    }
}
