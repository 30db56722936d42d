//! Permuted Crockford base32 with a check digit: coupon codes, and hidden counters and snowflakes.

use super::digits::{self, CROCKFORD};
use super::{Cause, Domain, Permutation, Text, check};
use crate::error::Result;

/// What a code of `length` characters permutes: all but its check digit. `length` is 14 at most.
pub const fn domain(length: u32) -> Domain {
    Domain { radix: 32, digits: length - 1 }
}

pub fn push(text: &mut Text, id: i64, permutation: &Permutation) -> Result<()> {
    let (value, digit_count) = (permutation.hide(id), permutation.domain.digits);
    // The first digit goes apart, as 13 of them overflow a word.
    let rest = digit_count - 1;
    digits::push(text, CROCKFORD, (value >> (5 * rest)) as u64, 1)?;
    digits::push(text, CROCKFORD, value as u64, rest as usize)?;
    digits::push(text, CROCKFORD, check::base32(value, digit_count), 1)
}

pub fn read(body: &str, permutation: &Permutation) -> std::result::Result<u128, Cause> {
    let digit_count = permutation.domain.digits;
    digits::expect_length(body, digit_count as usize + 1)?;
    let whole = digits::read(body, CROCKFORD)?;
    if check::base32(whole >> 5, digit_count) != whole as u64 & 31 {
        return Err(check::MISMATCH.into());
    }
    Ok(permutation.reveal(whole >> 5))
}
