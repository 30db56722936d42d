//! The quick path: no lock, no wait and no error. Whatever is out of the ordinary gives `None`, and the full path
//! deals with it.

use super::inputs::ServerInputs;
use crate::pg::call::quick::Site;
use crate::pg::{Local, time};
use crate::registry::cache::{QuickAccess, QuickCounter};
use crate::registry::{Namespace, cache};
use crate::shmem::stats::SAMPLE_EVERY;
use crate::shmem::takers;
use id_gen_core::generator::Source;
use id_gen_core::{Layout, Run, Text};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// How many calls pass before one is timed. Where a session starts is chance, so that short ones are sampled too.
static CALLS_UNTIL_SAMPLE: Local<Cell<u64>> = Local::new(Cell::new(u64::MAX));

/// For the full path, which every session takes first.
pub fn start_sampling() {
    if CALLS_UNTIL_SAMPLE.get() >= SAMPLE_EVERY {
        CALLS_UNTIL_SAMPLE.set(rand::random_range(0..SAMPLE_EVERY));
    }
}

#[inline(always)]
pub fn int64(site: &Site, id: &mut i64) -> Option<()> {
    let next = counted(site, false, |namespace, access| match access.counter {
        QuickCounter::Other => next_int64(namespace, access).filter(|id| namespace.is_fit(*id) == Ok(true)),
        _ => next_int64(namespace, access),
    });
    next.map(|next| *id = next)
}

#[inline(always)]
pub fn in_shard(site: &Site, shard_key: i64) -> Option<i64> {
    counted(site, false, |namespace, access| {
        let layout = namespace.definition.kind.layout().filter(|layout| layout.has_shard())?;
        next_snowflake(namespace, access, layout, |id| layout.in_shard(id, shard_key))
    })
}

#[inline(always)]
pub fn uuid(site: &Site, bits: &mut u128) -> Option<()> {
    counted(site, false, |namespace, _| namespace.definition.kind.next_uuid(&mut ServerInputs::new().ok()?))
        .map(|next| *bits = next)
}

#[inline(always)]
pub fn text(site: &Site, text: &mut Text) -> Option<()> {
    counted(site, true, |namespace, access| {
        if !access.has_plain_text {
            None
        } else if namespace.definition.kind.has_int64() {
            namespace.push_if_fit(text, next_int64(namespace, access)?).ok()?.then_some(())
        } else {
            namespace.form.push_next(text, &mut ServerInputs::new().ok()?).ok()
        }
    })
}

#[inline(always)]
fn counted<T>(site: &Site, is_text: bool, next: impl FnOnce(&Namespace, &QuickAccess) -> Option<T>) -> Option<T> {
    let (value, (has_key, count, hot, generation), sample) = cache::if_allowed(site, |namespace, access| {
        let sample = (CALLS_UNTIL_SAMPLE.at(site).get() == 0).then(|| (time::steady_ns(), namespace.handle.get()));
        Some((next(namespace, access)?, (access.has_key, access.count, access.hot, access.generation), sample))
    })?;
    // A rotation that has committed since the call began may have put this ID under a new key.
    if is_text && has_key {
        site.hear_changes();
        if cache::is_stale(site) {
            return None;
        }
    }
    match count {
        Some(count) => count.add_one(),
        None => _ = hot.shared_count.fetch_add(hot.occupancy.is(generation).into(), Relaxed),
    }
    CALLS_UNTIL_SAMPLE.at(site).update(|calls| calls.checked_sub(1).unwrap_or(SAMPLE_EVERY - 1));
    if let Some((started_ns, Some(handle))) = sample
        && let Some(slot) = handle.pin()
    {
        slot.stats.record_call(started_ns, SAMPLE_EVERY);
    }
    Some(value)
}

#[inline(always)]
fn next_int64(namespace: &Namespace, access: &QuickAccess) -> Option<i64> {
    match access.counter {
        QuickCounter::Plain | QuickCounter::Cached if access.tracked_in.get() != takers::transaction() => {
            first_of_transaction(namespace, access)
        }
        _ => next_untracked(namespace, access),
    }
}

/// The transaction's later IDs are greater, so only this one tells how far it holds the horizon back.
#[inline(never)]
fn first_of_transaction(namespace: &Namespace, access: &QuickAccess) -> Option<i64> {
    let id = takers::track(namespace.taker_key, || next_untracked(namespace, access), |id| *id)??;
    access.tracked_in.set(takers::transaction());
    Some(id)
}

#[inline(always)]
fn next_untracked(namespace: &Namespace, access: &QuickAccess) -> Option<i64> {
    let (buffer, view) = (&access.hot.buffer, access.view);
    let next_counter = || from_buffer(access, || buffer.take(1, access.id_max)).map(|run| run.first);
    match access.counter {
        QuickCounter::Plain => next_counter(),
        QuickCounter::Cached => match namespace.cached.take_one(view.floor()) {
            None => refill_cache(namespace, access),
            id => id,
        },
        QuickCounter::Other => match namespace.definition.kind.source() {
            Source::Segment(None) => next_counter(),
            Source::Segment(Some(numbering)) => {
                let current = view.read().filter(|current| current.period == namespace.period_now())?;
                let take = || view.take(buffer, current, 1, numbering.cap(current.period, access.id_max));
                Some(numbering.join(current.period, from_buffer(access, take)?.first))
            }
            Source::Lease(layout) if !layout.has_shard() => next_snowflake(namespace, access, layout, |id| id),
            _ => None,
        },
    }
}

#[cold]
fn refill_cache(namespace: &Namespace, access: &QuickAccess) -> Option<i64> {
    let take = || access.view.take(&access.hot.buffer, access.view.read()?, namespace.cache, access.id_max);
    namespace.cached.fill(from_buffer(access, take)?);
    namespace.cached.take_one(access.view.floor())
}

/// The slot is not pinned, so what it gives is another namespace's if it has changed hands.
#[inline(always)]
fn from_buffer(access: &QuickAccess, take: impl FnOnce() -> Option<Run>) -> Option<Run> {
    if access.hot.buffer.is_prefetch_due() {
        return None;
    }
    take().filter(|_| access.hot.occupancy.is(access.generation))
}

#[inline(always)]
fn next_snowflake(
    namespace: &Namespace,
    access: &QuickAccess,
    layout: &Layout,
    complete: impl FnOnce(i64) -> i64,
) -> Option<i64> {
    let id = complete(namespace.lease.get()?.counter.take(layout, 1, false, time::now_ms).ok()?.first);
    (id > namespace.floor && id <= access.id_max).then_some(id)
}
