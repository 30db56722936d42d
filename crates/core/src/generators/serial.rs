//! SERIAL: a counter that starts again in each period, and may have gaps.

use crate::generator::{Description, Generator, Results, Source};
use crate::options::Options;
use crate::period::Period;
use crate::text::prefix;
use crate::{Numbering, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Serial {
    numbering: Numbering,
    format: Option<String>,
}

impl Generator for Serial {
    const DESCRIPTION: Description = Description {
        prefix: prefix::Style::Capitals,
        id_types: &["BUSINESS_NO", "INT64", "STRING"],
        has_time_zone: true,
        ..Description::new("SERIAL", Results::Int64AndText)
    };

    fn new(options: &mut Options) -> Result<Self> {
        let numbering = Numbering::from_options(options, &[Period::Day, Period::Week, Period::Month, Period::Year])?;
        Ok(Self { numbering, format: options.optional_text("format", "{yyyy}{MM}{dd}-{n:4}")?.map(String::from) })
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Segment(Some(self.numbering))
    }

    fn format(&self) -> Option<&str> {
        self.format.as_deref()
    }
}
