//! GAPLESS: a counter for each period and scope, whose numbers a rollback gives back.

use crate::generator::{Description, Generator, Results, Source};
use crate::options::Options;
use crate::period::Period;
use crate::text::prefix;
use crate::{Numbering, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gapless {
    numbering: Numbering,
    format: Option<String>,
}

impl Generator for Gapless {
    const DESCRIPTION: Description = Description {
        prefix: prefix::Style::Capitals,
        id_types: &["BUSINESS_NO", "INT64", "STRING"],
        has_time_zone: true,
        ..Description::new("GAPLESS", Results::Int64AndText)
    };

    fn new(options: &mut Options) -> Result<Self> {
        let numbering =
            Numbering::from_options(options, &[Period::Day, Period::Week, Period::Month, Period::Year, Period::Never])?;
        Ok(Self { numbering, format: options.optional_text("format", "{yyyy}{MM}{dd}-{n:4}")?.map(String::from) })
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::RowLock(self.numbering)
    }

    fn format(&self) -> Option<&str> {
        self.format.as_deref()
    }
}
