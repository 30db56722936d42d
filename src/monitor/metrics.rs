//! The metrics that each namespace has, in the Prometheus text format. A name has no character that a label must escape.

use super::capacity::{Capacity, Marks};
use super::horizons;
use super::stats::shown_buckets;
use crate::registry;
use crate::shmem::stats::{BUCKETS, Stats};
use crate::shmem::{Count, database};
use id_gen_core::Result;
use std::fmt::Write;

enum Sample {
    Whole(u64),
    Real(f64),
}

type Read = fn(&Stats, &Capacity) -> Option<Sample>;

fn count(stats: &Stats, count: Count) -> Option<Sample> {
    Some(Sample::Whole(stats.get(count)))
}

/// A name that ends in `_total` is a counter's, and any other a gauge's.
const FAMILIES: [(&str, &str, Read); 13] = [
    ("issued_total", "IDs issued.", |stats, _| Some(Sample::Whole(stats.issued_since_reset()))),
    ("failed_total", "Calls that failed.", |stats, _| count(stats, Count::Failed)),
    ("waits_total", "Waits for a segment or a lease.", |stats, _| count(stats, Count::Waits)),
    ("segment_claims_total", "Segments reserved.", |stats, _| count(stats, Count::SegmentsReserved)),
    ("prefetch_failures_total", "Attempts to reserve a segment that failed.", |stats, _| {
        count(stats, Count::PrefetchFailures)
    }),
    ("clock_rollbacks_total", "Times that the clock was found behind the last ID.", |stats, _| {
        count(stats, Count::ClockRollbacks)
    }),
    ("clock_wait_seconds_total", "Time spent waiting for the clock to catch up.", |stats, _| {
        Some(Sample::Real(stats.get(Count::ClockWaitUs) as f64 / 1e6))
    }),
    ("sequence_overflows_total", "Waits for the next tick of a snowflake.", |stats, _| {
        count(stats, Count::SequenceOverflows)
    }),
    ("stats_since_timestamp_seconds", "When the counters last started from zero.", |stats, _| {
        (stats.since_us() != 0).then(|| Sample::Real(stats.since_us() as f64 / 1e6))
    }),
    ("capacity_used_ratio", "The share of the namespace that is used.", |_, left| left.used_ratio.map(Sample::Real)),
    ("capacity_remaining", "IDs left.", |_, left| left.remaining.map(|ids| Sample::Whole(ids as u64))),
    ("issue_rate", "IDs a second, lately.", |_, left| Some(Sample::Real(left.per_second))),
    ("capacity_exhausted_timestamp_seconds", "When the namespace ends at that rate.", |_, left| {
        left.exhausted_at.map(Sample::Real)
    }),
];
const LAGS: [(&str, &str); 2] = [
    ("horizon_lag_seconds", "How long a transaction has held back a horizon that is polled."),
    ("horizon_lag_ids", "How far that horizon is below the last ID."),
];
const DURATION: &str = "call_duration_seconds";

/// A text for each family.
pub fn metrics() -> Result<Vec<String>> {
    let (database, registrations, marks) = (database::attach()?, registry::all_kept()?, Marks::read()?);
    let header =
        |name: &str, help: &str, kind: &str| format!("# HELP id_gen_{name} {help}\n# TYPE id_gen_{name} {kind}\n");
    let kind_of = |name: &str| if name.ends_with("_total") { "counter" } else { "gauge" };
    let mut texts = Vec::from(FAMILIES.map(|(name, help, _)| header(name, help, kind_of(name))));
    let mut durations = header(DURATION, "How long calls take, from a sample.", "histogram");
    let mut lags = LAGS.map(|(name, help)| header(name, help, "gauge"));
    let bounds: Vec<_> = shown_buckets().map(|(bucket, bound)| (bucket, format!("\",le=\"{bound}"))).collect();
    let unused = Stats::unused();
    for registration in registrations.iter() {
        let (namespace, slot) = (registration.name(), database.used_namespace(&registration.slot_key()));
        let (stats, capacity) = (slot.as_ref().map_or(&unused, |slot| &slot.stats), marks.capacity(registration)?);
        for ((name, _, read), text) in FAMILIES.iter().zip(&mut texts) {
            read(stats, &capacity).into_iter().for_each(|sample| push(text, [name, ""], [namespace, ""], sample));
        }
        if let Some(lag) = horizons::lag(&database, registration) {
            push(&mut lags[0], [LAGS[0].0, ""], [namespace, ""], Sample::Real(lag.seconds));
            push(&mut lags[1], [LAGS[1].0, ""], [namespace, ""], Sample::Whole(lag.ids));
        }
        let calls = stats.cumulative_buckets();
        for (bucket, label) in &bounds {
            push(&mut durations, [DURATION, "_bucket"], [namespace, label], Sample::Whole(calls[*bucket]));
        }
        push(
            &mut durations,
            [DURATION, "_sum"],
            [namespace, ""],
            Sample::Real(stats.get(Count::LatencyNs) as f64 / 1e9),
        );
        push(&mut durations, [DURATION, "_count"], [namespace, ""], Sample::Whole(calls[BUCKETS - 1]));
    }
    texts.extend(lags);
    texts.push(durations);
    Ok(texts)
}

fn push(text: &mut String, [name, suffix]: [&str; 2], [namespace, more_labels]: [&str; 2], sample: Sample) {
    text.extend(["id_gen_", name, suffix, "{namespace=\"", namespace, more_labels, "\"} "]);
    let _cannot_fail = match sample {
        Sample::Whole(value) => writeln!(text, "{value}"),
        Sample::Real(value) => writeln!(text, "{value}"),
    };
}
