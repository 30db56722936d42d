//! The secret permutation of a hidden namespace.

use crate::ff1::Ff1;
use aes::cipher::KeyInit;

pub type Key = [u8; 16];

/// The numbers that are permuted: all of so many digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain {
    pub radix: u32,
    pub digits: u32,
}

pub struct Permutation {
    pub domain: Domain,
    ff1: Ff1,
}

impl Permutation {
    pub(super) fn new(key: &Key, domain: Domain) -> Self {
        Self { domain, ff1: Ff1::new(aes::Aes128::new(key.into()), domain.radix, domain.digits, &[]) }
    }

    #[inline]
    pub fn hide(&self, id: i64) -> u128 {
        self.ff1.encrypt(id as u128)
    }

    pub fn reveal(&self, hidden: u128) -> u128 {
        self.ff1.decrypt(hidden)
    }
}
