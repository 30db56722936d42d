//! A wall clock that is right until a fault moves it.

use crate::Rng;
use rand::RngExt;

const FIFTY_DAYS_MS: i64 = 50 * 86_400_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    error_ms: i64,
    /// Of each 100 ms that pass, how many it gains. At -100 it stands still.
    drift: i64,
}

impl Clock {
    pub fn read(self, true_ms: i64) -> i64 {
        true_ms + self.error_ms
    }

    pub fn pass(&mut self, elapsed_ms: i64) {
        self.error_ms += elapsed_ms * self.drift / 100;
    }

    pub fn disturb(&mut self, rng: &mut Rng, ttl_ms: i64) {
        match rng.random_range(0..20) {
            0..4 => self.error_ms += rng.random_range(-20..=20),
            4..10 => self.error_ms += rng.random_range(-2 * ttl_ms..=2 * ttl_ms),
            10 => self.error_ms = rng.random_range(-FIFTY_DAYS_MS..=FIFTY_DAYS_MS),
            11..13 => self.drift = -100,
            13..15 => self.drift = rng.random_range(-50..=50),
            _ => *self = Self::default(),
        }
    }
}
