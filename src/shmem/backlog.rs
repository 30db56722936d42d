//! Log rows that nobody waits for. Between two visits of the keeper, a flood folds into counts.

use super::packed::Packed;
use crate::pg::{Lock, Locked, Oid, memory};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::SeqCst};

pub(super) const SLOTS: usize = 256;
/// One failure gets this many rows, for different callers or requests, before those fold too.
const ROWS_A_FAILURE: usize = 4;
/// Anyone can make up names without end.
const UNREGISTERED_ROWS_MAX: usize = 12;

/// Hashes of what a row shares with others: the failure, its caller too, and its request too.
#[derive(Clone, Copy, Default)]
pub struct Likeness {
    pub failure: u64,
    pub caller: u64,
    pub request: u64,
    pub is_registered: bool,
}

/// How many rows were folded into one, and what they do not all share.
#[derive(Clone, Copy, Default)]
pub struct Fold {
    pub count: i64,
    pub has_other_callers: bool,
    pub has_other_requests: bool,
}

#[derive(Default)]
pub(super) struct Slot {
    /// 0 while the slot is free.
    database: AtomicU32,
    row: Locked<Row>,
}

#[derive(Default)]
struct Row {
    likeness: Likeness,
    fold: Fold,
    contents: Packed<1536>,
}

/// One database's side of the slots.
pub struct Backlog<'a> {
    pub(super) slots: &'static [Slot],
    pub(super) database: Oid,
    pub(super) overflow: &'a AtomicI64,
}

impl Backlog<'_> {
    fn slots_of(&self, database: Oid) -> impl Iterator<Item = &'static Slot> + use<> {
        self.slots.iter().filter(move |slot| slot.database.load(SeqCst) == database.to_u32())
    }

    /// True if the keeper has not been told of such a row yet.
    pub fn add(&self, new: Likeness, row: &impl Serialize) -> bool {
        let contents = Packed::new(row);
        memory::locked(|lock| {
            let waiting: Vec<_> =
                self.slots_of(self.database).map(|slot| (slot, slot.row.open(lock).likeness)).collect();
            let unregistered = waiting.iter().filter(|(_, old)| !old.is_registered).count();
            // A database takes no more slots than it leaves to the others.
            let free = self.slots_of(Oid::INVALID).nth(waiting.len());
            let free = free.filter(|_| new.is_registered || unregistered < UNREGISTERED_ROWS_MAX).zip(contents);
            let alike = waiting.iter().filter(|(_, old)| old.failure == new.failure);
            let must_fold = free.is_none() || alike.clone().count() >= ROWS_A_FAILURE;
            let nearest = alike.max_by_key(|(_, old)| (old.request == new.request, old.caller == new.caller));
            match (nearest.filter(|(_, old)| must_fold || old.request == new.request), free) {
                (Some((slot, old)), _) => {
                    let fold = &mut slot.row.open(lock).fold;
                    fold.count += 1;
                    fold.has_other_callers |= old.caller != new.caller;
                    fold.has_other_requests |= old.request != new.request;
                    false
                }
                (None, Some((slot, contents))) => {
                    *slot.row.open(lock) = Row { likeness: new, fold: Fold { count: 1, ..Fold::default() }, contents };
                    slot.database.store(self.database.to_u32(), SeqCst);
                    true
                }
                (None, None) => self.overflow.fetch_add(1, SeqCst) == 0,
            }
        })
    }

    pub fn is_empty(&self) -> bool {
        self.overflow.load(SeqCst) == 0 && self.slots_of(self.database).next().is_none()
    }

    /// Each waiting row; and how many found no room.
    pub fn take<T: DeserializeOwned>(&self) -> (Vec<(T, Fold)>, i64) {
        let take_row = |slot: &Slot| {
            slot.row.with(|row| {
                slot.database.store(0, SeqCst);
                Some((row.contents.unpack()?, row.fold))
            })
        };
        (self.slots_of(self.database).filter_map(take_row).collect(), self.overflow.swap(0, SeqCst))
    }

    pub(super) fn discard(&self, _lock: &mut Lock) {
        self.slots_of(self.database).for_each(|slot| slot.database.store(0, SeqCst));
        self.overflow.store(0, SeqCst);
    }
}
