//! The IDs that one session has taken from a buffer ahead of use.

use crate::Run;
use std::cell::Cell;

/// The most IDs that a session may take at a time.
pub const CACHE_MAX: i64 = 1_000_000;

#[derive(Default)]
pub struct SessionCache {
    /// The last ID that was issued, and the last that is cached.
    issued: Cell<i64>,
    last: Cell<i64>,
}

impl SessionCache {
    /// Replaces whatever is left.
    #[inline]
    pub fn fill(&self, run: Run) {
        self.issued.set(run.first - 1);
        self.last.set(run.last());
    }

    /// Those that are left above `floor`.
    #[inline]
    pub fn left(&self, floor: i64) -> Option<Run> {
        let (issued, last) = (self.issued.get().max(floor), self.last.get());
        (issued < last).then(|| Run::consecutive(issued + 1, last - issued))
    }

    #[inline(always)]
    pub fn take_one(&self, floor: i64) -> Option<i64> {
        let issued = self.issued.get().max(floor);
        (issued < self.last.get()).then(|| issued + 1).inspect(|id| self.issued.set(*id))
    }

    /// Takes up to `want` of those.
    #[inline]
    pub fn take(&self, want: i64, floor: i64) -> Option<Run> {
        let run = self.left(floor).map(|left| Run { count: left.count.min(want), ..left })?;
        self.issued.set(run.last());
        Some(run)
    }
}
