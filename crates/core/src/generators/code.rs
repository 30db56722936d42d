//! CODE: a counter that is always hidden, and stops while its texts are still hard to guess.

use crate::Result;
use crate::generator::{Description, Generator, Hiding, Results, Source};
use crate::options::Options;
use crate::text::{Alphabet, Domain, code, prefix};
use serde_json::{Value, json};

/// A guess must hit an issued code less than once in this many tries.
const GUESSES_PER_HIT: u128 = 100_000;
/// FF1 needs a million values or more. This gives ten million in the smallest alphabet.
const LENGTH_MIN: u32 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// With the check digit.
    length: u32,
    alphabet: Option<Alphabet>,
}

impl Code {
    fn domain(&self) -> Domain {
        self.alphabet.unwrap_or_default().domain(self.length - 1)
    }
}

impl Generator for Code {
    const DESCRIPTION: Description = Description {
        prefix: prefix::Style::Capitals,
        id_types: &["STRING", "BUSINESS_NO", "INT64"],
        default_expose_scope: "EXTERNAL",
        // Whoever may call `id_encode` can list every code.
        is_restricted_by_default: true,
        capacity_option: Some("length"),
        passes_over_unfit: true,
        ..Description::new("CODE", Results::Int64AndText)
    };

    fn new(options: &mut Options) -> Result<Self> {
        let length = options.number("length", 12, LENGTH_MIN..=code::LENGTH_MAX)?;
        Ok(Self { length, alphabet: Alphabet::from_options(options)? })
    }

    fn options(&self) -> Vec<(&'static str, Value)> {
        vec![("length", json!(self.length))]
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Segment(None)
    }

    fn id_max(&self) -> i64 {
        // One less, as the counter may start at 0.
        i64::try_from(self.domain().size() / GUESSES_PER_HIT - 1).unwrap_or(i64::MAX)
    }

    fn hiding(&self) -> Hiding {
        Hiding::Always(self.domain())
    }

    fn alphabet(&self) -> Option<Alphabet> {
        self.alphabet
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(self.length as usize)
    }
}
