//! Reads a namespace's `options`, refusing by name whatever it does not know.

use crate::{Error, Result, quoted};
use serde_json::{Map, Value};
use std::ops::RangeInclusive;

/// The options that are among a namespace's traits only if they are given, as the traits of a released namespace never change.
pub const OPTIONAL: [&str; 3] = ["alphabet", "fiscal_year_start", "format"];

pub struct Options<'a> {
    given: &'a Map<String, Value>,
    known: Vec<&'static str>,
}

impl<'a> Options<'a> {
    pub(crate) fn new(options: &'a Value) -> Result<Self> {
        let given = options.as_object().ok_or_else(|| {
            Error::bad_argument(
                "options must be a JSON object",
                "Write them as '{\"name\": value}', or leave them out.",
            )
        })?;
        Ok(Self { given, known: Vec::new() })
    }

    fn get(&mut self, name: &'static str) -> Option<&'a Value> {
        self.known.push(name);
        self.given.get(name)
    }

    pub fn text(&mut self, name: &'static str, default: &'static str) -> Result<&'a str> {
        Ok(self.optional_text(name, default)?.unwrap_or(default))
    }

    /// For an option without a default. `example` is for the hint.
    pub fn optional_text(&mut self, name: &'static str, example: &str) -> Result<Option<&'a str>> {
        match self.get(name) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(other) => Err(bad_value(name, &other.to_string(), format!("Give a string, such as \"{example}\"."))),
        }
    }

    pub fn number(&mut self, name: &'static str, default: u32, range: RangeInclusive<u32>) -> Result<u32> {
        let text = match self.get(name) {
            None => return Ok(default),
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        };
        text.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            bad_value(name, &text, format!("Give a whole number from {} to {}.", range.start(), range.end()))
        })
    }

    pub(crate) fn refuse_unknown(self, generator_type: &str) -> Result<()> {
        let Some(unknown) = self.given.keys().find(|key| !self.known.contains(&key.as_str())) else {
            return Ok(());
        };
        let hint = if self.known.is_empty() {
            format!("{generator_type} takes no options.")
        } else {
            format!("{generator_type} takes: {}.", self.known.join(", "))
        };
        Err(Error::bad_argument(format!("unknown option {}", quoted(unknown)), hint))
    }
}

pub fn bad_value(name: &str, value: &str, hint: impl Into<String>) -> Error {
    Error::bad_argument(format!("invalid value {} for option \"{name}\"", quoted(value)), hint)
}

/// The allowed word that `given` spells, in any letter case.
pub fn one_of(name: &str, given: &str, allowed: &[&'static str]) -> Result<&'static str> {
    let found = allowed.iter().copied().find(|word| word.eq_ignore_ascii_case(given.trim()));
    found.ok_or_else(|| not_one_of(name, given, allowed))
}

pub(crate) fn not_one_of(name: &str, given: &str, allowed: &[&str]) -> Error {
    Error::bad_argument(format!("invalid {name} {}", quoted(given)), format!("Use one of: {}.", allowed.join(", ")))
}
