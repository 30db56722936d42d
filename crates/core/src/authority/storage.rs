//! What the authority needs of a database. An implementation locks, reads and writes, and decides nothing.
//!
//! A lock lasts until the transaction ends, and a wait for one may fail.

use super::cutover::HandOver;
use super::leases::Expiry;
use super::marks::Mark;
use super::membership::Home;
use super::pace::Pace;
use super::worker::Worker;
use crate::lease::Ring;
use crate::log::Entry;
use crate::protocol::fleet::{Changes, Heartbeat, Position};
use crate::protocol::take_over::{Page, Part};
use crate::protocol::{Identity, RegistryRow};
use crate::{Key, Result};

pub trait Environment {
    fn now_ms(&self) -> i64;

    /// A `Stamp`. A row with another was written before a crash, a promotion or a restore, and may have lost its last
    /// changes.
    fn stamp(&self) -> Result<String>;
}

/// A registered namespace.
pub trait Namespace {
    fn name(&self) -> &str;

    fn identity(&self) -> Result<Identity>;

    /// The mark of a counter that has issued nothing.
    fn first_mark(&self) -> i64;

    /// 0 for a generator without periods.
    fn period_now(&self) -> i32;

    /// The greatest counter of a period.
    fn cap(&self, period: i32) -> i64;
}

/// `id_segment`.
pub trait MarkStorage: Environment {
    type Namespace: Namespace;

    /// The setting `id_gen.failover_skip`.
    fn failover_skip(&self) -> i64;

    /// Bits that no copy of this database would draw too.
    fn random(&mut self) -> u64;

    /// The mark's `max_id`, without a lock.
    fn read_mark(&mut self, namespace: &Self::Namespace, period: i32) -> Result<Option<i64>>;

    fn lock_mark(&mut self, namespace: &Self::Namespace, period: i32) -> Result<Option<Mark>>;

    /// That of the period that was granted from last, for a new one to go on from.
    fn latest_pace(&mut self, namespace: &Self::Namespace) -> Result<Pace>;

    /// Fails, with an error that will pass, while a connected standby lacks that version of a locked mark.
    fn await_standbys(&mut self, namespace: &Self::Namespace, period: i32, version: i64) -> Result<()>;

    /// False if there is one already, which then stays as it is.
    fn insert_mark(&mut self, namespace: &Self::Namespace, period: i32, mark: &Mark) -> Result<bool>;

    /// The row is locked.
    fn update_mark(&mut self, namespace: &Self::Namespace, period: i32, mark: &Mark) -> Result<()>;

    /// `by` is the holder's instance.
    fn log_segment(&mut self, namespace: &Self::Namespace, period: i32, range: (i64, i64), by: &str) -> Result<()>;

    /// `update_mark`, for a give-back.
    fn lower_mark(&mut self, namespace: &Self::Namespace, period: i32, mark: &Mark) -> Result<()> {
        self.update_mark(namespace, period, mark)
    }

    fn log_give_back(&mut self, namespace: &Self::Namespace, period: i32, range: (i64, i64), by: &str) -> Result<()>;
}

/// `id_worker`, and the history that follows from it.
pub trait WorkerStorage: Environment {
    /// The worker IDs from this one on are set aside for clients, in every datacenter.
    fn first_client_worker(&mut self, ring: &Ring) -> Result<i64>;

    /// In the order of their worker IDs, and without locks.
    fn read_workers(&mut self, ring: &Ring) -> Result<Vec<Worker>>;

    fn lock_worker(&mut self, ring: &Ring, worker_id: i32) -> Result<Option<Worker>>;

    /// None too if another transaction has locked the row.
    fn try_lock_worker(&mut self, ring: &Ring, worker_id: i32) -> Result<Option<Worker>>;

    /// Keeps other transactions from a worker ID that has no row, until `store_worker`. False if it has one by now.
    fn lock_new_worker(&mut self, ring: &Ring, worker_id: i32) -> Result<bool>;

    /// Writes the row that a holder's request has made.
    fn store_worker(&mut self, ring: &Ring, worker: &Worker) -> Result<()>;

    /// Makes a locked row's window end no earlier than `until_ms`, and gives it the current stamp.
    fn extend_lease(&mut self, ring: &Ring, worker_id: i32, until_ms: i64) -> Result<()>;

    /// Sets to EXPIRED the rows that `expiry` covers, and passes over those that are locked.
    fn expire_leases(&mut self, ring: &Ring, expiry: &Expiry) -> Result<()>;
}

/// `id_membership` and `_home`.
pub trait MembershipStorage {
    /// Whether a database has the same OID after `pg_upgrade`.
    const UPGRADE_KEEPS_OID: bool;

    /// The names that this database grants under, the oldest first. A restore adds those of the dumped database.
    fn own_names(&mut self) -> Result<Vec<String>>;

    /// The name of the authority that this database is a member of.
    fn joined(&mut self) -> Result<Option<String>>;

    fn insert_joined(&mut self, authority_id: &str) -> Result<()>;

    /// Where this database is.
    fn location(&self) -> Home;

    /// Where it was when it got its names.
    fn home(&mut self) -> Result<Option<Home>>;

    /// Makes `location` the home. False if another transaction has changed it from `former` first.
    fn move_home(&mut self, former: Home) -> Result<bool>;

    /// Gives this database one new random name, in place of all that it has.
    fn replace_own_names(&mut self) -> Result<()>;
}

/// What `id_worker` has for the leases of clients.
pub trait ClientStorage: WorkerStorage {
    fn lock_token(&mut self, token: uuid::Uuid) -> Result<Option<(Ring, Worker)>>;

    /// Until when a lost window may last. A promotion or a restore that was not noted yet makes it `new_ms`.
    fn doubt_until(&mut self, ring: &Ring, new_ms: i64) -> Result<i64>;

    /// Fails until no promotion of a connected standby could give these worker IDs back to the servers.
    fn require_set_aside_on_standbys(&mut self, ring: &Ring, first_worker_id: i64) -> Result<()>;
}

/// `id_cutover`.
pub trait CutoverStorage {
    /// As it is committed now. No hand-over begins until this transaction ends.
    fn hand_over(&mut self) -> Result<Option<HandOver>>;

    /// Whether the caller is a superuser, or has that role.
    fn caller_is(&self, role: Option<&str>) -> bool;

    /// False if that hand-over is undone, or another has taken it.
    fn mark_taken(&mut self, hand_over_id: &str, taker: &str) -> Result<bool>;

    fn export_rows(&mut self, table: Part, after: Option<&str>) -> Result<Page>;
}

/// `_member` and `_change`.
pub trait FleetStorage {
    fn note_member(&mut self, heartbeat: &Heartbeat) -> Result<()>;

    /// It has been granted a segment of a counter without periods.
    fn add_holder(&mut self, namespace: &str, instance_id: &str) -> Result<()>;

    /// As in `Request::GiveUp`. A grant between its two steps keeps the member a holder.
    fn give_up(&mut self, instance_id: &str, token: u32, kept: Option<&[String]>) -> Result<()>;

    fn export_changes(&mut self, since: Option<&Position>, names: &[String]) -> Result<Changes>;
}

pub trait Storage: MarkStorage + ClientStorage + MembershipStorage + CutoverStorage + FleetStorage {
    fn find_namespace(&mut self, name: &str) -> Result<Option<Self::Namespace>>;

    fn export_namespaces(&mut self) -> Result<Vec<(RegistryRow, Option<Key>)>>;

    /// Before a reservation. Those that wait here are woken one at a time, where a row's lock would have each chase the
    /// row's versions.
    fn wait_for_turn(&mut self, _namespace: &Self::Namespace) {}

    fn write_log(&mut self, entry: &Entry) -> Result<()>;

    /// If `work` fails, its writes are undone and the transaction goes on.
    fn savepoint<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T>;
}
