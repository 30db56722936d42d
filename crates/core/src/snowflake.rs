//! The lock-free snowflake counter that all of a database's backends share.

use crate::Run;
use crate::atomic::{AtomicI64, AtomicU64, SeqCst};
use crate::layout::Layout;

const SEALED: i64 = -1;

/// Why no ID can be issued at this instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    /// There is no lease, or the time is past its window.
    NoLease,
    TickFull {
        next_tick_ms: i64,
    },
    ClockBehind {
        by_ms: i64,
    },
    TimeUsedUp,
}

/// Any number of processes may `take`; one at a time may `open`, `extend` and `seal`.
pub struct Counter {
    /// The whole last ID, worker bits included, so that one compare-and-swap checks them too.
    last: AtomicI64,
    until_ms: AtomicI64,
    /// Counts seals. A worker ID leased again can put an old value back in `last`.
    generation: AtomicU64,
}

impl Default for Counter {
    fn default() -> Self {
        Self { last: AtomicI64::new(SEALED), until_ms: AtomicI64::new(0), generation: AtomicU64::new(0) }
    }
}

impl Counter {
    /// Takes up to `want` IDs of one tick. With `run_ahead`, a clock that is behind is ignored.
    #[inline]
    pub fn take(&self, layout: &Layout, want: i64, run_ahead: bool, clock_ms: impl Fn() -> i64) -> Result<Run, Stall> {
        loop {
            let generation = self.generation.load(SeqCst);
            let last = self.last.load(SeqCst);
            if last == SEALED {
                return Err(Stall::NoLease);
            }
            let until_ms = self.until_ms.load(SeqCst);
            // Read after `last`: a pause between the two must not look like a step back.
            let (tick, sequence) = successor(layout, last, clock_ms(), run_ahead)?;
            if tick > layout.last_tick() {
                return Err(Stall::TimeUsedUp);
            }
            if layout.start_of(tick) >= until_ms {
                return Err(Stall::NoLease);
            }
            let run = Run {
                first: layout.pack(tick, layout.node_of(last), sequence),
                count: want.min(layout.sequences(tick).1 - sequence + 1),
                stride: layout.stride(),
            };
            if self.last.compare_exchange(last, run.last(), SeqCst, SeqCst).is_ok()
                && self.generation.load(SeqCst) == generation
            {
                return Ok(run);
            }
        }
    }

    /// Starts issuing the ticks that begin in `window`. The counter must be sealed.
    pub fn open(&self, layout: &Layout, datacenter_code: i32, worker_id: i32, window: std::ops::Range<i64>) {
        let tick_before = layout.tick_at(window.start - 1).clamp(0, layout.last_tick());
        let node = layout.node(datacenter_code, worker_id);
        self.until_ms.store(window.end, SeqCst);
        self.last.store(layout.pack(tick_before, node, layout.sequences(tick_before).1), SeqCst);
    }

    pub fn extend(&self, until_ms: i64) {
        self.until_ms.fetch_max(until_ms, SeqCst);
    }

    /// Stops all issuing, and returns an ID that no issued one exceeds, shard fields aside.
    pub fn seal(&self) -> Option<i64> {
        let last = self.last.swap(SEALED, SeqCst);
        self.generation.fetch_add(1, SeqCst);
        (last != SEALED).then_some(last)
    }

    pub fn last(&self) -> Option<i64> {
        Some(self.last.load(SeqCst)).filter(|last| *last != SEALED)
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(SeqCst)
    }
}

/// The tick and sequence number that follow `last`.
#[inline]
fn successor(layout: &Layout, last: i64, now_ms: i64, run_ahead: bool) -> Result<(i64, i64), Stall> {
    let (now_tick, last_tick) = (layout.tick_at(now_ms), layout.tick_of(last));
    let start = |tick| (tick, layout.sequences(tick).0);
    let has_room = layout.sequence_of(last) < layout.sequences(last_tick).1;
    if now_tick > last_tick {
        Ok(if has_room { (now_tick, layout.quiet_start(now_tick)) } else { start(now_tick) })
    } else if now_tick < last_tick && !run_ahead {
        Err(Stall::ClockBehind { by_ms: layout.start_of(last_tick) - now_ms })
    } else if has_room {
        Ok((last_tick, layout.sequence_of(last) + 1))
    } else if now_tick < last_tick {
        Ok(start(last_tick + 1))
    } else {
        Err(Stall::TickFull { next_tick_ms: layout.start_of(last_tick + 1) })
    }
}
