//! When to try again what has failed.

use crate::pg::time;
use id_gen_core::Error;
use std::collections::HashMap;

const FIRST_PAUSE_MS: i64 = 5;
const PAUSE_MS_MAX: i64 = 250;

struct Pause {
    since_ms: i64,
    length_ms: i64,
    /// A failure that will not pass by itself is tried again at once for a new caller, who is owed a fresh answer.
    is_final: bool,
}

/// By the address of the slot that failed.
#[derive(Default)]
pub struct Retries(HashMap<usize, Pause>);

impl Pause {
    fn left_ms(&self) -> i64 {
        self.length_ms - time::since_ms(self.since_ms)
    }
}

impl Retries {
    pub fn is_due<Slot>(&self, slot: &Slot, has_caller: bool) -> bool {
        self.0.get(&address(slot)).is_none_or(|pause| pause.left_ms() <= 0 || pause.is_final && has_caller)
    }

    pub fn record<Slot>(&mut self, slot: &Slot, failure: Option<&Error>) {
        let last = self.0.remove(&address(slot));
        if let Some(failure) = failure {
            let length_ms = last.map_or(FIRST_PAUSE_MS, |last| (last.length_ms * 2).min(PAUSE_MS_MAX));
            self.0.insert(
                address(slot),
                Pause { since_ms: time::steady_ms(), length_ms, is_final: failure.state.is_final() },
            );
        }
    }

    pub fn next_in_ms(&self) -> Option<i64> {
        self.0.values().map(Pause::left_ms).filter(|left_ms| *left_ms > 0).min()
    }
}

fn address<Slot>(slot: &Slot) -> usize {
    std::ptr::from_ref(slot).addr()
}
