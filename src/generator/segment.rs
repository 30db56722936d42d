//! Counters, from segments that the keeper has reserved.

use crate::keeper::client::{self, Wait};
use crate::pg::wait::Event;
use crate::registry::{self, Namespace};
use crate::shmem::database;
use crate::shmem::slots::{NamespaceSlot, PinnedNamespace, Want};
use crate::shmem::stats::Count;
use id_gen_core::{Result, Run};

/// Takes some of the `wanted` IDs, and none if they do not all fit the capacity.
pub fn take(namespace: &Namespace, slot: &PinnedNamespace, wanted: i64) -> Result<Run> {
    let mut wait = None;
    loop {
        let period = namespace.period_now();
        let want = Want { period, step: namespace.step, cap: namespace.cap(period), batch: 0 };
        slot.view.turn(&slot.buffer);
        if let Some(view) = slot.view.read().filter(|view| view.period == period) {
            let fits = want.cap.saturating_sub(slot.buffer.cursor() - view.offset) >= wanted;
            if !fits && slot.view.read() == Some(view) {
                return Err(namespace.used_up(period));
            }
            if let Some(run) = slot.view.take(&slot.buffer, view, wanted, want.cap) {
                if slot.buffer.take_prefetch() && slot.buffer.high_water() - view.offset < want.cap {
                    publish(slot, want);
                    client::prefetch(&database::attach()?, &slot.demand);
                }
                return Ok(Run { first: namespace.id_of(period, run.first), ..run });
            }
            if slot.view.can_turn(&slot.buffer) {
                continue;
            }
        }
        if publish(slot, Want { batch: wanted, ..want }) {
            return Err(namespace.used_up(period));
        }
        let about = |error: id_gen_core::Error| error.about(namespace.name());
        if slot.handle().is_freed() {
            return Err(about(registry::gone()));
        }
        let wait = match &mut wait {
            Some(wait) => wait,
            None => {
                slot.stats.add(Count::Waits, 1);
                wait.insert(Wait::new(database::attach()?, Event::Segment).map_err(about)?)
            }
        };
        wait.for_slot(&slot.demand).map_err(about)?;
    }
}

/// Tells the keeper what to reserve. True if the authority is known to have nothing left for that.
fn publish(slot: &NamespaceSlot, want: Want) -> bool {
    slot.reservations.with(|reservations| {
        reservations.want = Want { batch: want.batch.max(reservations.want.batch), ..want };
        reservations.used_up.is_some_and(|(period, cap)| period == want.period && cap >= want.cap)
    })
}
