//! The namespaces' slots that callers have asked a keeper to fill, so that no keeper needs to look at every slot.

use crate::pg::{Arena, memory};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};

/// One list for all databases, of places in the table. It changes only under the lock.
#[derive(Clone, Copy)]
pub(super) struct Asked {
    /// It has one element.
    len: &'static [AtomicUsize],
    places: &'static [AtomicU32],
    /// By place.
    is_listed: &'static [AtomicBool],
}

impl Asked {
    pub fn carve(arena: &mut Arena, slots: usize) -> Self {
        let (len, places) = (arena.take(1, |_| 0.into()), arena.take(slots, |_| 0.into()));
        Self { len, places, is_listed: arena.take(slots, |_| false.into()) }
    }

    pub fn add(self, place: usize) {
        memory::locked(|_| {
            if !self.is_listed[place].swap(true, Relaxed) {
                self.places[self.len[0].fetch_add(1, Relaxed)].store(place as u32, Relaxed);
            }
        });
    }

    /// Removes the places that `is_wanted` accepts, and returns them.
    pub fn take(self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        memory::locked(|_| {
            let listed = self.places[..self.len[0].load(Relaxed)].iter().map(|place| place.load(Relaxed) as usize);
            let (taken, left): (Vec<_>, Vec<_>) = listed.partition(|place| is_wanted(*place));
            taken.iter().for_each(|place| self.is_listed[*place].store(false, Relaxed));
            left.iter().zip(self.places).for_each(|(place, entry)| entry.store(*place as u32, Relaxed));
            self.len[0].store(left.len(), Relaxed);
            taken
        })
    }
}
