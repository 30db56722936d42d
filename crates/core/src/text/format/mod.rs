//! The option `format`: literal text with fields, in place of the prefix and the digits.

mod parse;
mod print;
mod read;
mod rules;
mod stored;

use crate::error::{Error, Result, quoted};
use crate::generator::Source;
use crate::period::Numbering;
use crate::text::Shape;

/// No two pairs of an ID and a scope print alike under one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// As it was given.
    pattern: String,
    /// `{prefix}` is among the literals, and no two of those are neighbours.
    parts: Vec<Part>,
    /// None if the whole ID is the counter.
    numbering: Option<Numbering>,
    has_short_year: bool,
    /// None without `{scope}`.
    scope_bytes_max: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Literal(String),
    Counter { digits_min: usize },
    Date(DateField),
    Scope,
    Luhn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum DateField {
    Year,
    ShortYear,
    NextShortYear,
    Month,
    Day,
}

/// The first of the hundred years that `{yy}` tells apart.
const SHORT_YEAR_MIN: i32 = 2000;
/// The digits of the greatest bigint.
const COUNTER_DIGITS_MAX: usize = 19;

impl DateField {
    #[inline]
    fn digit_count(self) -> usize {
        if self == Self::Year { 4 } else { 2 }
    }
}

impl Format {
    pub fn new(pattern: &str, prefix: Option<&str>, source: Source) -> Result<Self> {
        Self::checked(pattern, prefix, source).map_err(|Refusal { cause, hint }| {
            Error::bad_argument(format!("invalid format {}: {cause}", quoted(pattern)), hint)
        })
    }

    fn checked(pattern: &str, prefix: Option<&str>, source: Source) -> std::result::Result<Self, Refusal> {
        let parts = parse::parts(pattern, prefix)?;
        let mut format = Self {
            pattern: pattern.into(),
            numbering: source.numbering(),
            has_short_year: parts.contains(&Part::Date(DateField::ShortYear)),
            scope_bytes_max: None,
            parts,
        };
        rules::check(&format, matches!(source, Source::RowLock(_)))?;
        let room = rules::room_left(&format)?;
        format.scope_bytes_max = format.parts.contains(&Part::Scope).then_some(room);
        Ok(format)
    }

    #[inline]
    pub fn has_scope(&self) -> bool {
        self.scope_bytes_max.is_some()
    }

    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| if let Part::Literal(text) = part { Some(text.as_str()) } else { None })
    }

    /// What every text starts with.
    pub fn start(&self) -> &str {
        if let Some(Part::Literal(text)) = self.parts.first() { text } else { "" }
    }

    /// None for plain numbers, which have neither the prefix nor a letter.
    pub fn shape(&self) -> Option<Shape> {
        let has_prefix = self.pattern.replace("{{", "").contains("{prefix}");
        let add = |shape: Shape, part: &Part| match part {
            Part::Literal(text) => shape.literal(text),
            Part::Counter { digits_min } => shape.number(*digits_min, self.counter_digits_max()),
            Part::Date(field) => shape.digits(field.digit_count()),
            Part::Scope => shape.anything(),
            Part::Luhn => shape.digits(1),
        };
        (has_prefix || self.literals().any(|text| text.contains(char::is_alphabetic)))
            .then(|| self.parts.iter().fold(Shape::default(), add))
    }

    /// The most characters of an ID up to `id_max`, with an empty scope.
    pub fn length_max(&self, id_max: i64) -> usize {
        let digit_count = self.numbering.map_or(id_max.to_string().len(), |numbering| numbering.width as usize);
        self.fixed_length(|literal| literal.chars().count()) + digit_count.max(self.counter_digits_min())
    }

    /// The length of all but the counter and the scope.
    fn fixed_length(&self, length_of: impl Fn(&str) -> usize) -> usize {
        let length = |part: &Part| match part {
            Part::Literal(literal) => length_of(literal),
            Part::Date(field) => field.digit_count(),
            Part::Luhn => 1,
            Part::Counter { .. } | Part::Scope => 0,
        };
        self.parts.iter().map(length).sum()
    }

    fn counter_digits_min(&self) -> usize {
        let digits_min = |part: &Part| if let Part::Counter { digits_min } = part { Some(*digits_min) } else { None };
        self.parts.iter().find_map(digits_min).unwrap_or(1)
    }

    fn counter_digits_max(&self) -> usize {
        self.numbering.map_or(COUNTER_DIGITS_MAX, |numbering| numbering.width as usize).max(self.counter_digits_min())
    }
}

/// Why a pattern is no format.
struct Refusal {
    /// The end of a sentence.
    cause: String,
    hint: String,
}

fn refuse<T>(cause: impl Into<String>, hint: impl Into<String>) -> std::result::Result<T, Refusal> {
    Err(Refusal { cause: cause.into(), hint: hint.into() })
}
