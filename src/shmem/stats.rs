//! A namespace's counters, its sample of latencies and its rate.

use super::issued::Issued;
use crate::pg::time;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

/// One quick call in this many is timed. A prime, so that no segment size or batch keeps step with it.
pub const SAMPLE_EVERY: u64 = 127;
/// Each bucket ends at twice the last one's bound: from 32 ns to 17 s.
pub const BUCKETS: usize = 30;
const FIRST_BOUND_NS: u64 = 32;
/// The rate is taken over one to two spans, each of this long and this many IDs at the least.
const SPAN_MS: i64 = 30_000;
const SPAN_IDS: u64 = 100;

#[derive(Clone, Copy)]
pub enum Count {
    Failed,
    Waits,
    SegmentsReserved,
    PrefetchFailures,
    ClockRollbacks,
    ClockWaitUs,
    SequenceOverflows,
    LatencyNs,
}

#[derive(Default)]
struct Checkpoint {
    at_ms: AtomicI64,
    issued: AtomicU64,
}

pub struct Stats {
    pub issued: Issued,
    issued_at_reset: AtomicU64,
    since_us: AtomicI64,
    counts: [AtomicU64; Count::LatencyNs as usize + 1],
    buckets: [AtomicU64; BUCKETS],
    older: Checkpoint,
    newer: Checkpoint,
}

pub fn bucket_bound_ns(bucket: usize) -> u64 {
    FIRST_BOUND_NS << bucket
}

impl Stats {
    pub(super) fn new(shared_count: &'static AtomicU64) -> Self {
        Self {
            issued: Issued::new(shared_count),
            issued_at_reset: AtomicU64::new(0),
            since_us: AtomicI64::new(0),
            counts: Default::default(),
            buckets: Default::default(),
            older: Checkpoint::default(),
            newer: Checkpoint::default(),
        }
    }

    /// Those of a namespace that has no slot.
    pub fn unused() -> Self {
        static NONE: AtomicU64 = AtomicU64::new(0);
        Self::new(&NONE)
    }

    pub fn add(&self, count: Count, amount: u64) {
        self.counts[count as usize].fetch_add(amount, Relaxed);
    }

    /// Records a call that has just ended, and stands for `weight` of them.
    pub fn record_call(&self, started_ns: i64, weight: u64) {
        let now_ns = time::steady_ns();
        let took_ns = (now_ns - started_ns).max(1) as u64;
        let bucket = took_ns.div_ceil(FIRST_BOUND_NS).next_power_of_two().ilog2() as usize;
        self.buckets[bucket.min(BUCKETS - 1)].fetch_add(weight, Relaxed);
        self.add(Count::LatencyNs, took_ns * weight);
        self.move_checkpoints(now_ns / 1_000_000);
    }

    /// Two processes may race here, which blurs an estimate and no more.
    fn move_checkpoints(&self, now_ms: i64) {
        let (newer_ms, newer_issued) = (self.newer.at_ms.load(Relaxed), self.newer.issued.load(Relaxed));
        let is_first = newer_ms == 0;
        let issued = (is_first || now_ms - newer_ms >= SPAN_MS).then(|| self.issued.get());
        if let Some(issued) = issued.filter(|issued| is_first || *issued >= newer_issued + SPAN_IDS) {
            self.older.at_ms.store(if is_first { now_ms } else { newer_ms }, Relaxed);
            self.older.issued.store(if is_first { issued } else { newer_issued }, Relaxed);
            self.newer.at_ms.store(now_ms, Relaxed);
            self.newer.issued.store(issued, Relaxed);
        }
    }

    pub fn per_second(&self) -> f64 {
        let now_ms = time::steady_ms();
        if self.newer.at_ms.load(Relaxed) == 0 {
            return 0.0;
        }
        self.move_checkpoints(now_ms);
        let issued = self.issued.get().saturating_sub(self.older.issued.load(Relaxed));
        issued as f64 * 1000.0 / (now_ms - self.older.at_ms.load(Relaxed)).max(1) as f64
    }

    pub fn issued_since_reset(&self) -> u64 {
        let at_reset = self.issued_at_reset.load(Relaxed);
        self.issued.get().saturating_sub(at_reset)
    }

    pub fn get(&self, count: Count) -> u64 {
        self.counts[count as usize].load(Relaxed)
    }

    /// How many calls took at most each bucket's bound.
    pub fn cumulative_buckets(&self) -> [u64; BUCKETS] {
        let mut calls = 0;
        self.buckets.each_ref().map(|bucket| {
            calls += bucket.load(Relaxed);
            calls
        })
    }

    pub fn since_us(&self) -> i64 {
        self.since_us.load(Relaxed)
    }

    pub fn reset(&self) {
        self.issued_at_reset.store(self.issued.get(), Relaxed);
        self.counts.iter().chain(&self.buckets).for_each(|count| count.store(0, Relaxed));
        self.since_us.store(time::now_us(), Relaxed);
    }
}
