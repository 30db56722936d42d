//! How much of a namespace is left: a row of `id_gen.capacity`, and the findings that follow from it.

use super::findings::{Finding, finding};
use crate::issue::advance;
use crate::pg::{Timestamp, time};
use crate::registry::{self, Registration};
use crate::shmem::database;
use crate::store::Tables;
use id_gen_core::authority::storage::MarkStorage;
use id_gen_core::{Layout, Result};
use serde_json::{Value, json};
use std::collections::HashMap;

/// The end of the year 9999. A later end is shown as none, as many drivers cannot read it.
const FAR_FUTURE_S: f64 = 253_402_300_799.0;
const DAY_S: f64 = 86_400.0;

pub(super) struct Capacity {
    pub used_ratio: Option<f64>,
    pub remaining: Option<i64>,
    pub per_second: f64,
    pub exhausted_at: Option<f64>,
}

/// Every mark, from one scan.
pub(super) struct Marks(HashMap<String, Vec<(i32, i64)>, foldhash::fast::RandomState>);

impl Marks {
    pub fn read() -> Result<Self> {
        let rows = registry::scan(c"id_segment", None, |row| {
            Ok((row.get(c"namespace")?, row.get(c"period")?, row.get(c"max_id")?))
        })?;
        let mut marks = Self(HashMap::with_capacity_and_hasher(rows.len(), Default::default()));
        rows.into_iter().for_each(|(name, period, max_id)| marks.0.entry(name).or_default().push((period, max_id)));
        Ok(marks)
    }

    fn get(&self, registration: &Registration, wanted: i32) -> Option<i64> {
        self.0.get(registration.name())?.iter().find(|(period, _)| *period == wanted).map(|(_, max_id)| *max_id)
    }

    pub fn capacity(&self, registration: &Registration) -> Result<Capacity> {
        Capacity::new(registration, |period| Ok(self.get(registration, period)))
    }

    pub fn finding(&self, registration: &Registration) -> Option<Finding> {
        let detail = "It has lost its row of id_gen.id_segment, so it cannot reserve IDs.";
        let hint = "Restore that table, or call id_gen.advance with the greatest ID ever issued.";
        let is_lost = registration.definition.kind.has_segments() && self.get(registration, 0).is_none();
        is_lost.then(|| finding("mark", true, detail, hint))
    }
}

pub fn capacity(registration: &Registration) -> Result<Value> {
    let Capacity { used_ratio, remaining, per_second, exhausted_at } =
        Capacity::new(registration, |period| Tables.read_mark(registration, period))?;
    let mut row = registry::properties(registration);
    row.extend([
        ("used_ratio".into(), json!(used_ratio)),
        ("remaining".into(), json!(remaining)),
        ("per_second".into(), json!(per_second)),
        ("exhausted_at".into(), json!(exhausted_at)),
    ]);
    Ok(row.into())
}

impl Capacity {
    fn new(registration: &Registration, mark: impl FnOnce(i32) -> Result<Option<i64>>) -> Result<Self> {
        let slot = database::attach()?.used_namespace(&registration.slot_key());
        let per_second = slot.map_or(0.0, |slot| slot.stats.per_second());
        let (used_ratio, remaining, end_s) = match registration.definition.kind.layout() {
            Some(layout) => {
                let (used_ratio, end_s) = time_used(layout, registration.id_max);
                (Some(used_ratio), None, Some(end_s))
            }
            None if registration.definition.kind.has_int64() => {
                let (used_ratio, remaining) = counter_used(registration, mark)?;
                (Some(used_ratio), Some(remaining), counter_end_s(registration, remaining, per_second))
            }
            None => (None, None, None),
        };
        Ok(Self { used_ratio, remaining, per_second, exhausted_at: end_s.filter(|end_s| *end_s <= FAR_FUTURE_S) })
    }

    pub fn finding(&self) -> Option<Finding> {
        if let Some((used_ratio, remaining)) = self.used_ratio.zip(self.remaining) {
            let detail = || format!("{}% is used, and {remaining} IDs remain.", (used_ratio * 100.0).floor());
            let hint =
                "Raise max_capacity, after widening the columns that hold these IDs, or register a wider namespace.";
            return (used_ratio > 0.8).then(|| finding("capacity", used_ratio >= 0.95, detail(), hint));
        }
        let (end_s, now_s) = (self.exhausted_at?, time::now_ms() as f64 / 1000.0);
        let end = Timestamp::from_unix_ms((end_s * 1000.0) as i64).ok().filter(|_| end_s < now_s + 365.0 * DAY_S)?;
        let hint = "Register a namespace whose layout has a later epoch or more time bits, or raise max_capacity.";
        Some(finding("layout_end", end_s < now_s + 30.0 * DAY_S, format!("Its IDs end at {end}."), hint))
    }
}

/// The share of a layout's time that has passed, and when it ends.
fn time_used(layout: &Layout, id_max: i64) -> (f64, f64) {
    let end_ms = if id_max < layout.greatest_id() { layout.time_of(id_max) } else { layout.end_ms() };
    let span_ms = (end_ms - layout.epoch_ms()).max(1);
    (((time::now_ms() - layout.epoch_ms()) as f64 / span_ms as f64).clamp(0.0, 1.0), end_ms as f64 / 1000.0)
}

/// The share of the current period's counter that is used, and how many IDs remain.
fn counter_used(registration: &Registration, mark: impl FnOnce(i32) -> Result<Option<i64>>) -> Result<(f64, i64)> {
    let (period, start) = (registration.period_now(), registration.first_mark());
    let position = advance::position_by(registration, period, || mark(period))?;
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
