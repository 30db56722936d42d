//! References to slots that may pass to another occupant.

use crate::pg::{Local, process};
use id_gen_core::occupancy::{Generation, Occupancy};
use std::cell::{OnceCell, RefCell};

/// A FATAL error runs no destructors, so these are released when the process exits.
static PINS: Local<RefCell<Vec<&'static Occupancy>>> = Local::new(RefCell::new(Vec::new()));

/// Remembers a slot without holding it.
pub struct Handle<Key, Slot> {
    occupancy: &'static Occupancy,
    pub generation: Generation,
    entry: *const (Key, Slot),
}

/// Keeps a slot from being reused.
pub struct Pinned<Key, Slot>(Handle<Key, Slot>);

impl<Key, Slot> Clone for Handle<Key, Slot> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Key, Slot> Copy for Handle<Key, Slot> {}

impl<Key, Slot> Handle<Key, Slot> {
    /// # Safety
    /// `entry` is written within each `open` of `occupancy`, and at no other time.
    pub(super) unsafe fn pin_occupant(
        occupancy: &'static Occupancy,
        entry: *const (Key, Slot),
    ) -> Option<Pinned<Key, Slot>> {
        let generation = occupancy.pin()?;
        PINS.borrow_mut().push(occupancy);
        Some(Pinned(Self { occupancy, generation, entry }))
    }

    /// None once the slot has been freed.
    pub fn pin(self) -> Option<Pinned<Key, Slot>> {
        // SAFETY: both come from an earlier call.
        unsafe { Self::pin_occupant(self.occupancy, self.entry) }.filter(|slot| slot.0.generation == self.generation)
    }

    pub fn is_freed(self) -> bool {
        !self.occupancy.is(self.generation)
    }
}

impl<Key, Slot> Pinned<Key, Slot> {
    #[inline]
    fn entry(&self) -> &(Key, Slot) {
        // SAFETY: it was written before the slot opened, and is not written again while it is pinned.
        unsafe { &*self.0.entry }
    }

    pub fn key(&self) -> &Key {
        &self.entry().0
    }

    pub fn handle(&self) -> Handle<Key, Slot> {
        self.0
    }

    /// Keeps it pinned until this process exits.
    pub(super) fn keep(self) -> &'static Slot
    where
        Key: 'static,
    {
        Box::leak(Box::new(self))
    }
}

impl<Key, Slot> std::ops::Deref for Pinned<Key, Slot> {
    type Target = Slot;

    #[inline]
    fn deref(&self) -> &Slot {
        &self.entry().1
    }
}

impl<Key, Slot> Drop for Pinned<Key, Slot> {
    fn drop(&mut self) {
        let mut pins = PINS.borrow_mut();
        if let Some(at) = pins.iter().rposition(|pinned| std::ptr::eq(*pinned, self.0.occupancy)) {
            pins.swap_remove(at).unpin();
        }
    }
}

/// Called before the first pin, so that it runs after the exit callbacks that use one.
pub(super) fn release_at_exit() {
    static IS_REGISTERED: Local<OnceCell<()>> = Local::new(OnceCell::new());
    IS_REGISTERED.get_or_init(|| process::at_exit(|| PINS.take().into_iter().for_each(Occupancy::unpin)));
}
