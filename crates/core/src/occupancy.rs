//! Lets a slot of shared memory pass from one namespace to the next.
//!
//! A buffer needs no lock only because it rises, and a new occupant starts it low again. So whoever does more to a
//! slot than `Buffer::take` pins it first, and a slot is not reused while it is pinned. A `take` alone can only cost a
//! later occupant a gap: its caller asks afterwards whether the generation is still its own, and else drops the ID.

use crate::atomic::{AtomicU64, SeqCst};

const PINS: u64 = OPEN - 1;
const OPEN: u64 = 1 << 31;
const ONE_GENERATION: u64 = 1 << 32;

/// One occupant's time in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generation(u32);

/// The generation, whether the slot is open, and how many pins it has. It starts closed.
#[derive(Default)]
pub struct Occupancy(AtomicU64);

fn generation(state: u64) -> Option<Generation> {
    (state & OPEN != 0).then_some(Generation((state >> 32) as u32))
}

impl Occupancy {
    #[inline]
    pub fn is(&self, expected: Generation) -> bool {
        generation(self.0.load(SeqCst)) == Some(expected)
    }

    /// None if the slot is closed.
    pub fn pin(&self) -> Option<Generation> {
        generation(self.0.fetch_update(SeqCst, SeqCst, |state| generation(state).map(|_| state + 1)).ok()?)
    }

    pub fn unpin(&self) {
        self.0.fetch_sub(1, SeqCst);
    }

    pub fn close(&self) {
        self.0.fetch_and(!OPEN, SeqCst);
    }

    /// Opens a closed slot for a new occupant, after `reset`. False if it is still pinned. One process at a time may call it.
    pub fn open(&self, reset: impl FnOnce()) -> bool {
        let state = self.0.load(SeqCst);
        let is_free = state & (OPEN | PINS) == 0;
        if is_free {
            reset();
            self.0.store(state.wrapping_add(ONE_GENERATION) | OPEN, SeqCst);
        }
        is_free
    }
}
