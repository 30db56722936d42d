//! The quick path: no lock, no wait and no error. Whatever is out of the ordinary gives `None`, and the full path
//! deals with it.

use super::inputs::ServerInputs;
use crate::pg::quick::Site;
use crate::pg::time;
use crate::registry::Namespace;
use crate::registry::cache::{self, QuickAccess};
use crate::shmem::stats::SAMPLE_EVERY;
use id_gen_core::generator::Source;
use id_gen_core::layout::Layout;
use id_gen_core::text::Text;

#[inline(always)]
pub fn int64(site: &Site, id: &mut i64) -> Option<()> {
    counted(site, next_int64).map(|next| *id = next)
}

#[inline(always)]
pub fn in_shard(site: &Site, shard_key: i64) -> Option<i64> {
    counted(site, |namespace, access| {
        let layout = namespace.definition.kind.layout().filter(|layout| layout.has_shard())?;
        next_snowflake(namespace, access, layout, |id| layout.in_shard(id, shard_key))
    })
}

#[inline(always)]
pub fn uuid(site: &Site, bits: &mut u128) -> Option<()> {
    counted(site, |namespace, _| namespace.definition.kind.next_uuid(&mut ServerInputs::new().ok()?))
        .map(|next| *bits = next)
}

#[inline(always)]
pub fn text(site: &Site, text: &mut Text) -> Option<()> {
    counted(site, |namespace, access| {
        if namespace.definition.kind.has_int64() {
            namespace.push_id(text, next_int64(namespace, access)?).ok()
        } else {
            namespace.form.push_next(text, &mut ServerInputs::new().ok()?).ok()
        }
    })
}

#[inline(always)]
fn counted<T>(site: &Site, next: impl FnOnce(&Namespace, &QuickAccess) -> Option<T>) -> Option<T> {
    cache::if_allowed(site, |namespace, access| {
        let started_ns = access.hot.issued.is_sample_due().then(time::steady_ns);
        // The slot is not pinned, so the value may be another namespace's if the slot has changed hands.
        let value = next(namespace, access).filter(|_| access.hot.occupancy.is(access.generation))?;
        access.hot.issued.add(1);
        if let Some(started_ns) = started_ns
            && let Some(slot) = namespace.handle.get().and_then(|handle| handle.pin())
        {
            slot.stats.record_call(started_ns, SAMPLE_EVERY);
        }
        Some(value)
    })
}

#[inline(always)]
fn next_int64(namespace: &Namespace, access: &QuickAccess) -> Option<i64> {
    let buffer = &access.hot.buffer;
    if access.is_plain_counter {
        return if buffer.is_prefetch_due() { None } else { Some(buffer.take(1, access.id_max)?.first) };
    }
    match namespace.definition.kind.source() {
        Source::Segment(Some(numbering)) if !buffer.is_prefetch_due() => {
            let view = access.hot.view.read().filter(|view| view.period == namespace.period_now())?;
            let run = access.hot.view.take(buffer, view, 1, numbering.cap(view.period, access.id_max))?;
            Some(numbering.join(view.period, run.first))
        }
        Source::Lease(layout) if !layout.has_shard() => next_snowflake(namespace, access, layout, |id| id),
        _ => None,
    }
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
