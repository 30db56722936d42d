//! SEGMENT: a counter.

use crate::error::Result;
use crate::generator::{Description, Generator, Hiding, Results, Source};
use crate::options::Options;
use crate::text::number;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment;

impl Generator for Segment {
    const DESCRIPTION: Description =
        Description { may_become: Some("SNOWFLAKE"), ..Description::new("SEGMENT", Results::Int64AndText) };

    fn new(_: &mut Options) -> Result<Self> {
        Ok(Self)
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Segment(None)
    }

    fn hiding(&self) -> Hiding {
        Hiding::WhenExposed(number::DOMAIN)
    }

    fn length_max(&self, id_max: i64, is_hidden: bool) -> Option<usize> {
        Some(number::length_max(id_max, is_hidden))
    }
}
