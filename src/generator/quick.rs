//! The quick path: no lock, no wait and no error. Whatever is out of the ordinary gives `None`, and the full path
//! deals with it.

use super::wide;
use crate::pg::quick::Site;
use crate::pg::time;
use crate::registry::Namespace;
use crate::registry::cache::{self, Pass};
use crate::shmem::stats::SAMPLE_EVERY;
use id_gen_core::definition::Kind;
use id_gen_core::text::Text;

#[inline(always)]
pub fn int64(site: &Site) -> Option<i64> {
    counted(site, next_int64)
}

#[inline(always)]
pub fn uuid(site: &Site) -> Option<u128> {
    counted(site, |namespace, _| wide::bits(&namespace.definition.kind))
}

#[inline(always)]
pub fn text(site: &Site) -> Option<Text> {
    counted(site, |namespace, pass| {
        if namespace.definition.kind.has_int64() {
            namespace.encode(next_int64(namespace, pass)?).ok()
        } else {
            wide::text(namespace)
        }
    })
}

#[inline(always)]
fn counted<T>(site: &Site, next: impl FnOnce(&Namespace, &Pass) -> Option<T>) -> Option<T> {
    cache::if_cleared(site, |namespace, pass| {
        let started_ns = pass.hot.issued.is_sample_due().then(time::steady_ns);
        // The slot is not pinned, so the value may be another namespace's if the slot has changed hands.
        let value = next(namespace, pass).filter(|_| pass.hot.occupancy.is(pass.generation))?;
        pass.hot.issued.add(1);
        if let Some(started_ns) = started_ns
            && let Some(slot) = namespace.handle.get().and_then(|handle| handle.pin())
        {
            slot.stats.record_call(started_ns, SAMPLE_EVERY);
        }
        Some(value)
    })
}

#[inline(always)]
fn next_int64(namespace: &Namespace, pass: &Pass) -> Option<i64> {
    let buffer = &pass.hot.buffer;
    if pass.is_plain_counter {
        return if buffer.is_prefetch_due() { None } else { Some(buffer.take(1, pass.id_max)?.first) };
    }
    match &namespace.definition.kind {
        Kind::Serial(numbering) if !buffer.is_prefetch_due() => {
            let view = pass.hot.view.read().filter(|view| view.period == namespace.period_now())?;
            let run = pass.hot.view.take(buffer, view, 1, numbering.cap(view.period, pass.id_max))?;
            Some(numbering.join(view.period, run.first))
        }
        Kind::Snowflake(layout) | Kind::Business(layout) => {
            let id = namespace.lease.get()?.counter.take(layout, 1, false, time::now_ms).ok()?.first;
            (id > namespace.floor && id <= pass.id_max).then_some(id)
        }
        _ => None,
    }
}
