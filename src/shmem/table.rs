//! A hash table of slots, each owned by a database. Slots never move, and lookups take no lock.

use super::pin::{Handle, Pinned};
use crate::pg::{Arena, Lock, Oid};
use id_gen_core::occupancy::Occupancy;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// Any other tag is the owner's OID, then 32 bits of the key's hash.
const NEVER_USED: u64 = 0;
const FREED: u64 = 1;

/// The part of a slot that may be used without a pin. It is kept in an array of its own, where thousands take few pages.
pub(super) trait Hot: 'static {
    fn occupancy(&self) -> &Occupancy;
    /// Readies it for the next occupant.
    fn reset(&self) {}
}

impl Hot for Occupancy {
    fn occupancy(&self) -> &Occupancy {
        self
    }
}

pub(super) struct SlotTable<Key, Slot, Part: Hot = Occupancy> {
    /// Apart from the entries, so that a probe or a scan stays within a few cache lines.
    tags: &'static [AtomicU64],
    /// Written only while closed and unpinned.
    entries: *mut (Key, Slot),
    hot_parts: &'static [Part],
}

impl<Key, Slot, Part: Hot> Clone for SlotTable<Key, Slot, Part> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Key, Slot, Part: Hot> Copy for SlotTable<Key, Slot, Part> {}

impl<Key: Eq + Hash + 'static, Slot: 'static, Part: Hot> SlotTable<Key, Slot, Part> {
    pub fn carve(arena: &mut Arena, capacity: usize, hot_part: impl FnMut(usize) -> Part) -> Self {
        let entries = arena.take_uninitialized::<(Key, Slot)>(capacity).as_mut_ptr().cast();
        let hot_parts = arena.take(capacity, hot_part);
        Self { tags: arena.take(capacity, |_| AtomicU64::new(NEVER_USED)), entries, hot_parts }
    }

    pub fn capacity(self) -> usize {
        self.tags.len()
    }

    pub fn find(self, owner: Oid, key: &Key) -> Option<Pinned<Key, Slot>> {
        let (wanted, probes) = self.probes(owner, key);
        let candidates = probes.take_while(|(_, tag)| *tag != NEVER_USED).filter(|(_, tag)| *tag == wanted);
        candidates.filter_map(|(at, _)| self.pin(at, owner)).find(|slot| slot.key() == key)
    }

    /// None if every slot is in use, or is still pinned for its last occupant.
    pub fn find_or_insert(
        self,
        _lock: &mut Lock,
        owner: Oid,
        key: Key,
        new: impl Fn(&'static Part) -> Slot,
    ) -> Option<Pinned<Key, Slot>>
    where
        Key: Copy,
    {
        self.find(owner, &key).or_else(|| {
            let (tag, probes) = self.probes(owner, &key);
            let at = probes.filter(|(_, tag)| *tag <= FREED).map(|(at, _)| at).find(|&at| {
                let hot = &self.hot_parts[at];
                hot.occupancy().open(|| {
                    hot.reset();
                    // SAFETY: in bounds. Nobody has it pinned or can pin it, and the lock keeps other writers out.
                    unsafe { self.entries.add(at).write((key, new(hot))) };
                    self.tags[at].store(tag, SeqCst);
                })
            })?;
            self.pin(at, owner)
        })
    }

    pub fn owned_by(self, owner: Oid) -> impl Iterator<Item = Pinned<Key, Slot>> {
        self.places_of(owner).filter_map(move |at| self.pin(at, owner))
    }

    /// Where the slot with that hot part stands.
    pub fn place_of(self, hot: &Part) -> usize {
        (std::ptr::from_ref(hot).addr() - self.hot_parts.as_ptr().addr()) / size_of::<Part>()
    }

    /// Invalid for a slot that is not in use.
    pub fn owner_at(self, place: usize) -> Oid {
        owner_of(&self.tags[place])
    }

    /// The owner of each slot in use.
    pub fn owners(self) -> impl Iterator<Item = Oid> {
        self.tags.iter().map(owner_of).filter(|owner| *owner != Oid::INVALID)
    }

    /// Whether a slot of any owner has such a key.
    pub fn has_key(self, is_wanted: impl Fn(&Key) -> bool) -> bool {
        (0..self.capacity()).filter_map(|at| self.pin(at, self.owner_at(at))).any(|slot| is_wanted(slot.key()))
    }

    pub fn is_full(self) -> bool {
        self.owners().count() == self.capacity()
    }

    /// Each slot is reused once its last pin has gone.
    pub fn free(self, _lock: &mut Lock, owner: Oid, is_stale: impl Fn(&Key) -> bool) {
        for at in self.places_of(owner).filter(|at| self.pin(*at, owner).is_some_and(|slot| is_stale(slot.key()))) {
            self.hot_parts[at].occupancy().close();
            self.tags[at].store(FREED, SeqCst);
        }
    }

    fn places_of(self, owner: Oid) -> impl Iterator<Item = usize> {
        (0..self.capacity()).filter(move |at| owner_of(&self.tags[*at]) == owner)
    }

    /// The key's tag, and the places where it may stand, with their tags.
    fn probes(self, owner: Oid, key: &Key) -> (u64, impl Iterator<Item = (usize, u64)> + use<Key, Slot, Part>) {
        let hash = foldhash::quality::FixedState::default().hash_one((owner.to_u32(), key));
        let start = (hash >> 32) as usize % self.capacity();
        let places = (start..self.capacity()).chain(0..start);
        (u64::from(owner.to_u32()) << 32 | hash & 0xffff_ffff, places.map(move |at| (at, self.tags[at].load(SeqCst))))
    }

    pub fn pin(self, at: usize, owner: Oid) -> Option<Pinned<Key, Slot>> {
        // SAFETY: in bounds, and `find_or_insert` writes the entry only within `Occupancy::open`.
        let slot = unsafe { Handle::pin_occupant(self.hot_parts[at].occupancy(), self.entries.add(at)) }?;
        // Only now, as it may have changed hands before the pin.
        (owner_of(&self.tags[at]) == owner).then_some(slot)
    }
}

fn owner_of(tag: &AtomicU64) -> Oid {
    Oid::from((tag.load(SeqCst) >> 32) as u32)
}
