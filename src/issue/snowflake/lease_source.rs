//! A call's way to a lease: through the keeper, or on its own.

use crate::issue::uncommitted::{self, PrivateLease};
use crate::pg::{Event, Table};
use crate::registry;
use crate::requests::client::Wait;
use crate::requests::sweep;
use crate::shmem::slots::SharedCounter;
use crate::shmem::{LeaseKey, PinnedLease, database};
use id_gen_core::Result;
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;

/// Where a call gets its lease from, for as long as the call lasts.
pub enum LeaseSource {
    Keeper {
        slot: PinnedLease,
        wait: Option<Box<Wait>>,
        asked_to_switch: bool,
    },
    /// The keeper cannot see an extension that this transaction has created.
    Private(Rc<PrivateLease>),
}

impl LeaseSource {
    pub fn new(key: LeaseKey, known_slot: Option<&PinnedLease>) -> Result<Self> {
        key.ring.layout.check_holds(key.ring.datacenter_code)?;
        let slot = match known_slot.and_then(|slot| slot.handle().pin()) {
            Some(slot) => slot,
            None if Table(key.registry).is_uncommitted() => return uncommitted::lease(key).map(Self::Private),
            None => sweep::with_room(|| database::attach()?.lease(key))?,
        };
        Ok(Self::Keeper { slot, wait: None, asked_to_switch: false })
    }

    pub fn counter(&self) -> &SharedCounter {
        match self {
            Self::Keeper { slot, .. } => &slot.counter,
            Self::Private(lease) => lease.counter(),
        }
    }

    /// Works towards a usable lease: with `switch_from`, one that replaces that generation of the counter.
    pub fn obtain(&mut self, switch_from: Option<u64>) -> Result<()> {
        let (slot, wait, asked_to_switch) = match self {
            Self::Private(lease) => return lease.obtain(switch_from.is_some()),
            Self::Keeper { slot, wait, asked_to_switch } => (slot, wait, asked_to_switch),
        };
        if slot.handle().is_freed() {
            return Err(registry::gone());
        }
        let wait = match wait {
            Some(wait) => wait,
            None => wait.insert(Box::new(Wait::new(database::attach()?, Event::Lease)?)),
        };
        if let Some(generation) = switch_from {
            slot.switch_from.fetch_max(generation + 1, SeqCst);
            *asked_to_switch = true;
        }
        wait.for_lease(slot)
    }
}

impl Drop for LeaseSource {
    fn drop(&mut self) {
        // A switch that nobody waits for must not happen later, by surprise.
        if let Self::Keeper { slot, asked_to_switch: true, .. } = self {
            slot.switch_from.store(0, SeqCst);
        }
    }
}
