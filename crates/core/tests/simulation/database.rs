//! One database's tables in memory. Every decision is the core crate's; this only stores the results.

use crate::Rng;
use id_gen_core::authority::cutover::HandOver;
use id_gen_core::authority::leases::Expiry;
use id_gen_core::authority::marks::{self, Mark};
use id_gen_core::authority::membership::Home;
use id_gen_core::authority::pace::Pace;
use id_gen_core::authority::stamp::Stamp;
use id_gen_core::authority::storage::{
    CutoverStorage, Environment, FleetStorage, MarkStorage, MembershipStorage, Namespace, Storage, WorkerStorage,
};
use id_gen_core::authority::worker::{Status, Worker};
use id_gen_core::lease::Ring;
use id_gen_core::log::Entry;
use id_gen_core::protocol::fleet::{Changes, Heartbeat, Position};
use id_gen_core::protocol::take_over::{Page, Part};
use id_gen_core::protocol::{Identity, RegistryRow};
use id_gen_core::text::Key;
use id_gen_core::{Error, Result};
use rand::{RngExt, SeedableRng};
use std::collections::BTreeMap;

pub const CAP: i64 = 1 << 60;
pub const HOME: Home = Home { database: 1, system: 1 };

/// The one namespace with segments.
#[derive(Clone, Copy)]
pub struct Numbers {
    period_now: i32,
}

impl Namespace for Numbers {
    fn name(&self) -> &str {
        "numbers"
    }

    fn identity(&self) -> Result<Identity> {
        Ok(Identity { namespace: self.name().into(), traits: BTreeMap::new() })
    }

    fn first_mark(&self) -> i64 {
        0
    }

    fn period_now(&self) -> i32 {
        self.period_now
    }

    fn cap(&self, _: i32) -> i64 {
        CAP
    }
}

/// What the WAL carries. There is one ring.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// By period.
    pub marks: BTreeMap<i32, Mark>,
    pub workers: BTreeMap<i32, Worker>,
    pub set_aside: Option<SetAside>,
    pub joined: Option<String>,
    pub hand_over: Option<HandOver>,
}

#[derive(Clone, Debug)]
pub struct SetAside {
    pub first_worker_id: i64,
    pub timeline: u32,
    pub doubt_until_ms: i64,
    pub ring: Ring,
}

pub struct Database {
    pub tables: Tables,
    pub name: String,
    home: Home,
    pub location: Home,
    pub timeline: u32,
    pub copy: String,
    pub crash: String,
    /// The mark of period 0 that a connected standby has.
    pub replayed_version: Option<i64>,
    pub failover_skip: i64,
    /// The length of a SERIAL namespace's period; none for a SEGMENT.
    period_ms: Option<i64>,
    now_ms: i64,
    /// Of each 100 statements that lock or write, how many meet another transaction's lock.
    pub conflicts_in_100: u32,
    rng: Rng,
}

impl Database {
    pub fn new(name: &str, period_ms: Option<i64>, failover_skip: i64, seed: u64) -> Self {
        let mut database = Self {
            tables: Tables::default(),
            name: name.into(),
            home: HOME,
            location: HOME,
            timeline: 1,
            copy: String::new(),
            crash: String::new(),
            replayed_version: None,
            failover_skip,
            period_ms,
            now_ms: 0,
            conflicts_in_100: 0,
            rng: Rng::seed_from_u64(seed),
        };
        let numbers = database.numbers();
        marks::create(&mut database, &numbers).unwrap();
        database
    }

    /// The database, for statements that run when its clock reads `now_ms`.
    pub fn at(&mut self, now_ms: i64) -> &mut Self {
        self.now_ms = now_ms;
        self
    }

    pub fn period_at(&self, clock_ms: i64) -> i32 {
        self.period_ms.map_or(0, |period_ms| clock_ms / period_ms) as i32
    }

    pub fn numbers(&self) -> Numbers {
        Numbers { period_now: self.period_at(self.now_ms) }
    }

    /// Whether a lease is from before the last promotion, and may have lost renewals.
    pub fn is_in_doubt(&self, row: &Worker) -> bool {
        row.status == Status::Active && row.stamp != self.stamp().unwrap()
    }

    fn meets_lock(&mut self) -> bool {
        self.rng.random_ratio(self.conflicts_in_100, 100)
    }

    fn wait_for_lock(&mut self) -> Result<()> {
        if self.meets_lock() { Err(Error::transient("a lock was not free in time")) } else { Ok(()) }
    }
}

impl Environment for Database {
    fn now_ms(&self) -> i64 {
        self.now_ms
    }

    fn stamp(&self) -> Result<String> {
        Ok(Stamp { timeline: &self.timeline.to_string(), table: 1, copy: &self.copy, crash: &self.crash }.to_string())
    }
}

impl MarkStorage for Database {
    type Namespace = Numbers;

    fn failover_skip(&self) -> i64 {
        self.failover_skip
    }

    fn random(&mut self) -> u64 {
        self.rng.random()
    }

    fn read_mark(&mut self, _: &Numbers, period: i32) -> Result<Option<i64>> {
        Ok(self.tables.marks.get(&period).map(|mark| mark.max_id))
    }

    fn lock_mark(&mut self, _: &Numbers, period: i32) -> Result<Option<Mark>> {
        self.wait_for_lock().map(|()| self.tables.marks.get(&period).cloned())
    }

    fn latest_pace(&mut self, _: &Numbers) -> Result<Pace> {
        let granted = self.tables.marks.values().filter(|mark| mark.last_size > 0);
        Ok(granted.max_by_key(|mark| mark.updated_at_ms).map(|mark| mark.pace.clone()).unwrap_or_default())
    }

    fn await_standbys(&mut self, _: &Numbers, _: i32, version: i64) -> Result<()> {
        match self.replayed_version {
            Some(replayed) if replayed < version => Err(Error::transient("the standby is behind")),
            _ => Ok(()),
        }
    }

    fn insert_mark(&mut self, _: &Numbers, period: i32, mark: &Mark) -> Result<bool> {
        let is_new = !self.tables.marks.contains_key(&period);
        self.tables.marks.entry(period).or_insert_with(|| mark.clone());
        Ok(is_new)
    }

    fn update_mark(&mut self, _: &Numbers, period: i32, mark: &Mark) -> Result<()> {
        let old = self.tables.marks.insert(period, mark.clone()).expect("only a mark that exists is updated");
        assert!(old.max_id <= mark.max_id, "{old:?} came down to {mark:?}");
        Ok(())
    }

    fn log_segment(&mut self, _: &Numbers, _: i32, _: (i64, i64), _: &str) -> Result<()> {
        self.wait_for_lock()
    }

    fn lower_mark(&mut self, _: &Numbers, period: i32, mark: &Mark) -> Result<()> {
        let old = self.tables.marks.insert(period, mark.clone()).expect("only a mark that exists is lowered");
        assert_eq!((&old.stamp, old.last_size), (&mark.stamp, mark.last_size), "a give-back changes no margin");
        Ok(())
    }

    fn log_give_back(&mut self, _: &Numbers, _: i32, _: (i64, i64), _: &str) -> Result<()> {
        self.wait_for_lock()
    }
}

impl id_gen_core::authority::storage::ClientStorage for Database {
    fn lock_token(&mut self, token: uuid::Uuid) -> Result<Option<(Ring, Worker)>> {
        let row = self.tables.workers.values().find(|row| row.token == token.to_string()).cloned();
        Ok(self.tables.set_aside.as_ref().map(|set_aside| set_aside.ring).zip(row))
    }

    fn doubt_until(&mut self, _: &Ring, new_ms: i64) -> Result<i64> {
        let set_aside = self.tables.set_aside.as_mut().unwrap();
        if std::mem::replace(&mut set_aside.timeline, self.timeline) != self.timeline {
            set_aside.doubt_until_ms = set_aside.doubt_until_ms.max(new_ms);
        }
        Ok(set_aside.doubt_until_ms)
    }

    fn require_set_aside_on_standbys(&mut self, _: &Ring, _: i64) -> Result<()> {
        Ok(())
    }
}

impl WorkerStorage for Database {
    fn first_client_worker(&mut self, ring: &Ring) -> Result<i64> {
        Ok(self.tables.set_aside.as_ref().map_or(ring.layout.worker_count(), |set_aside| set_aside.first_worker_id))
    }

    fn read_workers(&mut self, _: &Ring) -> Result<Vec<Worker>> {
        Ok(self.tables.workers.values().cloned().collect())
    }

    fn lock_worker(&mut self, _: &Ring, worker_id: i32) -> Result<Option<Worker>> {
        self.wait_for_lock().map(|()| self.tables.workers.get(&worker_id).cloned())
    }

    fn try_lock_worker(&mut self, _: &Ring, worker_id: i32) -> Result<Option<Worker>> {
        Ok(self.tables.workers.get(&worker_id).cloned().filter(|_| !self.meets_lock()))
    }

    fn lock_new_worker(&mut self, _: &Ring, worker_id: i32) -> Result<bool> {
        self.wait_for_lock().map(|()| !self.tables.workers.contains_key(&worker_id))
    }

    fn store_worker(&mut self, _: &Ring, worker: &Worker) -> Result<()> {
        self.tables.workers.insert(worker.worker_id, worker.clone());
        self.wait_for_lock()
    }

    fn extend_lease(&mut self, _: &Ring, worker_id: i32, until_ms: i64) -> Result<()> {
        let stamp = self.stamp()?;
        let row = self.tables.workers.get_mut(&worker_id).expect("only a lease that exists is extended");
        (row.until_ms, row.stamp) = (row.until_ms.max(until_ms), stamp);
        Ok(())
    }

    fn expire_leases(&mut self, _: &Ring, expiry: &Expiry) -> Result<()> {
        self.tables.workers.values_mut().filter(|row| expiry.covers(row)).for_each(|row| row.status = Status::Expired);
        Ok(())
    }
}

impl MembershipStorage for Database {
    const UPGRADE_KEEPS_OID: bool = true;

    fn own_names(&mut self) -> Result<Vec<String>> {
        Ok(vec![self.name.clone()])
    }

    fn joined(&mut self) -> Result<Option<String>> {
        Ok(self.tables.joined.clone())
    }

    fn insert_joined(&mut self, authority_id: &str) -> Result<()> {
        self.tables.joined = Some(authority_id.into());
        Ok(())
    }

    fn location(&self) -> Home {
        self.location
    }

    fn home(&mut self) -> Result<Option<Home>> {
        Ok(Some(self.home))
    }

    fn move_home(&mut self, former: Home) -> Result<bool> {
        Ok(std::mem::replace(&mut self.home, self.location) == former)
    }

    fn replace_own_names(&mut self) -> Result<()> {
        self.name = self.random().to_string();
        Ok(())
    }
}

impl CutoverStorage for Database {
    fn hand_over(&mut self) -> Result<Option<HandOver>> {
        Ok(self.tables.hand_over.clone())
    }

    fn caller_is(&self, role: Option<&str>) -> bool {
        role == Some("member")
    }

    fn mark_taken(&mut self, hand_over_id: &str, taker: &str) -> Result<bool> {
        let hand_over = self.tables.hand_over.as_mut().filter(|hand_over| hand_over.id == hand_over_id);
        Ok(hand_over.is_some_and(|hand_over| hand_over.taken_by.get_or_insert(taker.into()) == taker))
    }

    fn export_rows(&mut self, _: Part, _: Option<&str>) -> Result<Page> {
        unreachable!("no database merges another's rows")
    }
}

impl FleetStorage for Database {
    fn note_member(&mut self, _: &Heartbeat) -> Result<()> {
        unreachable!("no grant depends on a heartbeat")
    }

    fn add_holder(&mut self, _: &str, _: &str) -> Result<()> {
        Ok(())
    }

    fn give_up(&mut self, _: &str, _: u32, _: Option<&[String]>) -> Result<()> {
        unreachable!("no grant depends on who holds a segment")
    }

    fn export_changes(&mut self, _: Option<&Position>, _: &[String]) -> Result<Changes> {
        unreachable!("no registry changes")
    }
}

impl Storage for Database {
    fn find_namespace(&mut self, name: &str) -> Result<Option<Numbers>> {
        Ok(Some(self.numbers()).filter(|numbers| numbers.name() == name))
    }

    fn export_namespaces(&mut self) -> Result<Vec<(RegistryRow, Option<Key>)>> {
        unreachable!("every database starts with its namespace")
    }

    fn write_log(&mut self, _: &Entry) -> Result<()> {
        unreachable!("no namespace is audited")
    }

    fn savepoint<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.tables.clone();
        work(self).inspect_err(|_| self.tables = before)
    }
}
