//! How one namespace prints its IDs, and reads them back.

use super::code::Code;
use super::digits::{self, DECIMAL};
use super::order_no::{self, HIDDEN};
use super::{Cause, Text, invalid, typed, wide};
use crate::definition::{Definition, Kind};
use crate::error::{Error, Result, check_input_size};
use crate::ff1::Ff1;
use crate::layout::Layout;
use crate::period::{Day, Numbering};
use aes::cipher::KeyInit;

pub type Key = [u8; 16];

/// 13 digits hold any bigint; the check digit follows.
const HIDDEN_LENGTH: u32 = 14;
/// A zone's rules may be corrected after a number was printed, by this much at most.
const ZONE_SLACK_MS: i64 = 2 * 3_600_000;

enum Style {
    Decimal,
    Code(Code),
    OrderNo(Layout, Option<Ff1>),
    Dated(Numbering),
}

pub struct Form {
    /// With its separator.
    prefix: Text,
    style: Style,
    id_max: i64,
}

impl Form {
    /// `key` is that of a hidden namespace.
    pub fn new(definition: &Definition, key: Option<&Key>) -> Self {
        let style = match (&definition.kind, key) {
            (Kind::Business(layout), _) => {
                Style::OrderNo(*layout, key.map(|key| Ff1::new(aes::Aes128::new(key.into()), 2, 63, &[])))
            }
            (Kind::Serial(numbering) | Kind::Gapless(numbering), _) => Style::Dated(*numbering),
            (Kind::Code { length }, Some(key)) => Style::Code(Code::new(key, *length)),
            (_, Some(key)) => Style::Code(Code::new(key, HIDDEN_LENGTH)),
            (_, None) => Style::Decimal,
        };
        let mut prefix = Text::new();
        match (definition.prefix.as_deref(), &definition.kind) {
            (None, Kind::Business(_)) => prefix.push_str(order_no::DEFAULT_PREFIX),
            (None, _) => {}
            (Some(text), Kind::Business(_) | Kind::Code { .. } | Kind::Serial(_) | Kind::Gapless(_)) => {
                prefix.push_str(text)
            }
            (Some(text), _) => {
                prefix.push_str(text);
                prefix.push('_');
            }
        }
        Self { prefix, style, id_max: definition.kind.id_max() }
    }

    /// A text that holds the prefix and its separator.
    #[inline]
    pub fn start(&self) -> Text {
        self.prefix
    }

    /// The length of the longest text of an ID up to `id_max`.
    pub fn length_max(definition: &Definition, id_max: i64) -> Option<usize> {
        let body = match definition.kind {
            Kind::Business(_) => order_no::BODY_LENGTH,
            Kind::Code { length } => length as usize,
            Kind::Serial(numbering) | Kind::Gapless(numbering) => digit_count(numbering),
            Kind::Segment | Kind::Snowflake(_) if definition.is_hidden() => HIDDEN_LENGTH as usize,
            Kind::Segment | Kind::Snowflake(_) => id_max.to_string().len(),
            Kind::Ulid | Kind::TypeId => ulid::ULID_LEN,
            Kind::UuidV7 | Kind::UuidV4 => uuid::fmt::Hyphenated::LENGTH,
            Kind::Ksuid => wide::KSUID_LEN,
            Kind::Composite { .. } => return None,
        };
        Some(Self::new(definition, None).prefix.len() + body)
    }

    /// `day_at` gives the day of an instant, in the namespace's time zone.
    pub fn encode(&self, id: i64, day_at: impl Fn(i64) -> Option<Day>) -> Result<Text> {
        let foreign = || {
            Error::bad_argument(
                format!("{id} is not one of its IDs"),
                "Pass an ID that this namespace could have issued.",
            )
        };
        if !(0..=self.id_max).contains(&id) {
            return Err(foreign());
        }
        let mut text = self.prefix;
        match &self.style {
            Style::Decimal => text.push_str(itoa::Buffer::new().format(id)),
            Style::Code(code) => code.push(&mut text, id),
            Style::OrderNo(layout, permutation) => {
                let day = day_at(layout.time_of(id)).ok_or_else(foreign)?;
                let number = permutation.as_ref().map_or(id as u64, |ff1| HIDDEN + ff1.encrypt(id as u128) as u64);
                order_no::push(&mut text, day, number);
            }
            Style::Dated(numbering) => {
                numbering.split(id).ok_or_else(foreign)?;
                digits::push(&mut text, DECIMAL, id as u64, digit_count(*numbering));
            }
        }
        Ok(text)
    }

    pub fn decode(&self, text: &str, day_at: impl Fn(i64) -> Option<Day>) -> Result<i64> {
        check_input_size("the ID", text.len())?;
        typed::clean(text).and_then(|clean| self.read(&clean, day_at)).map_err(|cause| invalid("ID", text, &cause))
    }

    fn read(&self, clean: &str, day_at: impl Fn(i64) -> Option<Day>) -> std::result::Result<i64, Cause> {
        let id = match &self.style {
            Style::Decimal => {
                let body = self.after_prefix(clean, str::to_owned)?;
                if !(1..=19).contains(&body.len()) {
                    return Err("it does not end in a number of 1 to 19 digits".into());
                }
                digits::read(&body, DECIMAL)?
            }
            Style::Code(code) => code.read(&self.after_prefix(clean, typed::fold_lookalikes)?)?,
            Style::OrderNo(layout, permutation) => {
                let order_no = order_no::read(clean)?;
                if order_no.prefix != *self.prefix {
                    return Err(self.wrong_prefix());
                }
                let id = match (permutation, order_no.id()) {
                    (None, Some(id)) => id,
                    (Some(ff1), None) => ff1.decrypt((order_no.number - HIDDEN).into()) as i64,
                    (None, None) => return Err("it is a hidden number, and this namespace's are plain".into()),
                    (Some(_), Some(_)) => return Err("it is a plain number, and this namespace's are hidden".into()),
                };
                let is_day_at = |slack| day_at(layout.time_of(id).saturating_add(slack)) == Some(order_no.day);
                if ![0, -ZONE_SLACK_MS, ZONE_SLACK_MS].into_iter().any(is_day_at) {
                    return Err("its date is not that of its ID, so this namespace did not issue it".into());
                }
                id as u128
            }
            Style::Dated(numbering) => {
                let body = self.after_prefix(clean, str::to_owned)?;
                digits::expect_length(&body, digit_count(*numbering))?;
                let id = digits::read(&body, DECIMAL)?;
                numbering.split(id as i64).ok_or("its first digits are not a date")?;
                id
            }
        };
        i64::try_from(id)
            .ok()
            .filter(|id| *id <= self.id_max)
            .ok_or_else(|| "this namespace cannot have issued it".into())
    }

    /// The rest of the text, with `fold` applied to both it and the prefix.
    fn after_prefix(&self, clean: &str, fold: fn(&str) -> String) -> std::result::Result<String, Cause> {
        // People type a hyphen or a space for an underscore, and those are gone by now.
        let prefix = fold(&self.prefix.to_ascii_uppercase().replace(typed::PUNCTUATION, ""));
        let folded = fold(clean);
        let mut rest = folded.as_str();
        for expected in prefix.chars() {
            rest = rest.strip_prefix(expected).ok_or_else(|| self.wrong_prefix())?;
            if self.prefix.ends_with('_') {
                rest = rest.trim_start_matches(typed::PUNCTUATION);
            }
        }
        Ok(rest.into())
    }

    fn wrong_prefix(&self) -> Cause {
        format!("its prefix is not \"{}\"", self.prefix)
    }
}

fn digit_count(numbering: Numbering) -> usize {
    (numbering.period.digit_count() + numbering.width) as usize
}
