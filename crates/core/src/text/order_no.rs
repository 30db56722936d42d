//! Order numbers: a prefix, `yyyyMMdd`, the number and a check character. The number is 13 base36
//! characters, unless a namespace has an alphabet.

use super::buffer::too_long;
use super::digits::{BASE36, DECIMAL};
use super::{Alphabet, Cause, Form, Shape, Text, check, digits, invalid, prefix, typed};
use crate::error::check_input_size;
use crate::{Day, Error, Result};

pub const DEFAULT_PREFIX: &str = "ORD";
/// Added to a permuted ID, so that hidden and plain numbers never meet.
pub(crate) const HIDDEN: u64 = 1 << 63;
const DAY_DIGITS: usize = 8;
const ID_DIGITS: usize = 13;
pub(crate) const BODY_LENGTH: usize = DAY_DIGITS + ID_DIGITS + 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OrderNo {
    pub prefix: String,
    pub day: Day,
    pub(crate) number: u64,
}

impl OrderNo {
    /// None for a hidden number.
    pub fn id(&self) -> Option<i64> {
        self.number.try_into().ok()
    }
}

pub fn format(id: i64, day: Day, prefix: &str) -> Result<Text> {
    prefix::check(prefix, prefix::Style::Capitals, prefix::REGISTERED_BYTES_MAX)?;
    let number = u64::try_from(id).map_err(|_| {
        Error::bad_argument(format!("an order number cannot hold the negative ID {id}"), "Pass an ID from 0 up.")
    })?;
    let mut text = Text::new();
    text.push_str(prefix)?;
    push(&mut text, day, number)?;
    Ok(text)
}

/// Completes a text that holds the prefix.
pub(crate) fn push(text: &mut Text, day: Day, number: u64) -> Result<()> {
    digits::push(text, DECIMAL, day.digits() as u64, DAY_DIGITS)?;
    digits::push(text, BASE36, number, ID_DIGITS)?;
    text.push(check::mod_37_36(text))
}

/// One for every alphabet, so that no two namespaces share a prefix.
pub(crate) fn shape(prefix: &str) -> Shape {
    let lengths = BODY_LENGTH - DAY_DIGITS..=body_length_in(Alphabet::Digits) - DAY_DIGITS;
    Shape::default().literal(prefix).digits(DAY_DIGITS).among(BASE36, lengths)
}

pub(crate) fn body_length_in(alphabet: Alphabet) -> usize {
    DAY_DIGITS + alphabet.bigint_digits() as usize + 1
}

/// `push`, in an alphabet. Each starts with the ten digits, so its check covers the day too.
pub(crate) fn push_in(alphabet: Alphabet, text: &mut Text, day: Day, number: u128) -> Result<()> {
    let mut digits = [0; 32];
    let digits = digits.get_mut(..body_length_in(alphabet) - 1).ok_or_else(too_long)?;
    let (day_digits, number_digits) = digits.split_at_mut_checked(DAY_DIGITS).ok_or_else(too_long)?;
    Alphabet::Digits.split(day.digits() as u128, day_digits);
    alphabet.split(number, number_digits);
    alphabet.push_checked(text, digits)
}

pub(crate) fn read_in(alphabet: Alphabet, clean: &str, form: &Form) -> std::result::Result<(Day, u128), Cause> {
    let digits = alphabet.read_checked(clean, form, body_length_in(alphabet) - 1)?;
    let (day, number) = digits.split_at(DAY_DIGITS);
    let day = Day::from_digits(Alphabet::Digits.join(day) as i32).filter(|_| day.iter().all(|digit| *digit < 10));
    Ok((day.ok_or("its first digits are not a date")?, alphabet.join(number)))
}

pub fn parse(text: &str) -> Result<OrderNo> {
    check_input_size("the order number", text.len())?;
    typed::clean(text).and_then(|clean| read(&clean)).map_err(|cause| invalid("order number", text, &cause))
}

pub(crate) fn read(clean: &str) -> std::result::Result<OrderNo, Cause> {
    let body = clean.trim_start_matches(|character: char| character.is_ascii_uppercase());
    let prefix = &clean[..clean.len() - body.len()];
    if !(1..=prefix::REGISTERED_BYTES_MAX).contains(&prefix.len()) {
        return Err(format!("it does not start with a prefix of 1 to {} letters", prefix::REGISTERED_BYTES_MAX));
    }
    digits::expect_length(body, BODY_LENGTH)?;
    let day = digits::read(&body[..DAY_DIGITS], DECIMAL)?;
    let number = digits::read(&body[DAY_DIGITS..][..ID_DIGITS], BASE36)?;
    if !clean.ends_with(check::mod_37_36(&clean[..clean.len() - 1])) {
        return Err(check::MISMATCH.into());
    }
    Ok(OrderNo {
        prefix: prefix.into(),
        day: Day::from_digits(day as i32).ok_or_else(|| format!("{day:08} is not a date"))?,
        number: number.try_into().map_err(|_| "its ID part is too great")?,
    })
}
