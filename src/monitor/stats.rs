//! A row of `id_gen.stats`, and the histogram behind its percentiles.

use crate::registry::Registration;
use crate::shmem::stats::{BUCKETS, Stats, bucket_bound_ns};
use crate::shmem::{Count, database};
use id_gen_core::Result;
use serde_json::{Value, json};
use std::sync::atomic::Ordering::SeqCst;

/// The metrics show one bound in this many, since each is a time series for every namespace.
const BUCKETS_A_BOUND: usize = 3;

/// Each with its bound in seconds.
pub(super) fn shown_buckets() -> impl Iterator<Item = (usize, String)> {
    let bounded = (0..BUCKETS - 1).step_by(BUCKETS_A_BOUND).skip(1);
    bounded
        .map(|bucket| (bucket, (bucket_bound_ns(bucket) as f64 / 1e9).to_string()))
        .chain([(BUCKETS - 1, "+Inf".into())])
}

pub fn stats(registration: &Registration) -> Result<Value> {
    let unused = Stats::unused();
    let slot = database::attach()?.used_namespace(&registration.slot_key());
    let stats = slot.as_ref().map_or(&unused, |slot| &slot.stats);
    let cumulative = stats.cumulative_buckets();
    Ok(json!({
        "issued": stats.issued_since_reset(),
        "failed": stats.get(Count::Failed),
        "waits": stats.get(Count::Waits),
        "segment_claims": stats.get(Count::SegmentsReserved),
        "prefetch_failures": stats.get(Count::PrefetchFailures),
        "clock_rollbacks": stats.get(Count::ClockRollbacks),
        "clock_wait_ms": stats.get(Count::ClockWaitUs).div_ceil(1000),
        "sequence_overflows": stats.get(Count::SequenceOverflows),
        "p99_us": percentile_us(&cumulative, 0.99),
        "p999_us": percentile_us(&cumulative, 0.999),
        "since": Some(stats.since_us()).filter(|since_us| *since_us != 0).map(|since_us| since_us as f64 / 1e6),
    }))
}

/// Interpolated within its bucket, to whole nanoseconds.
fn percentile_us(cumulative: &[u64; BUCKETS], share: f64) -> Option<f64> {
    let rank = cumulative[BUCKETS - 1] as f64 * share;
    let bucket = cumulative.iter().position(|calls| *calls > 0 && *calls as f64 >= rank)?;
    let (below, from_ns) = bucket.checked_sub(1).map_or((0, 0), |before| (cumulative[before], bucket_bound_ns(before)));
    let within = (rank - below as f64) / (cumulative[bucket] - below) as f64;
    Some((from_ns as f64 + within * (bucket_bound_ns(bucket) - from_ns) as f64).round() / 1000.0)
}

/// Also clears the warnings about a past step of the clock or a lost lease.
pub fn reset() -> Result<()> {
    let database = database::attach()?;
    database.used_namespaces().for_each(|slot| slot.stats.reset());
    for slot in database.used_leases() {
        slot.stepped_at_ms.store(0, SeqCst);
        slot.lost_at_ms.store(0, SeqCst);
    }
    Ok(())
}
