//! A row of `id_gen.capacity`.

use crate::generator::advance;
use crate::pg::time;
use crate::registry::{Registration, properties};
use crate::shmem::database;
use id_gen_core::Result;
use id_gen_core::layout::Layout;
use serde_json::{Value, json};

/// The end of the year 9999. A later end is shown as none, as many drivers cannot read it.
const FAR_FUTURE_S: f64 = 253_402_300_799.0;

pub fn capacity(registration: &Registration) -> Result<Value> {
    let slot = database::attach()?.used_namespace(&registration.slot_key());
    let per_second = slot.map_or(0.0, |slot| slot.stats.per_second());
    let (used_ratio, remaining, exhausted_at) = match registration.definition.kind.layout() {
        Some(layout) => {
            let (used_ratio, end_s) = time_used(layout, registration.id_max);
            (Some(used_ratio), None, Some(end_s))
        }
        None if registration.definition.kind.has_int64() => {
            let (used_ratio, remaining) = counter_used(registration)?;
            (Some(used_ratio), Some(remaining), counter_end_s(registration, remaining, per_second))
        }
        None => (None, None, None),
    };
    let mut row = properties(registration);
    row.extend([
        ("used_ratio".into(), json!(used_ratio)),
        ("remaining".into(), json!(remaining)),
        ("per_second".into(), json!(per_second)),
        ("exhausted_at".into(), json!(exhausted_at.filter(|end_s| *end_s <= FAR_FUTURE_S))),
    ]);
    Ok(row.into())
}

/// The share of a layout's time that has passed, and when it ends.
fn time_used(layout: &Layout, id_max: i64) -> (f64, f64) {
    let end_ms = if id_max < layout.greatest_id() { layout.time_of(id_max) } else { layout.end_ms() };
    let span_ms = (end_ms - layout.epoch_ms()).max(1);
    (((time::now_ms() - layout.epoch_ms()) as f64 / span_ms as f64).clamp(0.0, 1.0), end_ms as f64 / 1000.0)
}

/// The share of the current period's counter that is used, and how many IDs remain.
fn counter_used(registration: &Registration) -> Result<(f64, i64)> {
    let (period, start) = (registration.period_now(), registration.first_mark());
    let position = advance::position(registration, period)?;
    let cap = registration.cap(period).max(start);
    let remaining = cap.saturating_sub(position).max(0);
    Ok((if remaining == 0 { 1.0 } else { (position - start) as f64 / cap.saturating_sub(start) as f64 }, remaining))
}

/// None if it does not end at this rate, or not before a new period starts it again.
fn counter_end_s(registration: &Registration, remaining: i64, per_second: f64) -> Option<f64> {
    let end_s = time::now_us() as f64 / 1e6 + if remaining == 0 { 0.0 } else { remaining as f64 / per_second };
    let end_day = (end_s <= FAR_FUTURE_S).then(|| registration.calendar.day_at((end_s * 1000.0) as i64))??;
    let period = registration.definition.kind.numbering().map_or(0, |numbering| numbering.period_of(end_day));
    (period == registration.period_now()).then_some(end_s)
}
