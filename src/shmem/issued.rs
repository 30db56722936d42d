//! How many IDs a namespace has issued. Each process keeps a count of its own, so that counting moves no cache line.
//!
//! A slot has a list of those counts, which only changes under the lock. What no process counts goes to a shared count.

use super::slots::{NamespaceHandle, PinnedNamespace};
use crate::pg::{Arena, Local, Lock, memory, process};
use std::cell::{Cell, OnceCell, RefCell};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// A session that uses more namespaces counts the rest in their shared counts.
const COUNTS_A_PROCESS: usize = 64;
const END: u32 = u32::MAX;

/// Only its process writes it.
#[derive(Default)]
pub struct ProcessCount {
    count: AtomicU64,
    /// The number of the next count in its slot's list.
    next: AtomicU32,
}

#[repr(align(64))]
struct Block {
    counts: [ProcessCount; COUNTS_A_PROCESS],
    is_taken: AtomicBool,
}

static BLOCKS: Local<Cell<&'static [Block]>> = Local::new(Cell::new(&[]));
static OWN_BLOCK: Local<OnceCell<Option<usize>>> = Local::new(OnceCell::new());
/// The slot of each count of that block that is in use.
static SLOTS: Local<RefCell<Vec<NamespaceHandle>>> = Local::new(RefCell::new(Vec::new()));

pub(super) fn carve(arena: &mut Arena) {
    let block = |_| Block { counts: std::array::from_fn(|_| ProcessCount::default()), is_taken: false.into() };
    BLOCKS.set(arena.take(process::max_connections(), block));
}

fn numbered(number: u32) -> Option<&'static ProcessCount> {
    let number = number as usize;
    BLOCKS.get().get(number / COUNTS_A_PROCESS).map(|block| &block.counts[number % COUNTS_A_PROCESS])
}

impl ProcessCount {
    #[inline(always)]
    pub fn add_one(&self) {
        self.count.store(self.count.load(Relaxed) + 1, Relaxed);
    }
}

/// It is never reset, as the rate depends on it.
pub struct Issued {
    shared: &'static AtomicU64,
    first: AtomicU32,
}

impl Issued {
    pub(super) fn new(shared: &'static AtomicU64) -> Self {
        Self { shared, first: END.into() }
    }

    pub fn add(&self, count: u64) {
        self.shared.fetch_add(count, Relaxed);
    }

    /// It takes the lock if any process has a count.
    pub fn get(&self) -> u64 {
        let is_shared_only = self.first.load(Acquire) == END;
        let sum = |_: &mut Lock| {
            let counts = self.links().filter_map(|link| numbered(link.load(Relaxed)));
            self.shared.load(Relaxed) + counts.map(|each| each.count.load(Relaxed)).sum::<u64>()
        };
        if is_shared_only { self.shared.load(Relaxed) } else { memory::locked(sum) }
    }

    /// Each place that holds the number of a count, or `END`.
    fn links(&self) -> impl Iterator<Item = &AtomicU32> {
        std::iter::successors(Some(&self.first), |link| Some(&numbered(link.load(Relaxed))?.next))
    }
}

/// Gives this process a count for the slot, until `release_all`. None if it has no more.
pub fn count_for(slot: &PinnedNamespace) -> Option<&'static ProcessCount> {
    let block = (*OWN_BLOCK.get_or_init(take_block))?;
    let at = Some(SLOTS.borrow().len()).filter(|at| *at < COUNTS_A_PROCESS)?;
    let number = (block * COUNTS_A_PROCESS + at) as u32;
    let own = numbered(number)?;
    SLOTS.borrow_mut().push(slot.handle());
    own.count.store(0, Relaxed);
    memory::locked(|_| own.next.store(slot.stats.issued.first.swap(number, Relaxed), Relaxed));
    Some(own)
}

/// Moves this process's counts to the shared ones. A freed slot takes its list with it.
pub fn release_all() {
    let Some(Some(block)) = OWN_BLOCK.get() else { return };
    for (number, handle) in ((block * COUNTS_A_PROCESS) as u32..).zip(SLOTS.take()) {
        let Some((slot, own)) = handle.pin().zip(numbered(number)) else { continue };
        let issued = &slot.stats.issued;
        memory::locked(|_| {
            issued.add(own.count.load(Relaxed));
            if let Some(link) = issued.links().find(|link| link.load(Relaxed) == number) {
                link.store(own.next.load(Relaxed), Release);
            }
        });
    }
}

fn take_block() -> Option<usize> {
    let block = BLOCKS.get().iter().position(|block| !block.is_taken.swap(true, Acquire))?;
    process::at_exit(|| {
        release_all();
        if let Some(Some(block)) = OWN_BLOCK.get() {
            BLOCKS.get()[*block].is_taken.store(false, Release);
        }
    });
    Some(block)
}
