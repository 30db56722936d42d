//! The slots that the keeper looks at in each round: its leases, and the buffers that wait for a segment.

use crate::shmem::pin::Handle;
use crate::shmem::slots::{LeaseSlot, NamespaceHandle};
use crate::shmem::{Attached, LeaseKey, PinnedLease, PinnedNamespace};
use std::sync::atomic::Ordering::SeqCst;

pub struct Watched {
    database: Attached,
    leases: Vec<Handle<LeaseKey, LeaseSlot>>,
    asked: Vec<NamespaceHandle>,
}

impl Watched {
    /// It scans once, as the last keeper may have left with requests unanswered.
    pub fn new(database: Attached) -> Self {
        database.has_new_lease.store(true, SeqCst);
        Self { database, leases: Vec::new(), asked: database.asked_namespaces().map(|slot| slot.handle()).collect() }
    }

    pub fn leases(&mut self) -> Vec<PinnedLease> {
        if self.database.has_new_lease.swap(false, SeqCst) {
            self.leases = self.database.used_leases().map(|slot| slot.handle()).collect();
        }
        self.leases.iter().filter_map(|handle| handle.pin()).collect()
    }

    /// In the order of their names: members that lock in one order do not deadlock on their coordinator.
    pub fn asked(&mut self) -> Vec<PinnedNamespace> {
        let mut slots = self.database.take_asked();
        slots.extend(self.asked.iter().filter_map(|handle| handle.pin()));
        slots.retain(|slot| slot.demand.pending().is_some());
        slots.sort_by_key(|slot| (slot.key().name, std::ptr::from_ref(slot.hot)));
        slots.dedup_by_key(|slot| std::ptr::from_ref(slot.hot));
        self.asked = slots.iter().map(|slot| slot.handle()).collect();
        slots
    }
}
