//! Marks: the greatest ID granted, for each namespace and period, and the margin after a promotion or a restore.
//!
//! Every namespace with segments has a mark of period 0. With periods, that one holds no counter, and only remembers
//! when the stamp last changed.

use super::storage::{MarkStorage, Namespace};
use crate::error::quoted;
use crate::protocol::Reservation;
use crate::sizing::{Occasion, failover_skip};
use crate::{Error, Result, SqlState};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    pub max_id: i64,
    /// The size of the last segment.
    pub last_size: i64,
    /// Counts grants, advances and give-backs.
    pub version: i64,
    /// When `version` last changed.
    pub updated_at_ms: i64,
    /// Any but the current one means that a margin is due.
    pub stamp: String,
    /// In period 0: the last period that began before the stamp changed.
    pub skip_through: i32,
}

impl Mark {
    /// Without a stamp, so that a margin is due.
    fn new(max_id: i64, storage: &impl MarkStorage) -> Self {
        Self { max_id, updated_at_ms: storage.now_ms(), ..Self::default() }
    }

    fn raised(self, last: i64, storage: &impl MarkStorage) -> Self {
        let (version, updated_at_ms) = (self.version.wrapping_add(1), storage.now_ms());
        Self { max_id: self.max_id.max(last), version, updated_at_ms, ..self }
    }

    fn after_grant(self, last: i64, last_size: i64, storage: &impl MarkStorage) -> Result<Self> {
        Ok(Self { last_size, stamp: storage.stamp()?, ..self.raised(last, storage) })
    }
}

/// Gives a new namespace its mark.
pub fn create<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace) -> Result<()> {
    let mark = Mark { stamp: storage.stamp()?, ..Mark::new(namespace.first_mark(), storage) };
    storage.insert_mark(namespace, 0, &mark).map(drop)
}

/// Grants the next range of counters; none if the capacity is used up.
pub fn reserve<S: MarkStorage>(
    storage: &mut S,
    namespace: &S::Namespace,
    reservation: &Reservation,
) -> Result<Option<(i64, i64)>> {
    let Reservation { period, order, ref instance_id, .. } = *reservation;
    let mark = lock(storage, namespace, period)?;
    let Some(range) = order.range_above(with_margin(storage, &mark, order.high_water, order.cap)?) else {
        return Ok(None);
    };
    storage.update_mark(namespace, period, &mark.after_grant(range.1, size_of_range(range), storage)?)?;
    storage.log_segment(namespace, period, range, instance_id)?;
    Ok(Some(range))
}

/// Locks a mark, and returns the counter above which it is safe to go on.
pub fn resume_point<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace, period: i32, cap: i64) -> Result<i64> {
    let mark = lock(storage, namespace, period)?;
    with_margin(storage, &mark, mark.max_id, cap)
}

/// Notes a range that `reserve` did not grant here: a coordinator's, or what a transaction counted by itself.
/// `size` leaves out what an `advance` skipped within it.
pub fn record_grant<S: MarkStorage>(
    storage: &mut S,
    namespace: &S::Namespace,
    period: i32,
    range: (i64, i64),
    size: i64,
    instance_id: &str,
) -> Result<()> {
    let mark = lock_or_insert(storage, namespace, period, &Mark::new(range.1, storage))?;
    storage.update_mark(namespace, period, &mark.after_grant(range.1, size, storage)?)?;
    storage.log_segment(namespace, period, range, instance_id)
}

/// Raises a mark. It keeps its stamp, so a margin that was due still is. True if it was lower, or missing.
pub fn lift<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace, period: i32, past: i64) -> Result<bool> {
    if period != 0 {
        lift(storage, namespace, 0, 0)?;
        lock(storage, namespace, period)?;
    }
    let replacement = Mark::new(past.max(namespace.first_mark()), storage);
    if storage.insert_mark(namespace, period, &replacement)? {
        return Ok(true);
    }
    let mark = storage.lock_mark(namespace, period)?.ok_or_else(|| lost(namespace))?;
    let is_lower = mark.max_id < past;
    if is_lower {
        storage.update_mark(namespace, period, &mark.raised(past, storage))?;
    }
    Ok(is_lower)
}

pub(super) fn size_of_range((first, last): (i64, i64)) -> i64 {
    last.saturating_sub(first).saturating_add(1)
}

fn with_margin(storage: &mut impl MarkStorage, mark: &Mark, high_water: i64, cap: i64) -> Result<i64> {
    let max_id = mark.max_id.max(high_water);
    if mark.stamp == storage.stamp()? {
        return Ok(max_id);
    }
    let occasion = Occasion { age_ms: storage.now_ms().saturating_sub(mark.updated_at_ms), random: storage.random() };
    Ok(max_id + failover_skip(max_id, mark.last_size, cap, storage.failover_skip(), occasion))
}

/// Locks a period's mark, creating it if the period is new.
fn lock<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace, period: i32) -> Result<Mark> {
    let mut base = storage.lock_mark(namespace, 0)?.ok_or_else(|| lost(namespace))?;
    if period == 0 {
        return Ok(base);
    }
    let stamp = storage.stamp()?;
    if base.stamp != stamp {
        // Any period up to now may have had a mark that was lost whole.
        base.skip_through = base.skip_through.max(period).max(namespace.period_now());
        base.stamp.clone_from(&stamp);
        storage.update_mark(namespace, 0, &base)?;
    }
    let stamp = if period <= base.skip_through { String::new() } else { stamp };
    lock_or_insert(storage, namespace, period, &Mark { stamp, ..Mark::new(0, storage) })
}

fn lock_or_insert<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace, period: i32, new: &Mark) -> Result<Mark> {
    if let Some(mark) = storage.lock_mark(namespace, period)? {
        return Ok(mark);
    }
    // Another transaction may insert it first.
    storage.insert_mark(namespace, period, new)?;
    storage.lock_mark(namespace, period)?.ok_or_else(|| lost(namespace))
}

fn lost(namespace: &impl Namespace) -> Error {
    Error::new(
        SqlState::WRONG_STATE,
        format!("namespace {} has lost its mark", quoted(namespace.name())),
        "Restore table id_gen.id_segment, or call id_gen.advance with the greatest ID ever issued.",
    )
}
