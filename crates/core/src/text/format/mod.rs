//! The option `format`: literal text with fields, in place of the prefix and the digits.

mod date;
mod parse;
mod print;
mod read;
mod rules;
mod stored;

use crate::generator::Source;
use crate::period::Period;
use crate::text::Shape;
use crate::{Error, Numbering, Result, quoted};
use date::DateField;

/// No two pairs of an ID and a scope print alike under one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// As it was given.
    pattern: String,
    /// `{prefix}` is among the literals, and no two of those are neighbours.
    parts: Vec<Part>,
    /// None if the whole ID is the counter.
    numbering: Option<Numbering>,
    /// The years that its fields can print.
    years: std::ops::RangeInclusive<i32>,
    has_week: bool,
    has_free_date: bool,
    /// None without `{scope}`.
    scope_bytes_max: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Literal(String),
    Counter { digits_min: usize },
    Date(DateField),
    Scope,
    Check(Check),
}

/// Over all the digits before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    Luhn,
    Mod97,
}

/// The digits of the greatest bigint.
const COUNTER_DIGITS_MAX: usize = 19;

impl Check {
    #[inline]
    fn digit_count(self) -> usize {
        if self == Self::Luhn { 1 } else { 2 }
    }
}

impl Format {
    pub fn new(pattern: &str, prefix: Option<&str>, source: Source) -> Result<Self> {
        Self::checked(pattern, prefix, source).map_err(|Refusal { cause, hint }| {
            Error::bad_argument(format!("invalid format {}: {cause}", quoted(pattern)), hint)
        })
    }

    fn checked(pattern: &str, prefix: Option<&str>, source: Source) -> std::result::Result<Self, Refusal> {
        let mut format = Self::of_parts(pattern, parse::parts(pattern, prefix)?, source.numbering());
        rules::check(&format, matches!(source, Source::RowLock(_)))?;
        let room = rules::room_left(&format)?;
        format.scope_bytes_max = format.parts.contains(&Part::Scope).then_some(room);
        Ok(format)
    }

    fn of_parts(pattern: &str, parts: Vec<Part>, numbering: Option<Numbering>) -> Self {
        let has = |field| parts.contains(&Part::Date(field));
        let period = numbering.map_or(Period::Never, |numbering| numbering.period);
        Self {
            pattern: pattern.into(),
            numbering,
            years: match has(DateField::ShortYear) {
                true => date::SHORT_YEAR_MIN..=date::SHORT_YEAR_MIN + 99,
                false => 0..=9999 - i32::from(has(DateField::NextYear)),
            },
            has_week: has(DateField::Week),
            has_free_date: parts.iter().any(|part| matches!(part, Part::Date(field) if !field.is_held_by(period))),
            scope_bytes_max: None,
            parts,
        }
    }

    #[inline]
    fn period(&self) -> Period {
        self.numbering.map_or(Period::Never, |numbering| numbering.period)
    }

    /// Whether it prints a part of the date that the ID does not hold.
    #[inline]
    pub fn has_free_date(&self) -> bool {
        self.has_free_date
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
            Part::Check(check) => shape.digits(check.digit_count()),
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
            Part::Check(check) => check.digit_count(),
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
