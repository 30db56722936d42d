//! Freeing the slots of namespaces and leases that are gone. Only a database's own keeper can tell which those are.

use super::launch;
use crate::pg::{Event, Oid, time, transaction, wait};
use crate::shmem::{Attached, database};
use crate::{registry, settings};
use id_gen_core::{Result, SqlState};
use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::Ordering::SeqCst;

/// A call that began before a `forget` may take a slot for that namespace after the first sweep.
const SWEEPS_MAX: usize = 3;
const SLEEP_US: i64 = 1000;

/// For the keeper.
pub fn sweep(database: &Attached) -> Result<()> {
    // First, so that whatever has a slot here was registered before the registry is read.
    let mut stale: HashSet<_> = database.used_namespaces().map(|slot| *slot.key()).collect();
    let leases: Vec<_> = database.used_leases().collect();
    let (registry, registrations) = transaction::run(|| match registry::namespaces_table() {
        Ok(table) => Ok((Some(table.0), registry::all()?)),
        Err(_) => Ok((None, Vec::new())),
    })?;
    for registration in &registrations {
        stale.remove(&registration.slot_key());
    }
    database.free_namespaces(|key| stale.contains(key));

    // A layout that no namespace has may be that of one which is not committed yet.
    let needs_room = !database.has_room_for_leases();
    let is_unused = |key| !registrations.iter().any(|registration| registration.lease_key() == Some(key));
    for slot in
        leases.iter().filter(|slot| Some(slot.key().registry) != registry || needs_room && is_unused(*slot.key()))
    {
        slot.holder.with(|holder| holder.stop(&slot.key().ring, &slot.counter));
        database.free_lease(slot.key());
    }
    Ok(())
}

/// Runs `insert`, and if it finds no room, again after every keeper has swept.
pub fn with_room<T>(insert: impl Fn() -> Result<T>) -> Result<T> {
    let (deadline_ms, mut sweeps) = (time::steady_ms() + settings::wait_timeout_ms(), 0);
    loop {
        match insert() {
            Err(error) if error.state == SqlState::NO_ROOM && sweeps < SWEEPS_MAX => {
                sweeps += 1;
                sweep_everywhere(deadline_ms)?;
            }
            Err(error) if error.state == SqlState::NOT_IN_TIME && time::steady_ms() < deadline_ms => {
                wait::sleep_us(SLEEP_US, Event::Keeper)
            }
            outcome => return outcome,
        }
    }
}

fn sweep_everywhere(deadline_ms: i64) -> Result<()> {
    let mut tickets: BTreeMap<u32, Option<u64>> = database::slot_owners()?.map(|oid| (oid.to_u32(), None)).collect();
    while !tickets.is_empty() && time::steady_ms() < deadline_ms {
        database::with_all(|databases| {
            tickets.retain(|owner, ticket| {
                let Some((_, database)) = databases.iter().find(|(oid, _)| *oid == Oid::from(*owner)) else {
                    return false;
                };
                let is_answered = database.sweep.is_answered(*ticket.get_or_insert_with(|| database.sweep.ask()));
                match database.keeper.pid.load(SeqCst) {
                    _ if is_answered => {}
                    0 => drop(launch::enqueue(&database.keeper)),
                    _ => database.keeper.latch.set(),
                }
                !is_answered
            })
        });
        launch::start_waiting();
        wait::sleep_us(SLEEP_US, Event::Keeper);
    }
    Ok(())
}
