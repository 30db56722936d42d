//! Permuted Crockford base32 with a check digit: coupon codes, and hidden counters and snowflakes.

use super::digits::{self, CROCKFORD};
use super::{Cause, Key, Text, check};
use crate::ff1::Ff1;
use aes::cipher::KeyInit;

/// A guess must hit an issued code less than once in this many tries.
const GUESSES_PER_HIT: i64 = 100_000;

/// The greatest counter of a CODE namespace whose codes have `length` characters.
pub fn capacity(length: u32) -> i64 {
    // One less, as the counter may start at 0.
    (1 << (5 * (length - 1))) / GUESSES_PER_HIT - 1
}

pub(super) struct Code {
    permutation: Ff1,
    digits: u32,
}

impl Code {
    pub fn new(key: &Key, length: u32) -> Self {
        let digits = length - 1;
        Self { permutation: Ff1::new(aes::Aes128::new(key.into()), 32, digits, &[]), digits }
    }

    pub fn push(&self, text: &mut Text, id: i64) {
        let value = self.permutation.encrypt(id as u128);
        // The first digit goes apart, as 13 of them overflow a word.
        let rest = self.digits - 1;
        digits::push(text, CROCKFORD, (value >> (5 * rest)) as u64, 1);
        digits::push(text, CROCKFORD, value as u64, rest as usize);
        digits::push(text, CROCKFORD, check::base32(value, self.digits), 1);
    }

    pub fn read(&self, body: &str) -> Result<u128, Cause> {
        digits::expect_length(body, self.digits as usize + 1)?;
        let whole = digits::read(body, CROCKFORD)?;
        if check::base32(whole >> 5, self.digits) != whole as u64 & 31 {
            return Err(check::MISMATCH.into());
        }
        Ok(self.permutation.decrypt(whole >> 5))
    }
}
