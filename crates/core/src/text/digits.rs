//! Fixed-width numbers in the alphabets that IDs are printed in.

use super::buffer::too_long;
use super::{Cause, Text};

pub const DECIMAL: &[u8; 10] = b"0123456789";
pub const CROCKFORD: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
pub const BASE36: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Appends the last `width` digits of `value`. A width above 20 is an error.
#[inline]
pub fn push<const RADIX: usize>(
    text: &mut Text,
    alphabet: &[u8; RADIX],
    mut value: u64,
    width: usize,
) -> crate::Result<()> {
    let mut digits = [0; 20];
    let digits = digits.get_mut(..width).ok_or_else(too_long)?;
    for digit in digits.iter_mut().rev() {
        *digit = alphabet[(value % RADIX as u64) as usize];
        value /= RADIX as u64;
    }
    digits.iter().try_for_each(|digit| text.push_ascii(*digit))
}

/// Reads at most 20 digits.
pub fn read(text: &str, alphabet: &[u8]) -> Result<u128, Cause> {
    text.bytes().try_fold(0, |value, byte| Ok(value * alphabet.len() as u128 + u128::from(read_one(byte, alphabet)?)))
}

pub(super) fn read_one(byte: u8, alphabet: &[u8]) -> Result<u8, Cause> {
    match alphabet.iter().position(|digit| *digit == byte) {
        Some(digit) => Ok(digit as u8),
        None => Err(format!("{:?} does not belong where it stands", char::from(byte))),
    }
}

pub fn expect_length(text: &str, expected: usize) -> Result<(), Cause> {
    if text.len() == expected {
        return Ok(());
    }
    Err(format!("it has {} characters after the prefix, not {expected}", text.len()))
}
