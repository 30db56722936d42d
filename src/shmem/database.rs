//! One database's share of the memory: its keeper's state, and its slots.

use super::demand::LastFailure;
use super::slots::{LeaseKey, LeaseSlot, NamespaceKey, NamespaceSlot};
use super::{Shared, backlog, mailbox, shared};
use crate::pg::local::Local;
use crate::pg::memory::{self, Lock, Locked};
use crate::pg::wait::{Bell, Condition};
use crate::pg::{Oid, process};
use id_gen_core::{Error, Result, SqlState};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, Ordering::SeqCst};
use std::time::SystemTime;

#[derive(Default)]
pub struct Database {
    attachments: Locked<Attachments>,
    pub keeper: KeeperState,
    /// Signalled whenever the keeper has answered something, or has left.
    pub progress: Condition,
    pub coordinator_failure: LastFailure,
}

#[derive(Default)]
struct Attachments {
    processes: u32,
    birth: Option<SystemTime>,
}

#[derive(Default)]
pub struct KeeperState {
    /// 0 while there is none.
    pub pid: AtomicI32,
    pub bell: Bell,
    /// By the steady clock. While a launch is under way, no other is needed.
    pub launch_again_at_ms: AtomicI64,
    pub last_work_at_ms: AtomicI64,
    /// The last launch found no worker slot.
    pub is_starving: AtomicBool,
    pub should_yield: AtomicBool,
}

/// This process's database, which it is attached to until it exits.
#[derive(Clone, Copy)]
pub struct Attached {
    pub(super) shared: Shared,
    pub oid: Oid,
    state: &'static Database,
}

static ATTACHED: Local<Cell<Option<Attached>>> = Local::new(Cell::new(None));

/// It needs a transaction.
pub fn attach() -> Result<Attached> {
    if let Some(attached) = ATTACHED.get() {
        return Ok(attached);
    }
    let (shared, oid, birth) = (shared()?, process::database(), process::database_birth());
    let state = with_room(shared, |lock| {
        let state = shared.databases.find_or_insert(lock, oid, (), |()| Database::default())?;
        let attachments = state.attachments.open(lock);
        // A database cannot be dropped under a process, so only an unattached one can be a namesake.
        let is_namesake = attachments.processes == 0 && std::mem::replace(&mut attachments.birth, birth) != birth;
        attachments.processes += 1;
        if is_namesake {
            free_slots(shared, lock, oid);
        }
        Some(state)
    })?;
    ATTACHED.set(Some(Attached { shared, oid, state }));
    process::at_exit(detach);
    Ok(Attached { shared, oid, state })
}

fn detach() {
    if let Some(attached) = ATTACHED.take() {
        mailbox::withdraw(&attached);
        attached.attachments.with(|attachments| attachments.processes -= 1);
    }
}

fn free_slots(shared: Shared, lock: &mut Lock, database: Oid) {
    shared.namespaces.free_all(lock, database);
    shared.leases.free_all(lock, database);
    backlog::discard(shared, lock, database);
}

/// Runs `insert`, and if a table is full, again after reclaiming what dropped databases left.
fn with_room<T>(shared: Shared, insert: impl Fn(&mut Lock) -> Option<T>) -> Result<T> {
    let after_reclaiming = || {
        let dropped: Vec<Oid> =
            shared.databases.owners().filter(|oid| process::database_name(*oid).is_none()).collect();
        memory::locked(|lock| {
            for oid in dropped {
                let state = shared.databases.find(oid, &());
                if state.is_some_and(|state| {
                    state.attachments.open(lock).processes == 0 && state.keeper.pid.load(SeqCst) == 0
                }) {
                    free_slots(shared, lock, oid);
                    shared.databases.free_all(lock, oid);
                }
            }
            insert(lock)
        })
    };
    memory::locked(&insert).or_else(after_reclaiming).ok_or_else(|| {
        Error::new(
            SqlState::NO_ROOM,
            format!("id_gen.max_namespaces ({}) is reached", shared.namespaces.capacity()),
            "Raise id_gen.max_namespaces and restart the server. A restart also frees the slots of namespaces that are gone.",
        )
    })
}

/// Visits every database's keeper state, under the lock.
pub fn each_keeper(mut visit: impl FnMut(Oid, &KeeperState)) {
    let Ok(Shared { databases, .. }) = shared() else { return };
    memory::locked(|_| {
        for oid in databases.owners() {
            databases.find(oid, &()).inspect(|state| visit(oid, &state.keeper));
        }
    });
}

/// Makes this process the keeper of a database, unless it has one. The state then lasts until `pid` is cleared.
pub fn take_keeper_seat(oid: Oid) -> Option<&'static Database> {
    let (databases, pid) = (shared().ok()?.databases, process::pid());
    memory::locked(|_| {
        databases.find(oid, &()).filter(|state| state.keeper.pid.compare_exchange(0, pid, SeqCst, SeqCst).is_ok())
    })
}

impl std::ops::Deref for Attached {
    type Target = &'static Database;

    fn deref(&self) -> &&'static Database {
        &self.state
    }
}

impl Attached {
    pub fn namespace(&self, key: NamespaceKey) -> Result<&'static NamespaceSlot> {
        match self.used_namespace(&key) {
            Some(slot) => Ok(slot),
            None => with_room(self.shared, |lock| {
                self.shared.namespaces.find_or_insert(lock, self.oid, key, NamespaceSlot::new)
            }),
        }
    }

    pub fn used_namespace(&self, key: &NamespaceKey) -> Option<&'static NamespaceSlot> {
        self.shared.namespaces.find(self.oid, key)
    }

    pub fn used_namespaces(&self) -> impl Iterator<Item = (&'static NamespaceKey, &'static NamespaceSlot)> + use<> {
        self.shared.namespaces.owned_by(self.oid)
    }

    pub fn lease(&self, key: LeaseKey) -> Result<&'static LeaseSlot> {
        with_room(self.shared, |lock| self.shared.leases.find_or_insert(lock, self.oid, key, |()| LeaseSlot::default()))
    }

    pub fn used_lease(&self, key: &LeaseKey) -> Option<&'static LeaseSlot> {
        self.shared.leases.find(self.oid, key)
    }

    pub fn used_leases(&self) -> impl Iterator<Item = (&'static LeaseKey, &'static LeaseSlot)> + use<> {
        self.shared.leases.owned_by(self.oid)
    }
}
