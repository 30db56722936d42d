//! For each layout, the positions that the snowflake counters of all databases share. They outlast those counters.

use super::slots::SharedCounter;
use super::{Shared, shared};
use crate::pg::{Lock, Locked, memory};
use id_gen_core::snowflake::POSITIONS;
use id_gen_core::{Error, Layout, Result, SqlState};
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::SeqCst};

/// In use at once, over all databases.
pub(super) const LAYOUTS_MAX: usize = 256;

#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Entry {
    positions: [AtomicI64; POSITIONS],
    /// Its layout, and a number that grows with each use of any entry.
    owner: Locked<Option<(Layout, u64)>>,
    /// The counters that no lease slot shows.
    private_users: AtomicU32,
}

impl Entry {
    pub(super) fn counter(&'static self) -> SharedCounter {
        SharedCounter::new(&self.positions)
    }
}

/// A new layout takes the place of the one that has been out of use for longest.
pub(super) fn entry(shared: Shared, lock: &mut Lock, layout: Layout) -> Option<&'static Entry> {
    let mut owners: Vec<_> = shared.positions.iter().map(|entry| (*entry.owner.open(lock), entry)).collect();
    owners.sort_by_key(|(owner, _)| owner.map(|(_, used)| used));
    let used = owners.last()?.0.map_or(0, |(_, used)| used + 1);
    let is_free = |(owner, entry): &&(Option<(Layout, u64)>, &Entry)| {
        entry.private_users.load(SeqCst) == 0
            && owner.is_none_or(|(former, _)| !shared.leases.has_key(|key| key.ring.layout == former))
    };
    let own = owners.iter().find(|(owner, _)| owner.is_some_and(|(its, _)| its == layout));
    let free = || {
        let free = owners.iter().find(is_free)?;
        free.1.positions.iter().for_each(|position| position.store(0, SeqCst));
        Some(free)
    };
    let entry = own.or_else(free)?.1;
    *entry.owner.open(lock) = Some((layout, used));
    Some(entry)
}

/// A counter in one process's memory.
pub struct PrivateCounter {
    pub counter: SharedCounter,
    entry: &'static Entry,
}

impl PrivateCounter {
    pub fn new(layout: Layout) -> Result<Self> {
        let shared = shared()?;
        let hold =
            |lock: &mut Lock| entry(shared, lock, layout).inspect(|it| _ = it.private_users.fetch_add(1, SeqCst));
        let entry = memory::locked(hold).ok_or_else(|| {
            let hint = "Forget the namespaces of a layout that is retired.";
            Error::new(SqlState::NO_ROOM, "too many snowflake layouts are in use", hint)
        })?;
        Ok(Self { counter: entry.counter(), entry })
    }
}

impl Drop for PrivateCounter {
    fn drop(&mut self) {
        self.entry.private_users.fetch_sub(1, SeqCst);
    }
}
