//! CODE: a counter that is always hidden, and stops while its texts are still hard to guess.

use crate::error::Result;
use crate::generator::{Description, Generator, Hiding, Results, Source};
use crate::options::Options;
use crate::text::{code, prefix};
use serde_json::{Value, json};

/// A guess must hit an issued code less than once in this many tries.
const GUESSES_PER_HIT: i64 = 100_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// With the check digit.
    length: u32,
}

impl Generator for Code {
    const DESCRIPTION: Description = Description {
        prefix: prefix::Style::Capitals,
        id_types: &["STRING", "BUSINESS_NO", "INT64"],
        default_expose_scope: "EXTERNAL",
        // Whoever may call `id_encode` can list every code.
        is_restricted_by_default: true,
        capacity_option: Some("length"),
        ..Description::new("CODE", Results::Int64AndText)
    };

    fn new(options: &mut Options) -> Result<Self> {
        Ok(Self { length: options.number("length", 12, 8..=13)? })
    }

    fn options(&self) -> Vec<(&'static str, Value)> {
        vec![("length", json!(self.length))]
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Segment(None)
    }

    fn id_max(&self) -> i64 {
        let domain = code::domain(self.length);
        // One less, as the counter may start at 0.
        i64::from(domain.radix).pow(domain.digits) / GUESSES_PER_HIT - 1
    }

    fn hiding(&self) -> Hiding {
        Hiding::Always(code::domain(self.length))
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(self.length as usize)
    }
}
