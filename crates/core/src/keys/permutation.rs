//! The secret permutation of a hidden namespace.

use super::ff1::Ff1;
use super::rotation::Rotation;
use aes::cipher::KeyInit;
use std::cell::Cell;

pub type Key = [u8; 16];

/// While IDs come in order, so many neighbours are hidden at once, which takes little longer than one. It is a power
/// of two, so a group of bigints holds only bigints.
const GROUP_SIZE: usize = 8;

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
    last_id: Cell<i64>,
    /// The first ID of `group`.
    group_start: Cell<Option<i64>>,
    group: [Cell<u128>; GROUP_SIZE],
}

impl Permutation {
    /// The rotations have passed `rotation::check`.
    pub(crate) fn new(key: &Key, rotations: &[Rotation], domain: Domain) -> Self {
        let ff1 = |key: &Key| Ff1::new(aes::Aes128::new(key.into()), domain.radix, domain.digits, &[]);
        let upper = |rotation: &Rotation| UpperPermutation { least: rotation.least_id(), ff1: ff1(&rotation.key) };
        Self {
            domain,
            ff1: ff1(key),
            rotations: rotations.iter().map(upper).collect(),
            last_id: Cell::new(i64::MIN),
            group_start: Cell::new(None),
            group: Default::default(),
        }
    }

    #[inline]
    pub fn hide(&self, id: i64) -> u128 {
        let (place, start) = (id as usize % GROUP_SIZE, id & !(GROUP_SIZE as i64 - 1));
        let is_in_order = id.abs_diff(self.last_id.replace(id)) <= GROUP_SIZE as u64;
        if self.group_start.get() != Some(start) {
            if !is_in_order {
                return self.hide_each([id as u128])[0];
            }
            let hidden = self.hide_each::<GROUP_SIZE>(std::array::from_fn(|place| start as u128 + place as u128));
            self.group.iter().zip(hidden).for_each(|(cell, value)| cell.set(value));
            self.group_start.set(Some(start));
        }
        self.group[place].get()
    }

    /// The newest key goes first. It keeps a later ID above its boundary, so the older keys give it a text that no
    /// earlier ID has.
    fn hide_each<const COUNT: usize>(&self, ids: [u128; COUNT]) -> [u128; COUNT] {
        self.ff1.encrypt_each(self.rotations.iter().rev().fold(ids, |values, upper| upper.encrypt_each(values)))
    }

    pub fn reveal(&self, hidden: u128) -> u128 {
        self.rotations.iter().fold(self.ff1.decrypt(hidden), |value, upper| upper.decrypt(value))
    }
}

/// Permutes the domain from `least` up, and leaves the rest as it is.
struct UpperPermutation {
    least: u128,
    ff1: Ff1,
}

impl UpperPermutation {
    fn encrypt_each<const COUNT: usize>(&self, values: [u128; COUNT]) -> [u128; COUNT] {
        if values.iter().all(|value| *value < self.least) {
            return values;
        }
        let mut results = self.ff1.encrypt_each(values);
        for (result, value) in results.iter_mut().zip(values) {
            *result = if value < self.least { value } else { self.walk(*result, Ff1::encrypt) };
        }
        results
    }

    fn decrypt(&self, value: u128) -> u128 {
        if value < self.least { value } else { self.walk(self.ff1.decrypt(value), Ff1::decrypt) }
    }

    /// Cycle walking, after its first step. It ends, as the cycle leads back to where it began.
    fn walk(&self, mut value: u128, step: impl Fn(&Ff1, u128) -> u128) -> u128 {
        while value < self.least {
            value = step(&self.ff1, value);
        }
        value
    }
}
