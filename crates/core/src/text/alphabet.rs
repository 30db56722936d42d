//! The alphabets that the option `alphabet` names, each with its check digit.

use super::digits::{CROCKFORD, DECIMAL};
use super::{Cause, Domain, Form, Text, check, typed};
use crate::Result;
use crate::options::{Options, not_one_of};
use serde_json::{Value, json};

/// No vowel, and no consonant that resembles a digit. Their number is prime, which the check needs.
const NO_VOWELS: &[u8; 23] = b"0123456789CFHJKMNPRTVWX";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Alphabet {
    #[default]
    Crockford,
    NoVowels,
    Digits,
}

impl Alphabet {
    const ALL: [Self; 3] = [Self::Crockford, Self::NoVowels, Self::Digits];

    /// None if the option is not given.
    pub fn from_options(options: &mut Options) -> Result<Option<Self>> {
        let Some(given) = options.optional_text("alphabet", "no_vowels")? else { return Ok(None) };
        let found = Self::ALL.into_iter().find(|alphabet| alphabet.name().eq_ignore_ascii_case(given.trim()));
        found.map(Some).ok_or_else(|| not_one_of("alphabet", given, &Self::ALL.map(Self::name)))
    }

    pub fn option(self) -> (&'static str, Value) {
        ("alphabet", json!(self.name()))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Crockford => "crockford",
            Self::NoVowels => "no_vowels",
            Self::Digits => "digits",
        }
    }

    #[inline]
    pub(crate) fn characters(self) -> &'static [u8] {
        match self {
            Self::Crockford => CROCKFORD,
            Self::NoVowels => NO_VOWELS,
            Self::Digits => DECIMAL,
        }
    }

    pub fn domain(self, digits: u32) -> Domain {
        Domain { radix: self.characters().len() as u32, digits }
    }

    /// The fewest digits that hold any bigint.
    #[inline]
    pub fn bigint_digits(self) -> u32 {
        match self {
            Self::Crockford => 13,
            Self::NoVowels => 14,
            Self::Digits => 19,
        }
    }

    /// Fills `digits` with the last digits of `value`.
    #[inline]
    pub(super) fn split(self, value: u128, digits: &mut [u8]) {
        match self {
            Self::Crockford => split::<32>(value, digits),
            Self::NoVowels => split::<23>(value, digits),
            Self::Digits => split::<10>(value, digits),
        }
    }

    /// Undoes `split`, for at most 25 digits.
    pub(super) fn join(self, digits: &[u8]) -> u128 {
        digits.iter().fold(0, |value, digit| value * self.characters().len() as u128 + u128::from(*digit))
    }

    #[inline]
    fn check(self, digits: &[u8]) -> u8 {
        match self {
            Self::Crockford => check::base32(digits),
            Self::NoVowels => check::mod_23_2(digits),
            Self::Digits => check::verhoeff(digits),
        }
    }

    /// Appends the digits, and then their check digit.
    #[inline]
    pub(super) fn push_checked(self, text: &mut Text, digits: &[u8]) -> Result<()> {
        let characters = self.characters();
        let mut push = |digit: u8| text.push_ascii(characters.get(usize::from(digit)).copied().unwrap_or(b'?'));
        digits.iter().try_for_each(|digit| push(*digit))?;
        push(self.check(digits))
    }

    /// The `count` digits between the form's prefix and the check digit.
    pub(super) fn read_checked(self, clean: &str, form: &Form, count: usize) -> std::result::Result<Vec<u8>, Cause> {
        let body =
            form.after_prefix(clean, if self == Self::Digits { str::to_owned } else { typed::fold_lookalikes })?;
        super::digits::expect_length(&body, count + 1)?;
        let read = |byte| super::digits::read_one(byte, self.characters());
        let mut digits = body.bytes().map(read).collect::<std::result::Result<Vec<_>, _>>()?;
        if digits.pop() != Some(self.check(&digits)) {
            return Err(check::MISMATCH.into());
        }
        Ok(digits)
    }
}

#[inline]
fn split<const RADIX: u64>(mut value: u128, digits: &mut [u8]) {
    // A word at a time, as dividing 128 bits is slow.
    let word_digits = const { u64::MAX.ilog(RADIX) as usize };
    let word_size = const { RADIX.pow(u64::MAX.ilog(RADIX)) as u128 };
    for part in digits.rchunks_mut(word_digits) {
        let mut word;
        (value, word) =
            if value < word_size { (0, value as u64) } else { (value / word_size, (value % word_size) as u64) };
        for digit in part.iter_mut().rev() {
            *digit = (word % RADIX) as u8;
            word /= RADIX;
        }
    }
}
