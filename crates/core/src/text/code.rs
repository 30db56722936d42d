//! A permuted number with a check digit: coupon codes, and hidden counters and snowflakes.

use super::buffer::too_long;
use super::{Alphabet, Cause, Domain, Form, Permutation, Text};
use crate::Result;

/// With the check digit.
pub const LENGTH_MAX: u32 = 20;

/// What a code of `length` characters of Crockford's alphabet permutes: all but its check digit.
pub const fn domain(length: u32) -> Domain {
    Domain { radix: 32, digits: length - 1 }
}

pub fn push(text: &mut Text, id: i64, permutation: &Permutation, alphabet: Alphabet) -> Result<()> {
    let mut digits = [0; LENGTH_MAX as usize];
    let digits = digits.get_mut(..permutation.domain.digits as usize).ok_or_else(too_long)?;
    alphabet.split(permutation.hide(id), digits);
    alphabet.push_checked(text, digits)
}

pub fn read(clean: &str, form: &Form, permutation: &Permutation) -> std::result::Result<u128, Cause> {
    let digits = form.alphabet().read_checked(clean, form, permutation.domain.digits as usize)?;
    Ok(permutation.reveal(form.alphabet().join(&digits)))
}
