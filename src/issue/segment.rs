//! Counters, from segments that the keeper has reserved.

use crate::keys::rotate;
use crate::pg::Event;
use crate::registry::{self, Namespace};
use crate::requests::client::{self, Wait};
use crate::shmem::slots::{NamespaceSlot, Want};
use crate::shmem::{Count, PinnedNamespace, database};
use id_gen_core::{About, Result, Run};

/// Takes some of the `wanted` IDs, and none if they do not all fit the capacity.
pub fn take(namespace: &Namespace, slot: &PinnedNamespace, wanted: i64) -> Result<Run> {
    loop {
        if let Some(run) = namespace.cached.take(wanted, slot.view.floor()) {
            return Ok(run);
        }
        if wanted >= namespace.cache {
            return take_buffered(namespace, slot, wanted, wanted);
        }
        namespace.cached.fill(take_buffered(namespace, slot, wanted, namespace.cache)?);
    }
}

fn take_buffered(namespace: &Namespace, slot: &PinnedNamespace, needed: i64, count_max: i64) -> Result<Run> {
    let mut wait = None;
    loop {
        let want = want(namespace)?;
        let period = want.period;
        slot.view.turn(&slot.buffer);
        if let Some(view) = slot.view.read().filter(|view| view.period == period) {
            let fits = want.cap.saturating_sub(slot.buffer.cursor() - view.offset) >= needed;
            if !fits && slot.view.read() == Some(view) {
                return Err(namespace.used_up(period));
            }
            if let Some(run) = slot.view.take(&slot.buffer, view, count_max, want.cap) {
                if slot.buffer.take_prefetch() && slot.buffer.high_water() - view.offset < want.cap {
                    publish(slot, want);
                    client::prefetch(&database::attach()?, slot);
                }
                return Ok(Run { first: namespace.id_of(period, run.first), ..run });
            }
            if slot.view.can_turn(&slot.buffer) {
                continue;
            }
        }
        if publish(slot, Want { batch: needed, ..want }) {
            return Err(namespace.used_up(period));
        }
        wait_for_segment(namespace, slot, &mut wait)?;
    }
}

/// The counters of the current period that a batch of `size` could get, in order.
///
/// Only a grant shows how far a margin, or the other members, have moved the mark. So a batch that needs one gets it
/// before it takes any ID.
pub fn remaining(namespace: &Namespace, slot: &PinnedNamespace, size: i64) -> Result<Vec<Run>> {
    let (mut wait, reserved_before) = (None, slot.buffer.high_water());
    loop {
        let want = want(namespace)?;
        slot.view.turn(&slot.buffer);
        let cached = namespace.cached.left(slot.view.floor()).unwrap_or(Run::NONE);
        let [current, next, above] = slot.view.remaining(&slot.buffer, want.period, want.cap);
        let lacking = size - cached.count - current.count - next.count;
        let is_known = next.count > 0 || slot.buffer.high_water() > reserved_before;
        if is_known || !(1..=above.count).contains(&lacking) {
            return Ok(vec![cached, current, next, above]);
        }
        if publish(slot, Want { batch: lacking, ..want }) {
            return Ok(vec![cached, current]);
        }
        wait_for_segment(namespace, slot, &mut wait)?;
    }
}

fn want(namespace: &Namespace) -> Result<Want> {
    let period = namespace.period_now();
    namespace.check_printable(period, "")?;
    Ok(Want { period, step: namespace.step.max(namespace.cache), cap: namespace.cap(period), batch: 0 })
}

/// Tells the keeper what to reserve. True if the authority is known to have nothing left for that.
fn publish(slot: &NamespaceSlot, want: Want) -> bool {
    slot.reservations.with(|reservations| {
        reservations.want = Want { batch: want.batch.max(reservations.want.batch), ..want };
        reservations.used_up.is_some_and(|(period, cap)| period == want.period && cap >= want.cap)
    })
}

/// One step of a call's wait. The caller looks again after each.
fn wait_for_segment(namespace: &Namespace, slot: &PinnedNamespace, wait: &mut Option<Wait>) -> Result<()> {
    if slot.handle().is_freed() {
        return Err(registry::gone().about(namespace.name()));
    }
    let wait = match wait {
        Some(wait) => wait,
        None => {
            slot.stats.add(Count::Waits, 1);
            rotate::leave_template_key(namespace).about(namespace.name())?;
            wait.insert(Wait::new(database::attach()?, Event::Segment).about(namespace.name())?)
        }
    };
    wait.for_segment(slot).about(namespace.name())
}
