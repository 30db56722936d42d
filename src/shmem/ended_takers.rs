//! The transactions that took IDs of a counter, and have lately committed or been prepared. A snapshot may not see them yet.

use super::takers::{self, HOLDS_MAX, Hold};
use crate::pg::db::snapshot::Snapshot;
use crate::pg::{Arena, Local, Locked, process, snapshot, transaction};
use arrayvec::ArrayVec;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

const COMMITS_A_CONNECTION: usize = 32;
/// So that the commits of a busy namespace seldom make a snapshot too old for a quiet one.
const GROUPS: usize = 128;

#[derive(Clone, Copy, Default)]
struct Commit {
    key: u64,
    floor: i64,
    xid: u64,
    /// `snapshot::latest_ended` when it was listed. A snapshot that has a later one ended sees it, and all before it.
    latest_ended: u64,
}

#[derive(Clone)]
struct Prepared {
    xid: u64,
    database: u32,
    holds: ArrayVec<Hold, HOLDS_MAX>,
    has_more: bool,
}

struct Lists {
    /// A ring, with the count of all that were ever listed.
    commits: &'static mut [Commit],
    count: usize,
    /// For each group of keys, `latest_ended` of its last commit that has left the ring.
    dropped: [u64; GROUPS],
    /// Nothing tells of a COMMIT PREPARED, so one stays until its place is needed.
    prepared: &'static mut [Option<Prepared>],
}

struct Shared {
    lists: Locked<Lists>,
    /// A transaction below it that still runs may have been prepared before the server started. 0 until it is known.
    first_xid: AtomicU64,
}

static SHARED: Local<Cell<Option<&'static Shared>>> = Local::new(Cell::new(None));
static KNOWS_START: Local<Cell<bool>> = Local::new(Cell::new(false));

pub(super) fn carve(arena: &mut Arena) {
    let mut commits = arena.take_mut(process::max_connections() * COMMITS_A_CONNECTION, |_| Commit::default());
    let mut prepared = arena.take_mut(snapshot::max_prepared(), |_| None);
    let shared = |_| {
        let (commits, prepared) = (std::mem::take(&mut commits), std::mem::take(&mut prepared));
        Shared { lists: Locked::new(Lists { commits, count: 0, dropped: [0; GROUPS], prepared }), first_xid: 0.into() }
    };
    SHARED.set(arena.take(1, shared).first());
}

fn lists<T: Default>(body: impl FnOnce(&mut Lists) -> T) -> T {
    SHARED.get().map(|shared| shared.lists.with(body)).unwrap_or_default()
}

/// Every session logs in with a transaction that ends before any other has begun.
#[inline]
pub fn note_start() {
    if !KNOWS_START.get() && !transaction::on_standby() {
        KNOWS_START.set(true);
        SHARED
            .get()
            .inspect(|shared| _ = shared.first_xid.compare_exchange(0, snapshot::latest_ended() + 1, SeqCst, SeqCst));
    }
}

/// One that the snapshot does not see ended, and whose IDs nobody knows.
pub fn prepared_before_start(snapshot: &Snapshot) -> Option<u64> {
    note_start();
    let first_xid = SHARED.get().filter(|_| snapshot::max_prepared() > 0)?.first_xid.load(SeqCst);
    snapshot.running.iter().copied().find(|xid| *xid < first_xid)
}

impl Lists {
    fn add(&mut self, xid: u64, floors: impl Iterator<Item = (u64, i64)>) {
        let latest_ended = snapshot::latest_ended();
        for (key, floor) in floors {
            let place = self.count % self.commits.len();
            let old = std::mem::replace(&mut self.commits[place], Commit { key, floor, xid, latest_ended });
            let dropped = &mut self.dropped[old.key as usize % GROUPS];
            (*dropped, self.count) = (old.latest_ended.max(*dropped), self.count + 1);
        }
    }
}

pub(super) fn commit(xid: u64, floors: impl Iterator<Item = (u64, i64)>) {
    lists(|lists| lists.add(xid, floors));
}

/// This transaction is one of `max_prepared_transactions`, so some other in a full list has ended.
pub(super) fn prepare(xid: u64, holds: ArrayVec<Hold, HOLDS_MAX>, has_more: bool) {
    let new = Prepared { xid, database: process::database().to_u32(), holds, has_more };
    loop {
        let listed: Vec<u64> = lists(|lists| match lists.prepared.iter_mut().find(|place| place.is_none()) {
            Some(free) => {
                *free = Some(new.clone());
                Vec::new()
            }
            None => lists.prepared.iter().flatten().map(|prepared| prepared.xid).collect(),
        });
        if listed.is_empty() {
            return;
        }
        for (place, xid) in listed.into_iter().enumerate().filter(|(_, xid)| !snapshot::is_running(*xid)) {
            lists(|lists| {
                let Some(ended) = lists.prepared[place].take_if(|prepared| prepared.xid == xid) else { return };
                lists.add(xid, ended.holds.iter().map(|hold| (hold.key, hold.floor)));
                if ended.has_more {
                    lists.dropped = [snapshot::latest_ended(); GROUPS];
                }
            });
        }
    }
}

impl Lists {
    fn prepared_on(&self, key: u64, database: u32) -> impl Iterator<Item = (u64, Hold)> {
        let own = self.prepared.iter().flatten().filter(move |prepared| prepared.database == database);
        own.filter_map(move |each| Some((each.xid, takers::hold_on(key, each.holds.iter().copied(), each.has_more)?)))
    }
}

/// Those that may still be running, each with its transaction's ID.
pub fn prepared(key: u64) -> Vec<(u64, Hold)> {
    let database = process::database().to_u32();
    if snapshot::max_prepared() == 0 { Vec::new() } else { lists(|lists| lists.prepared_on(key, database).collect()) }
}

/// The least floor of those that the snapshot does not see ended. None if it is too old for that to be known.
///
/// A prepared one whose floor is not known counts only if it has ended since: while it runs, nothing settles.
pub fn unseen_floor(key: u64, snapshot: &Snapshot) -> Option<i64> {
    let database = process::database().to_u32();
    let (floor, dropped, prepared): (Option<i64>, u64, Vec<_>) = lists(|lists| {
        let newest_first =
            (0..lists.count).rev().take(lists.commits.len()).map(|at| &lists.commits[at % lists.commits.len()]);
        let recent = newest_first.take_while(|commit| commit.latest_ended + 1 >= snapshot.next);
        let unseen = recent.filter(|commit| commit.key == key && !snapshot.has_ended(commit.xid));
        let prepared = lists.prepared_on(key, database).filter(|(xid, _)| !snapshot.has_ended(*xid));
        (unseen.map(|commit| commit.floor).min(), lists.dropped[key as usize % GROUPS], prepared.collect())
    });
    let (unknown, known): (Vec<_>, Vec<_>) = prepared.into_iter().partition(|(_, hold)| hold.floor == i64::MIN);
    let is_too_old = dropped + 1 >= snapshot.next && !snapshot.is_current()
        || unknown.iter().any(|(xid, _)| !snapshot::is_running(*xid));
    (!is_too_old).then(|| known.iter().map(|(_, hold)| hold.floor).chain(floor).min().unwrap_or(i64::MAX))
}
