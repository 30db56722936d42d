//! The keeper's part in a segment: what to claim, and where the grant goes.

use crate::pg::time;
use crate::registry::Registration;
use crate::shmem::slots::{PinnedNamespace, Want};
use crate::shmem::stats::Count;
use crate::store::marks;
use id_gen_core::sizing::{Order, adapted_size};
use id_gen_core::{Error, Result};

pub struct Claim {
    pub slot: PinnedNamespace,
    pub want: Want,
    ticket: u64,
    size_wanted: i64,
}

impl Claim {
    /// None if no caller waits, or a queued segment will serve those who do.
    pub fn if_wanted(slot: PinnedNamespace) -> Option<Self> {
        let ticket = slot.demand.pending()?;
        let claims = slot.claims.with(|claims| *claims);
        if slot.buffer.has_next() && slot.view.high_water(&slot.buffer, claims.want.period).is_some() {
            slot.demand.conclude(Some(ticket), None);
            return None;
        }
        let issued = slot.issued.get().saturating_sub(claims.issued_before) as i64;
        let size_wanted = adapted_size(issued, time::steady_ms() - claims.last_at_ms);
        Some(Self { slot, want: claims.want, ticket, size_wanted })
    }

    pub fn order(&self, registration: &Registration) -> Result<Order> {
        let Want { period, step, cap, batch } = self.want;
        let buffered = self.slot.view.high_water(&self.slot.buffer, period);
        let high_water = buffered.max(marks::read(registration, period)?).unwrap_or(registration.first_mark());
        // A batch that cannot fit will be refused, and must not use up what remains.
        let size_min = if batch <= cap.saturating_sub(high_water) { step.max(batch) } else { step };
        Ok(Order { high_water, size_min, size_wanted: self.size_wanted, cap })
    }

    /// The range must be durable.
    pub fn grant(&self, range: Option<(i64, i64)>) {
        let Self { slot, want, .. } = self;
        slot.claims.with(|claims| match range {
            None => claims.used_up = Some((want.period, want.cap)),
            Some(_) => {
                (claims.issued_before, claims.last_at_ms) = (slot.issued.get(), time::steady_ms());
                claims.want.batch = 0;
            }
        });
        // A range answers those who have asked meanwhile, too; but not a prefetch from within it.
        let answered = if range.is_some() { slot.demand.pending() } else { Some(self.ticket) };
        if let Some((first, last)) = range {
            slot.stats.add(Count::SegmentClaims, 1);
            slot.view.offer(&slot.buffer, want.period, first, last);
        }
        slot.demand.conclude(answered, None);
    }

    pub fn fail(&self, error: &Error) {
        self.slot.stats.add(Count::PrefetchFailures, 1);
        self.slot.demand.conclude(Some(self.ticket), Some(error));
    }
}
