//! The open transactions that have taken IDs of a counter. Each process writes only its own block, with no lock.
//!
//! It holds a counter back wholly before it takes an ID, and to just below that ID afterwards. So whoever reads the
//! buffer's cursor first and the blocks second misses no ID below that cursor.

use super::ended_takers;
use crate::pg::{Arena, Listener, Local, Outcome, process, snapshot};
use foldhash::quality::FixedState;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

/// A transaction that uses more namespaces holds back every horizon of its database.
pub const HOLDS_MAX: usize = 16;

/// What one transaction does to one counter.
#[derive(Clone, Copy, Default)]
pub struct Hold {
    /// From `key`.
    pub key: u64,
    /// All its IDs exceed this.
    pub floor: i64,
    pub since_us: i64,
}

#[derive(Default)]
#[repr(C, align(64))]
struct Block {
    /// 0 while the block is free.
    pid: AtomicI32,
    /// One more than `HOLDS_MAX` if some did not fit.
    count: AtomicU32,
    database: AtomicU32,
    holds: [(AtomicU64, AtomicI64, AtomicI64); HOLDS_MAX],
}

struct Own {
    block: Cell<Option<&'static Block>>,

    /// The floors that did not fit, by key.
    rest: RefCell<BTreeMap<u64, i64>>,
}

static BLOCKS: Local<Cell<&'static [Block]>> = Local::new(Cell::new(&[]));
static OWN: Local<Own> = Local::new(Own { block: Cell::new(None), rest: RefCell::new(BTreeMap::new()) });

/// Counts this process's transactions that have taken IDs.
static TRANSACTION: AtomicU64 = AtomicU64::new(1);

pub const LISTENER: Listener = Listener { after_end: end, ..Listener::IDLE };

pub(super) fn carve(arena: &mut Arena) {
    BLOCKS.set(arena.take(process::max_connections(), |_| Block::default()));
    ended_takers::carve(arena);
}

/// By name, as an open transaction may outlast the namespace's incarnation. Two that are equal only hold each other back.
pub fn key(namespace: &str) -> u64 {
    FixedState::with_seed(process::database().to_u32().into()).hash_one(namespace)
}

/// It changes once a transaction that has taken IDs ends, and is never 0.
#[inline(always)]
pub fn transaction() -> u64 {
    TRANSACTION.load(Relaxed)
}

/// For the full path, before `track`. False if no block is free.
pub fn attach() -> bool {
    if OWN.block.get().is_none() {
        let is_taken = |block: &&Block| block.pid.compare_exchange(0, process::pid(), SeqCst, SeqCst).is_ok();
        let Some(block) = BLOCKS.get().iter().find(is_taken) else { return false };
        block.database.store(process::database().to_u32(), SeqCst);
        OWN.block.set(Some(block));
        // A transaction that is open by then can only roll back.
        process::at_exit(|| {
            end(Outcome::RolledBack);
            OWN.block.take().inspect(|block| block.pid.store(0, SeqCst));
        });
    }
    true
}

/// Runs `take`, and notes the least ID that `least` finds in its result. None without a block.
#[inline]
pub fn track<T>(key: u64, take: impl FnOnce() -> T, least: impl FnOnce(&T) -> Option<i64>) -> Option<T> {
    /// Also lets go if `take` raises an error.
    struct Taking(Option<&'static AtomicI64>, u64, i64);
    impl Drop for Taking {
        fn drop(&mut self) {
            let Self(shared, key, floor) = *self;
            match shared {
                Some(shared) => shared.store(floor, Release),
                None => _ = OWN.rest.borrow_mut().entry(key).and_modify(|old| *old = floor.min(*old)).or_insert(floor),
            }
        }
    }
    let block = OWN.block.get()?;
    let count = block.count.load(Relaxed) as usize;
    let mut taking = match block.holds.iter().take(count).find(|hold| hold.0.load(Relaxed) == key) {
        Some((_, floor, _)) => Taking(Some(floor), key, floor.swap(i64::MIN, SeqCst)),
        None => {
            let floor = block.holds.get(count).map(|(own_key, floor, since_us)| {
                own_key.store(key, Relaxed);
                floor.store(i64::MIN, Relaxed);
                since_us.store(snapshot::statement_start().unix_us(), Relaxed);
                floor
            });
            block.count.store(count.min(HOLDS_MAX) as u32 + 1, SeqCst);
            Taking(floor, key, i64::MAX)
        }
    };
    let taken = take();
    taking.2 = least(&taken).map_or(taking.2, |id| taking.2.min(id - 1));
    Some(taken)
}

impl Block {
    /// And whether there are more.
    fn holds(&self) -> (impl Iterator<Item = Hold>, bool) {
        let count = self.count.load(SeqCst) as usize;
        let read = |(key, floor, since_us): &(AtomicU64, AtomicI64, AtomicI64)| Hold {
            key: key.load(Acquire),
            floor: floor.load(SeqCst),
            since_us: since_us.load(Relaxed),
        };
        (self.holds.iter().take(count).map(read), count > HOLDS_MAX)
    }
}

/// Of one transaction's holds, that on `key`. If it has `more` than are listed, one that lets nothing pass.
pub fn hold_on(key: u64, mut holds: impl Iterator<Item = Hold>, has_more: bool) -> Option<Hold> {
    let mut last = None;
    let found = holds.find(|hold| last.insert(*hold).key == key);
    found
        .or(last.filter(|_| has_more).map(|last| Hold { key, floor: i64::MIN, ..last }))
        .filter(|hold| hold.floor < i64::MAX)
}

/// Each with its process's ID.
pub fn open(key: u64) -> impl Iterator<Item = (i32, Hold)> {
    let database = process::database().to_u32();
    let blocks = BLOCKS
        .get()
        .iter()
        .filter(move |block| block.count.load(SeqCst) > 0 && block.database.load(SeqCst) == database);
    blocks.filter_map(move |block| {
        let (holds, has_more) = block.holds();
        Some((block.pid.load(Relaxed), hold_on(key, holds, has_more)?))
    })
}

fn end(outcome: Outcome) {
    ended_takers::note_start();
    let Some(block) = OWN.block.get().filter(|block| block.count.load(Relaxed) > 0) else { return };
    let ((holds, has_more), rest) = (block.holds(), OWN.rest.take());
    // Before the block is emptied, so that the transaction is always in one place or the other.
    match (outcome, snapshot::own_xid()) {
        (Outcome::Committed, Some(xid)) => {
            ended_takers::commit(xid, holds.map(|hold| (hold.key, hold.floor)).chain(rest))
        }
        (Outcome::Prepared, Some(xid)) => ended_takers::prepare(xid, holds.collect(), has_more),
        _ => {}
    }
    block.count.store(0, Release);
    TRANSACTION.store(transaction() + 1, Relaxed);
}
