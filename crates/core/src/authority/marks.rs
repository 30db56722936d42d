//! Marks: the greatest ID granted, for each namespace and period, and the skip after history may have been lost.
//!
//! Every namespace with segments has a mark of period 0. With periods, that one holds no counter, and only remembers
//! when the stamp last changed.

use super::pace::Pace;
use super::stamp::{Doubt, Loss};
use super::storage::{MarkStorage, Namespace};
use crate::protocol::Reservation;
use crate::sizing::{Occasion, failover_skip};
use crate::{Error, Result, quoted};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    pub max_id: i64,
    /// The size of the last segment.
    pub last_size: i64,
    /// Counts grants, advances and give-backs.
    pub version: i64,
    /// When `version` last changed.
    pub updated_at_ms: i64,
    /// Any but the current one means that a skip is due.
    pub stamp: String,
    /// In period 0: the last period that began before the stamp changed.
    pub skip_through: i32,
    pub pace: Pace,
    /// A registration or an `advance` has put it here. A failover could lose that, and the same step would then lead to
    /// the same IDs.
    pub awaits_standbys: bool,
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

    fn after_grant(mut self, last: i64, last_size: i64, storage: &impl MarkStorage) -> Result<Self> {
        self.pace.add(last_size, storage.now_ms());
        Ok(Self { last_size, stamp: storage.stamp()?, ..self.raised(last, storage) })
    }
}

/// Gives a new namespace its mark. One that a forgotten namesake has left can only rise.
pub fn create<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace) -> Result<()> {
    let mark = Mark { stamp: storage.stamp()?, awaits_standbys: true, ..Mark::new(namespace.first_mark(), storage) };
    if storage.insert_mark(namespace, 0, &mark)? {
        return Ok(());
    }
    let left = storage.lock_mark(namespace, 0)?.ok_or_else(|| lost(namespace))?;
    storage.update_mark(namespace, 0, &Mark { awaits_standbys: true, ..left.raised(mark.max_id, storage) })
}

/// Grants the next range of counters; none if the capacity is used up.
pub fn reserve<S: MarkStorage>(
    storage: &mut S,
    namespace: &S::Namespace,
    reservation: &Reservation,
) -> Result<Option<(i64, i64)>> {
    let Reservation { period, order, ref instance_id, .. } = *reservation;
    let mut mark = lock(storage, namespace, period)?;
    if std::mem::take(&mut mark.awaits_standbys) {
        storage.await_standbys(namespace, period, mark.version)?;
    }
    let Some(range) = order.range_above(after_skip(storage, namespace, &mark, order.high_water, order.cap)?) else {
        return Ok(None);
    };
    storage.update_mark(namespace, period, &mark.after_grant(range.1, size_of_range(range), storage)?)?;
    storage.log_segment(namespace, period, range, instance_id)?;
    Ok(Some(range))
}

/// Locks a mark, and returns the counter above which it is safe to go on.
pub fn resume_point<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace, period: i32, cap: i64) -> Result<i64> {
    let mark = lock(storage, namespace, period)?;
    after_skip(storage, namespace, &mark, mark.max_id, cap)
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

/// Raises a mark. A margin that was due still is, above `past`. True if it was lower, or missing.
pub fn lift<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace, period: i32, past: i64) -> Result<bool> {
    let replacement = |max_id: i64, storage: &S| Mark {
        awaits_standbys: true,
        ..Mark::new(max_id.max(namespace.first_mark()), storage)
    };
    if storage.insert_mark(namespace, 0, &replacement(if period == 0 { past } else { 0 }, storage))? && period == 0 {
        return Ok(true);
    }
    let mark = lock(storage, namespace, period)?;
    let (is_lower, current) = (mark.max_id < past, storage.stamp()?);
    // What is estimated lies above the mark, and not above `past`. If it does not fit, `past` stands in for it.
    let (stamp, estimate) = match Loss::between(&mark.stamp, &current) {
        None | Some(Loss::Advanced) if !is_lower => return Ok(false),
        None => (current, None),
        Some(loss) => {
            let estimate = estimate(loss, &mark, namespace.cap(period), storage.now_ms());
            (if loss == Loss::Crash { current } else { Doubt::Advanced.stamp().into() }, estimate)
        }
    };
    let last = past.max(mark.max_id + estimate.unwrap_or(0));
    storage.update_mark(namespace, period, &Mark { stamp, awaits_standbys: true, ..mark.raised(last, storage) })?;
    Ok(is_lower)
}

pub(super) fn size_of_range((first, last): (i64, i64)) -> i64 {
    last.saturating_sub(first).saturating_add(1)
}

/// How many counters above a mark may have been issued in history that is lost. None if too few would remain.
fn estimate(loss: Loss, mark: &Mark, cap: i64, now_ms: i64) -> Option<i64> {
    let (estimate, remaining) = (mark.pace.estimate(now_ms), cap.saturating_sub(mark.max_id).max(0));
    match loss {
        Loss::Advanced => Some(0),
        Loss::Restore if remaining > 0 => Some(estimate).filter(|estimate| *estimate <= remaining - remaining / 10),
        // Issuing must go on with nobody at hand.
        _ => Some(estimate.min(remaining / 10)),
    }
}

fn after_skip<S: MarkStorage>(
    storage: &mut S,
    namespace: &S::Namespace,
    mark: &Mark,
    high_water: i64,
    cap: i64,
) -> Result<i64> {
    let (max_id, now_ms) = (mark.max_id.max(high_water), storage.now_ms());
    let Some(loss) = Loss::between(&mark.stamp, &storage.stamp()?) else { return Ok(max_id) };
    let estimate = estimate(loss, mark, cap, now_ms).ok_or_else(|| unaccounted(namespace, mark, now_ms))?;
    let lost = estimate.min(cap.saturating_sub(max_id).max(0));
    if loss == Loss::Crash {
        return Ok(max_id.max(mark.max_id + estimate));
    }
    let occasion = Occasion { age_ms: now_ms.saturating_sub(mark.updated_at_ms), random: storage.random(), lost };
    Ok(max_id.saturating_add(failover_skip(max_id, mark.last_size, cap, storage.failover_skip(), occasion)))
}

fn unaccounted(namespace: &impl Namespace, mark: &Mark, now_ms: i64) -> Error {
    Error::wrong_state(
        format!(
            "namespace {} was restored, and has too little room to skip what it may have issued since",
            quoted(namespace.name())
        ),
        "Call id_gen.advance with the greatest ID that was issued, or id_gen.repair() if the tables hold them all.",
    )
    .with_detail(format!(
        "Its counter was at {}, and at its pace may have gone {} further.",
        mark.max_id,
        mark.pace.estimate(now_ms)
    ))
}

/// Locks a period's mark, creating it if the period is new.
fn lock<S: MarkStorage>(storage: &mut S, namespace: &S::Namespace, period: i32) -> Result<Mark> {
    let mut base = storage.lock_mark(namespace, 0)?.ok_or_else(|| lost(namespace))?;
    if period == 0 {
        return Ok(base);
    }
    let current = storage.stamp()?;
    if base.stamp != current {
        // Any period up to now may have had a mark that was lost whole. These two can still learn how, and when.
        let (now, pace) = (namespace.period_now(), storage.latest_pace(namespace)?);
        for period in [period, now].into_iter().filter(|period| *period > base.skip_through) {
            let mark = Mark { stamp: base.stamp.clone(), pace: pace.clone(), ..Mark::new(0, storage) };
            storage.insert_mark(namespace, period, &mark)?;
        }
        base = Mark { skip_through: base.skip_through.max(period).max(now), stamp: current.clone(), ..base };
        storage.update_mark(namespace, 0, &base)?;
    }
    if let Some(mark) = storage.lock_mark(namespace, period)? {
        return Ok(mark);
    }
    let pace = storage.latest_pace(namespace)?;
    let (stamp, pace) = if period <= base.skip_through { (String::new(), pace.undated()) } else { (current, pace) };
    // The first period to be used follows the registration.
    let awaits_standbys = pace == Pace::default();
    lock_or_insert(storage, namespace, period, &Mark { stamp, pace, awaits_standbys, ..Mark::new(0, storage) })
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
    Error::wrong_state(
        format!("namespace {} has lost its mark", quoted(namespace.name())),
        "Restore table id_gen.id_segment, or call id_gen.advance with the greatest ID ever issued.",
    )
}
