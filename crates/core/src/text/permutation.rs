//! The secret permutation of a hidden namespace.

use super::Rotation;
use crate::ff1::Ff1;
use aes::cipher::KeyInit;

pub type Key = [u8; 16];

/// The numbers that are permuted: all of so many digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain {
    pub radix: u32,
    pub digits: u32,
}

impl Domain {
    pub fn size(self) -> u128 {
        u128::from(self.radix).pow(self.digits)
    }
}

pub struct Permutation {
    pub domain: Domain,
    ff1: Ff1,
    /// Oldest first.
    rotations: Vec<UpperPermutation>,
}

impl Permutation {
    /// The rotations have passed `rotation::check`.
    pub(super) fn new(key: &Key, rotations: &[Rotation], domain: Domain) -> Self {
        let ff1 = |key: &Key| Ff1::new(aes::Aes128::new(key.into()), domain.radix, domain.digits, &[]);
        let upper = |rotation: &Rotation| UpperPermutation { least: rotation.least_id(), ff1: ff1(&rotation.key) };
        Self { domain, ff1: ff1(key), rotations: rotations.iter().map(upper).collect() }
    }

    /// The newest key goes first. It keeps a later ID above its boundary, so the older keys give it a text that no
    /// earlier ID has.
    #[inline]
    pub fn hide(&self, id: i64) -> u128 {
        let rotated = self.rotations.iter().rev().fold(id as u128, |value, upper| upper.apply(value, Ff1::encrypt));
        self.ff1.encrypt(rotated)
    }

    pub fn reveal(&self, hidden: u128) -> u128 {
        self.rotations.iter().fold(self.ff1.decrypt(hidden), |value, upper| upper.apply(value, Ff1::decrypt))
    }
}

/// Permutes the domain from `least` up, and leaves the rest as it is.
struct UpperPermutation {
    least: u128,
    ff1: Ff1,
}

impl UpperPermutation {
    /// Cycle walking. It ends, as the cycle would lead back to `value` itself.
    #[inline]
    fn apply(&self, mut value: u128, step: impl Fn(&Ff1, u128) -> u128) -> u128 {
        if value < self.least {
            return value;
        }
        loop {
            value = step(&self.ff1, value);
            if value >= self.least {
                return value;
            }
        }
    }
}
