//! The slots that callers have asked a database's keeper to fill, so that it need not look at every slot.

use crate::pg::memory::Locked;
use arrayvec::ArrayVec;

/// With more at once, the keeper scans all slots, and has that much work for it.
const PLACES_MAX: usize = 64;

#[derive(Default)]
pub struct Asked(Locked<Places>);

#[derive(Default)]
struct Places {
    listed: ArrayVec<u32, PLACES_MAX>,
    has_overflowed: bool,
}

impl Asked {
    pub(super) fn add(&self, place: u32) {
        self.0.with(|places| {
            places.has_overflowed |= !places.listed.contains(&place) && places.listed.try_push(place).is_err();
        });
    }

    /// Empties the list. None if it is incomplete.
    pub(super) fn take(&self) -> Option<ArrayVec<u32, PLACES_MAX>> {
        let Places { listed, has_overflowed } = self.0.with(std::mem::take);
        (!has_overflowed).then_some(listed)
    }
}
