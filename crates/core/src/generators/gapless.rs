//! GAPLESS: a counter for each period and scope, whose numbers a rollback gives back.

use crate::generator::{Description, Generator, Results, Source};
use crate::options::Options;
use crate::period::Period;
use crate::text::{Cause, Form, dated, prefix};
use crate::{Day, Numbering, Result, Text};
use serde_json::{Value, json};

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

    fn options(&self) -> Vec<(&'static str, Value)> {
        self.numbering.options().into_iter().chain(self.format.iter().map(|format| ("format", json!(format)))).collect()
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::RowLock(self.numbering)
    }

    fn format(&self) -> Option<&str> {
        self.format.as_deref()
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(dated::length(self.numbering))
    }

    #[inline]
    fn push_id(&self, text: &mut Text, id: i64, _: &Form, _: impl Fn(i64) -> Option<Day>) -> Result<()> {
        dated::push(text, id, self.numbering)
    }

    fn read_id(&self, clean: &str, form: &Form, _: impl Fn(i64) -> Option<Day>) -> std::result::Result<u128, Cause> {
        dated::read(clean, form, self.numbering)
    }
}
