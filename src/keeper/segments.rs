//! The keeper's part in a segment: what to reserve, and where the grant goes.

use crate::pg::time;
use crate::shmem::slots::Want;
use crate::shmem::{Count, PinnedNamespace};
use crate::store::Tables;
use id_gen_core::authority::give_back::{self, Tail};
use id_gen_core::authority::member::Need;
use id_gen_core::sizing::adapted_size;
use id_gen_core::{Error, Result};
use std::cell::Cell;

/// A buffer's need of its next segment.
pub struct Refill {
    pub slot: PinnedNamespace,
    want: Want,
    ticket: u64,
    size_wanted: i64,
    /// Holds only if the reservation commits.
    tail: Cell<Option<Tail>>,
}

impl Refill {
    /// None if no caller waits, or a queued segment will serve those who do.
    pub fn if_wanted(slot: PinnedNamespace) -> Option<Self> {
        let ticket = slot.demand.pending()?;
        let reservations = slot.reservations.with(|reservations| *reservations);
        if slot.buffer.has_next() && slot.view.high_water(&slot.buffer, reservations.want.period).is_some() {
            slot.demand.conclude(Some(ticket), None);
            return None;
        }
        let issued = slot.stats.issued.get().saturating_sub(reservations.issued_before) as i64;
        let size_wanted = adapted_size(issued, time::steady_ms() - reservations.last_at_ms);
        Some(Self { slot, want: reservations.want, ticket, size_wanted, tail: Cell::new(None) })
    }

    pub fn need(&self) -> Need {
        let Want { period, step, cap, batch } = self.want;
        let buffered = self.slot.view.high_water(&self.slot.buffer, period);
        Need { period, buffered, step, batch, size_wanted: self.size_wanted, cap }
    }

    /// In the transaction that has reserved `range` from this database's own mark.
    pub fn note_tail(&self, range: (i64, i64)) -> Result<()> {
        let earlier = self.slot.reservations.with(|reservations| reservations.tail);
        self.tail.set(give_back::tail_after(&mut Tables, &self.registration()?, self.want.period, range, earlier)?);
        Ok(())
    }

    /// The range must be durable.
    pub fn grant(&self, range: Option<(i64, i64)>) {
        let Self { slot, want, .. } = self;
        let issued = slot.stats.issued.get();
        slot.reservations.with(|reservations| match range {
            None => reservations.used_up = Some((want.period, want.cap)),
            Some(_) => {
                (reservations.issued_before, reservations.last_at_ms) = (issued, time::steady_ms());
                reservations.want.batch = 0;
                reservations.tail = self.tail.get();
            }
        });
        // A range answers those who have asked meanwhile, too; but not a prefetch from within it.
        let answered = if range.is_some() { slot.demand.pending() } else { Some(self.ticket) };
        if let Some((first, last)) = range {
            slot.stats.add(Count::SegmentsReserved, 1);
            slot.view.offer(&slot.buffer, want.period, first, last);
        }
        slot.demand.conclude(answered, None);
    }

    pub fn fail(&self, error: &Error) {
        self.slot.stats.add(Count::PrefetchFailures, 1);
        self.slot.demand.conclude(Some(self.ticket), Some(error));
    }
}
