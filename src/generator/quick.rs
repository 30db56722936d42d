//! The quick path: no lock, no allocation, no system call and no error. Whatever is out of the
//! ordinary gives `None`, and the full path deals with it.

use super::wide;
use crate::pg::quick::Site;
use crate::pg::time;
use crate::registry::{Namespace, cache};
use crate::shmem::slots::NamespaceSlot;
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
    counted(site, |namespace, slot| {
        if namespace.definition.kind.has_int64() {
            namespace.encode(next_int64(namespace, slot)?).ok()
        } else {
            wide::text(namespace)
        }
    })
}

#[inline(always)]
fn counted<T>(site: &Site, next: impl FnOnce(&Namespace, &NamespaceSlot) -> Option<T>) -> Option<T> {
    cache::if_cleared(site, |namespace| {
        let slot = namespace.slot.get()?;
        let started_ns = slot.stats.is_sample_due().then(time::steady_ns);
        let value = next(namespace, slot)?;
        slot.stats.add_issued(1);
        if let Some(started_ns) = started_ns {
            slot.stats.record_call(started_ns, SAMPLE_EVERY);
        }
        Some(value)
    })
}

#[inline(always)]
fn next_int64(namespace: &Namespace, slot: &NamespaceSlot) -> Option<i64> {
    if let Some(cap) = namespace.counter_cap {
        return if slot.buffer.is_prefetch_due() { None } else { Some(slot.buffer.take(1, cap)?.first) };
    }
    match &namespace.definition.kind {
        Kind::Serial(numbering) if !slot.buffer.is_prefetch_due() => {
            let view = slot.view.read().filter(|view| view.period == namespace.period_now())?;
            let run = slot.view.take(&slot.buffer, view, 1, numbering.cap(view.period, namespace.id_max))?;
            Some(numbering.join(view.period, run.first))
        }
        Kind::Snowflake(layout) | Kind::Business(layout) => {
            let id = namespace.lease.get()?.counter.take(layout, 1, false, time::now_ms).ok()?.first;
            (id > namespace.floor && id <= namespace.id_max).then_some(id)
        }
        _ => None,
    }
}
