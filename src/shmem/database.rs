//! One database's share of the memory: its keeper's state, and its slots.

use super::backlog::Backlog;
use super::demand::{Demand, LastFailure};
use super::mailbox::Mailbox;
use super::slots::{LeaseKey, LeaseSlot, NamespaceKey, NamespaceSlot, PinnedLease, PinnedNamespace};
use super::{Shared, pin, positions, shared};
use crate::pg::process::wait::{Condition, Latch};
use crate::pg::{Local, Lock, Locked, Oid, memory, process, transaction};
use id_gen_core::{Error, Result, SqlState};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicU64, Ordering::SeqCst};
use std::time::SystemTime;

#[derive(Default)]
pub struct Database {
    attachments: Locked<Attachments>,
    pub keeper: KeeperState,
    /// Signalled whenever the keeper has answered something, or has left.
    pub progress: Condition,
    pub coordinator_failure: LastFailure,
    pub follower: FollowerState,
    /// When the last call that brought all keys began, by the steady clock.
    pub keys_asked_at_ms: AtomicI64,
    /// When a member last called, by the steady clock; 0 for never.
    pub member_called_at_ms: AtomicI64,
    /// Its buffers were filled while the server was a standby.
    has_standby_buffers: AtomicBool,
    /// Since when members get no answer, as a rotation is about to commit. By the steady clock; 0 for not.
    pub rotating_since_ms: AtomicI64,
    /// For the keeper to free the slots of what is gone.
    pub sweep: Demand<()>,
    /// A lease has got a slot since the keeper last listed them.
    pub has_new_lease: AtomicBool,
    /// How many log rows found no room in the backlog.
    overflow: AtomicI64,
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
    pub latch: Latch,
    /// Set by whoever leaves work for it, and cleared before each round.
    pub has_work: AtomicBool,
    /// Since when the database has needed a keeper and had none; otherwise 0. All times are by the steady clock.
    pub wanted_since_ms: AtomicI64,
    /// When a keeper that has not connected yet was launched; otherwise 0.
    pub launched_at_ms: AtomicI64,
    pub last_work_at_ms: AtomicI64,
    /// The last launch found no background process slot.
    pub found_no_slot: AtomicBool,
    pub should_yield: AtomicBool,
    /// Some keeper has seen that the database does not have a template's name.
    pub has_own_name: AtomicBool,
    /// When a database without a keeper needs one for its next heartbeat; otherwise 0.
    pub heartbeat_due_ms: AtomicI64,
}

#[derive(Default)]
pub struct FollowerState {
    /// The coordinator knows that the segments from before this server's start are gone.
    pub has_given_up: AtomicBool,
    /// The keeper that runs now has asked the coordinator for changes, with or without success.
    pub has_asked: AtomicBool,
    /// When it last got them; 0 for never.
    pub current_at_ms: AtomicI64,
    /// A hash of the coordinator's stamp at that time.
    pub stamp_hash: AtomicU64,
    /// Why the last attempt failed, or why a namespace could not be mirrored.
    pub failure: LastFailure,
}

/// This process's database, which it is attached to until it exits.
#[derive(Clone, Copy)]
pub struct Attached {
    shared: Shared,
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
    pin::release_at_exit();
    let state = with_room(
        shared,
        || true,
        |lock| {
            let state = shared.databases.find_or_insert(lock, oid, (), |_| Database::default())?;
            let attachments = state.attachments.open(lock);
            // A database cannot be dropped under a process, so only an unattached one can be a namesake.
            let is_namesake = attachments.processes == 0 && std::mem::replace(&mut attachments.birth, birth) != birth;
            attachments.processes += 1;
            if is_namesake {
                free_slots(shared, lock, oid, &state);
            }
            Some(state.keep())
        },
    )?;
    ATTACHED.set(Some(Attached { shared, oid, state }));
    process::at_exit(detach);
    Ok(Attached { shared, oid, state })
}

fn detach() {
    if let Some(attached) = ATTACHED.take() {
        attached.mailbox().withdraw();
        attached.attachments.with(|attachments| attachments.processes -= 1);
    }
}

fn free_slots(shared: Shared, lock: &mut Lock, oid: Oid, state: &Database) {
    shared.namespaces.free(lock, oid, |_| true);
    shared.leases.free(lock, oid, |_| true);
    Backlog { slots: shared.backlog, database: oid, overflow: &state.overflow }.discard(lock);
}

/// Runs `insert`, and if it finds no room, again after freeing what dropped databases left.
fn with_room<T>(shared: Shared, is_full: impl Fn() -> bool, insert: impl Fn(&mut Lock) -> Option<T>) -> Result<T> {
    memory::locked(&insert).ok_or(()).or_else(|()| {
        let dropped: Vec<Oid> =
            shared.databases.owners().filter(|oid| process::database_name(*oid).is_none()).collect();
        let outcome = memory::locked(|lock| {
            for (oid, state) in dropped.into_iter().filter_map(|oid| Some((oid, shared.databases.find(oid, &())?))) {
                if state.attachments.open(lock).processes == 0 && state.keeper.pid.load(SeqCst) == 0 {
                    free_slots(shared, lock, oid, &state);
                    shared.databases.free(lock, oid, |()| true);
                }
            }
            insert(lock).ok_or_else(&is_full)
        });
        outcome.map_err(|is_full| match is_full {
            true => Error::new(
                SqlState::NO_ROOM,
                format!("id_gen.max_namespaces ({}) is reached", shared.namespaces.capacity()),
                "Raise id_gen.max_namespaces and restart the server, or forget namespaces that are no longer used.",
            ),
            false => Error::transient("other sessions still hold the slots that were freed"),
        })
    })
}

/// Every database that has been used since the server started. `body` runs under the lock.
pub fn with_all<T>(body: impl FnOnce(&[(Oid, &Database)]) -> T) -> Option<T> {
    let databases = shared().ok()?.databases;
    Some(memory::locked(|_| {
        let pinned: Vec<_> = databases.owners().filter_map(|oid| Some((oid, databases.find(oid, &())?))).collect();
        body(&pinned.iter().map(|(oid, state)| (*oid, &**state)).collect::<Vec<_>>())
    }))
}

/// Gives a database its share before any of its processes asks for it, if there is room.
pub fn add(oid: Oid) {
    if let Ok(shared) = shared() {
        memory::locked(|lock| drop(shared.databases.find_or_insert(lock, oid, (), |_| Database::default())));
    }
}

/// The databases that have a namespace's or a lease's slot, some of them many times.
pub fn slot_owners() -> Result<impl Iterator<Item = Oid>> {
    shared().map(|shared| shared.namespaces.owners().chain(shared.leases.owners()))
}

/// Makes this process the keeper of a database, unless it has one.
pub fn become_keeper(oid: Oid) -> Option<&'static Database> {
    let (databases, pid) = (shared().ok()?.databases, process::pid());
    pin::release_at_exit();
    let state = memory::locked(|_| {
        databases.find(oid, &()).filter(|state| state.keeper.pid.compare_exchange(0, pid, SeqCst, SeqCst).is_ok())
    });
    state.map(|state| state.keep())
}

impl std::ops::Deref for Attached {
    type Target = &'static Database;

    fn deref(&self) -> &&'static Database {
        &self.state
    }
}

impl Attached {
    pub fn mailbox(&self) -> Mailbox {
        Mailbox { slots: self.shared.mailbox, database: self.oid }
    }

    pub fn backlog(&self) -> Backlog<'static> {
        Backlog { slots: self.shared.backlog, database: self.oid, overflow: &self.state.overflow }
    }

    /// For a database that becomes the authority: they may lie below an `advance` or a rotation.
    pub fn drop_buffers(&self) {
        self.used_namespaces().for_each(|slot| slot.view.skip_all(&slot.buffer));
    }

    pub fn namespace(&self, key: NamespaceKey) -> Result<PinnedNamespace> {
        if transaction::on_standby() {
            self.has_standby_buffers.store(true, SeqCst);
        } else if self.has_standby_buffers.load(SeqCst) {
            self.drop_buffers();
            self.has_standby_buffers.store(false, SeqCst);
        }
        let table = self.shared.namespaces;
        let insert = |lock: &mut Lock| table.find_or_insert(lock, self.oid, key, NamespaceSlot::new);
        self.used_namespace(&key).map_or_else(|| with_room(self.shared, || table.is_full(), insert), Ok)
    }

    pub fn used_namespace(&self, key: &NamespaceKey) -> Option<PinnedNamespace> {
        self.shared.namespaces.find(self.oid, key)
    }

    pub fn used_namespaces(&self) -> impl Iterator<Item = PinnedNamespace> + use<> {
        self.shared.namespaces.owned_by(self.oid)
    }

    /// Draws a ticket of the slot's demand, and lists the slot for the keeper.
    pub fn ask_for_segment(&self, slot: &PinnedNamespace) -> u64 {
        let ticket = slot.demand.ask();
        self.shared.asked.add(self.shared.namespaces.place_of(slot.hot));
        ticket
    }

    /// The slots that were asked for since the last call, and maybe others.
    pub fn take_asked(&self) -> Vec<PinnedNamespace> {
        let table = self.shared.namespaces;
        // A freed slot has no keeper to take it.
        let places = self.shared.asked.take(|place| [self.oid, Oid::INVALID].contains(&table.owner_at(place)));
        places.into_iter().filter_map(|place| table.pin(place, self.oid)).collect()
    }

    /// By a scan of all slots.
    pub fn asked_namespaces(&self) -> impl Iterator<Item = PinnedNamespace> + use<> {
        self.used_namespaces().filter(|slot| slot.demand.pending().is_some())
    }

    pub fn free_namespaces(&self, is_stale: impl Fn(&NamespaceKey) -> bool) {
        memory::locked(|lock| self.shared.namespaces.free(lock, self.oid, is_stale));
    }

    pub fn lease(&self, key: LeaseKey) -> Result<PinnedLease> {
        let table = self.shared.leases;
        let insert = |lock: &mut Lock| {
            table.find(self.oid, &key).or_else(|| {
                let positions = positions::entry(self.shared, lock, key.ring.layout)?;
                table.find_or_insert(lock, self.oid, key, |_| LeaseSlot::new(positions.counter()))
            })
        };
        with_room(self.shared, || table.is_full(), insert).inspect(|_| self.has_new_lease.store(true, SeqCst))
    }

    pub fn used_lease(&self, key: &LeaseKey) -> Option<PinnedLease> {
        self.shared.leases.find(self.oid, key)
    }

    pub fn used_leases(&self) -> impl Iterator<Item = PinnedLease> + use<> {
        self.shared.leases.owned_by(self.oid)
    }

    pub fn free_lease(&self, key: &LeaseKey) {
        memory::locked(|lock| self.shared.leases.free(lock, self.oid, |other| other == key));
    }

    pub fn has_room_for_leases(&self) -> bool {
        !self.shared.leases.is_full()
    }
}
