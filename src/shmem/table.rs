//! A hash table of slots, each owned by a database. Slots never move, and lookups take no lock.

use crate::pg::Oid;
use crate::pg::memory::{Arena, Lock};
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// Any other tag is the owner's OID, then 32 bits of the key's hash.
const NEVER_USED: u64 = 0;
const FREED: u64 = 1;

struct Entry<Key, Slot> {
    slot: Slot,
    key: Key,
}

/// A slot's `Hot` part is kept in an array of its own, where thousands take few pages.
pub(super) struct Table<Key, Slot, Hot = ()> {
    /// Apart from the entries, so that a probe or a scan stays within a few cache lines.
    tags: &'static [AtomicU64],
    /// An entry is written before its tag.
    entries: *mut Entry<Key, Slot>,
    hot_parts: *mut Hot,
}

impl<Key, Slot, Hot> Clone for Table<Key, Slot, Hot> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Key, Slot, Hot> Copy for Table<Key, Slot, Hot> {}

impl<Key: Eq + Hash + 'static, Slot: 'static, Hot: Default + 'static> Table<Key, Slot, Hot> {
    pub fn carve(arena: &mut Arena, capacity: usize) -> Self {
        let entries = arena.take_uninitialized::<Entry<Key, Slot>>(capacity).as_mut_ptr().cast();
        let hot_parts = arena.take_uninitialized::<Hot>(capacity).as_mut_ptr().cast();
        Self { tags: arena.take(capacity, || AtomicU64::new(NEVER_USED)), entries, hot_parts }
    }

    pub fn capacity(self) -> usize {
        self.tags.len()
    }

    pub fn find(self, owner: Oid, key: &Key) -> Option<&'static Slot> {
        let (wanted, probes) = self.probes(owner, key);
        let candidates = probes.take_while(|(_, tag)| *tag != NEVER_USED).filter(|(_, tag)| *tag == wanted);
        candidates.map(|(at, _)| self.entry(at)).find(|entry| entry.key == *key).map(|entry| &entry.slot)
    }

    /// None if the table is full.
    pub fn find_or_insert(
        self,
        _lock: &mut Lock,
        owner: Oid,
        key: Key,
        new: impl FnOnce(&'static Hot) -> Slot,
    ) -> Option<&'static Slot> {
        self.find(owner, &key).or_else(|| {
            let (tag, mut probes) = self.probes(owner, &key);
            let (at, _) = probes.find(|(_, tag)| *tag <= FREED)?;
            // SAFETY: in bounds. Nobody refers to an entry without an owner, and the lock keeps other writers out.
            unsafe {
                let hot = self.hot_parts.add(at);
                hot.write(Hot::default());
                self.entries.add(at).write(Entry { slot: new(&*hot), key });
            }
            self.tags[at].store(tag, SeqCst);
            Some(&self.entry(at).slot)
        })
    }

    pub fn owned_by(self, owner: Oid) -> impl Iterator<Item = (&'static Key, &'static Slot)> {
        self.places_of(owner).map(move |at| (&self.entry(at).key, &self.entry(at).slot))
    }

    /// The owner of each slot in use.
    pub fn owners(self) -> impl Iterator<Item = Oid> {
        self.tags.iter().map(owner_of).filter(|owner| *owner != Oid::INVALID)
    }

    /// No process may be attached to `owner`.
    pub fn free_all(self, _lock: &mut Lock, owner: Oid) {
        self.places_of(owner).for_each(|at| self.tags[at].store(FREED, SeqCst));
    }

    fn places_of(self, owner: Oid) -> impl Iterator<Item = usize> {
        (0..self.capacity()).filter(move |at| owner_of(&self.tags[*at]) == owner)
    }

    /// The key's tag, and the places where it may stand, with their tags.
    fn probes(self, owner: Oid, key: &Key) -> (u64, impl Iterator<Item = (usize, u64)> + use<Key, Slot, Hot>) {
        let hash = foldhash::quality::FixedState::default().hash_one((owner.to_u32(), key));
        let start = (hash >> 32) as usize % self.capacity();
        let places = (start..self.capacity()).chain(0..start);
        (u64::from(owner.to_u32()) << 32 | hash & 0xffff_ffff, places.map(move |at| (at, self.tags[at].load(SeqCst))))
    }

    fn entry(self, at: usize) -> &'static Entry<Key, Slot> {
        // SAFETY: callers pass a place whose tag has an owner, so the entry is written. It stays so for as
        // long as this process is attached to that owner, or holds the lock.
        unsafe { &*self.entries.add(at) }
    }
}

fn owner_of(tag: &AtomicU64) -> Oid {
    Oid::from((tag.load(SeqCst) >> 32) as u32)
}
