//! What a keeper that leaves does with its buffers: it closes them, and gives their rest back.

use crate::pg::{background, time};
use crate::registry;
use crate::requests::{Durability, JOBS_MAX, commit};
use crate::shmem::{Attached, PinnedNamespace};
use crate::store::Tables;
use id_gen_core::Result;
use id_gen_core::authority::give_back::{self, Tail};
use std::time::Duration;

/// Below the 5 s for which DROP DATABASE and CREATE DATABASE wait for a process to leave.
const GIVE_BACK_MS_MAX: i64 = 3000;
/// A row may be locked, or a caller be within a batch.
const ATTEMPTS_MAX: u32 = 5;
const PAUSE: Duration = Duration::from_millis(5);

/// It waits for no standby: a give-back that a failover loses leaves a gap, and the next grant's commit waits for both.
pub fn give_back_segments(database: &Attached, instance_id: &str) {
    let started_ms = time::steady_ms();
    let is_in_time = || time::since_ms(started_ms) < GIVE_BACK_MS_MAX;
    let mut slots: Vec<_> = database.used_namespaces().collect();
    for attempt in 0..ATTEMPTS_MAX {
        slots.retain(|slot| unused_tail(slot).is_some());
        if slots.is_empty() {
            return;
        }
        std::thread::sleep(PAUSE * attempt);
        for batch in slots.chunks(JOBS_MAX).take_while(|_| is_in_time()) {
            background::clear_interrupts();
            let outcomes = commit::each(Durability::Local, batch, |slot| give_back(slot, instance_id));
            // A slot keeps its tail for another attempt; and until the commit, as a horizon must not trust the mark meanwhile.
            for (slot, _) in batch.iter().zip(outcomes).filter(|(_, outcome)| outcome.is_ok()) {
                slot.reservations.with(|reservations| reservations.tail = None);
            }
        }
    }
}

/// The buffer's tail, if the buffer still ends with it and some of it is left.
fn unused_tail(slot: &PinnedNamespace) -> Option<Tail> {
    let tail = slot.reservations.with(|reservations| reservations.tail)?;
    (slot.view.high_water(&slot.buffer, tail.period) == Some(tail.last) && slot.buffer.unissued() > 0).then_some(tail)
}

fn give_back(slot: &PinnedNamespace, instance_id: &str) -> Result<()> {
    // A namespace that has turned to snowflakes keeps its mark as their floor, and `advance` passes its buffer by.
    let registration =
        registry::find_by_slot_key(slot.key())?.filter(|registration| registration.definition.kind.has_segments());
    if let (Some(registration), Some(tail)) = (registration, unused_tail(slot)) {
        give_back::give_back(&mut Tables, &registration, tail, instance_id, || {
            // First, or a caller that finds the buffer closed would take the capacity for used up.
            slot.reservations.with(|reservations| reservations.used_up = None);
            slot.view.close(&slot.buffer)
        })?;
    }
    Ok(())
}
