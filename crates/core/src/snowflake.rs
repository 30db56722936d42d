//! The lock-free snowflake counter that all of a database's backends share.
//!
//! Each database leases by itself, so two of one server can hold the same worker ID. Their counters then take turns at
//! one *position*: the last tick and sequence number that any of them has used.

use crate::atomic::{AtomicI64, AtomicU64, SeqCst};
use crate::{Layout, Run};
use std::ops::Deref;

const SEALED: i64 = -1;
/// How many positions a layout has. Worker IDs beyond that share them, which costs only speed.
pub const POSITIONS: usize = 32;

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
pub struct Counter<Positions = Box<[AtomicI64]>> {
    /// The ID just before the lease's window.
    start: AtomicI64,
    until_ms: AtomicI64,
    /// Counts seals.
    generation: AtomicU64,
    worker_id: AtomicI64,
    /// The datacenter and worker fields, which a position lacks.
    node_bits: AtomicI64,
    positions: Positions,
}

/// One that shares its positions with no other.
impl Default for Counter {
    fn default() -> Self {
        Self::new((0..POSITIONS).map(|_| AtomicI64::new(0)).collect())
    }
}

impl<Positions: Deref<Target = [AtomicI64]>> Counter<Positions> {
    /// All counters with these positions must have one layout.
    pub fn new(positions: Positions) -> Self {
        let [until_ms, worker_id, node_bits] = [0; 3].map(AtomicI64::new);
        Self { start: AtomicI64::new(SEALED), until_ms, generation: AtomicU64::new(0), worker_id, node_bits, positions }
    }

    #[inline]
    fn position(&self) -> &AtomicI64 {
        &self.positions[self.worker_id.load(SeqCst) as usize % POSITIONS]
    }

    fn last_since(&self, start: i64) -> Option<i64> {
        (start != SEALED).then(|| start.max(self.position().load(SeqCst) | self.node_bits.load(SeqCst)))
    }

    /// Takes up to `want` IDs of one tick. With `run_ahead`, a clock that is behind is ignored.
    #[inline]
    pub fn take(&self, layout: &Layout, want: i64, run_ahead: bool, clock_ms: impl Fn() -> i64) -> Result<Run, Stall> {
        loop {
            let generation = self.generation.load(SeqCst);
            let start = self.start.load(SeqCst);
            if start == SEALED {
                return Err(Stall::NoLease);
            }
            let (until_ms, node_bits, position) =
                (self.until_ms.load(SeqCst), self.node_bits.load(SeqCst), self.position());
            let spent = position.load(SeqCst);
            // Or those may belong to two leases.
            if self.generation.load(SeqCst) != generation {
                continue;
            }
            let last = start.max(spent | node_bits);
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
            if position.compare_exchange(spent, run.last() ^ node_bits, SeqCst, SeqCst).is_ok()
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
        self.worker_id.store(worker_id.into(), SeqCst);
        self.node_bits.store(layout.pack(0, node, 0), SeqCst);
        self.start.store(layout.pack(tick_before, node, layout.sequences(tick_before).1), SeqCst);
    }

    pub fn extend(&self, until_ms: i64) {
        self.until_ms.fetch_max(until_ms, SeqCst);
    }

    /// Stops all issuing, and returns an ID that no issued one exceeds, shard fields aside.
    pub fn seal(&self) -> Option<i64> {
        let start = self.start.swap(SEALED, SeqCst);
        self.generation.fetch_add(1, SeqCst);
        // A write, so that whoever moves the position next sees the new generation.
        self.position().fetch_add(0, SeqCst);
        self.last_since(start)
    }

    /// The next ID will exceed it. Another database may have issued it.
    pub fn last(&self) -> Option<i64> {
        self.last_since(self.start.load(SeqCst))
    }

    /// The end of the lease's window.
    pub fn until_ms(&self) -> i64 {
        self.until_ms.load(SeqCst)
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
