//! The keeper's part in a lease: it drives the core crate's `Holder`.

use crate::pg::time;
use crate::settings;
use crate::shmem::{LeaseKey, PinnedLease};
use id_gen_core::lease::holder::Situation;
use id_gen_core::lease::{LeaseReply, LeaseRequest};
use id_gen_core::{Error, Result, SqlState};
use std::sync::atomic::Ordering::SeqCst;

pub struct Step {
    pub slot: PinnedLease,
    pub request: LeaseRequest,
    ticket: Option<u64>,
}

/// The holder's situation at this instant.
pub fn situation<'a>(instance_id: &'a str, region_code: &'a str, wanted: bool, switch: bool) -> Situation<'a> {
    Situation {
        clock_ms: time::now_ms(),
        ttl_ms: settings::LEASE_TTL_MS.get().into(),
        policy: settings::clock_policy(),
        instance_id,
        region_code,
        wanted,
        switch,
        fresh_token: uuid::Builder::from_random_bytes(rand::random()).into_uuid(),
    }
}

/// What a reply that grants nothing means to a caller.
pub fn refusal(key: &LeaseKey, reply: LeaseReply) -> Option<Error> {
    match reply {
        LeaseReply::NoneFree => Some(Error::new(
            SqlState::NOT_IN_TIME,
            format!(
                "no worker ID is free in datacenter {} of layout \"{}\"",
                key.ring.datacenter_code, key.ring.layout
            ),
            "Retry when a lease has expired, or set a DISABLED row of id_gen.id_worker to EXPIRED.",
        )),
        LeaseReply::ClockBehind { by_ms } if by_ms > settings::MAX_CLOCK_WAIT_MS.get().into() => {
            Some(Error::clock_behind(by_ms))
        }
        LeaseReply::ClockBehind { by_ms } => Some(Error::transient(format!("the clock is {by_ms} ms behind"))),
        _ => None,
    }
}

impl Step {
    /// None if nothing is to be done, which also answers those who asked.
    pub fn if_due(slot: PinnedLease, instance_id: &str, region_code: &str) -> Option<Self> {
        let key = *slot.key();
        let ticket = slot.demand.pending();
        let mut now = situation(instance_id, region_code, ticket.is_some(), false);
        if slot.counter.last().is_some_and(|last| key.ring.layout.time_of(last) <= now.clock_ms) {
            slot.is_step_counted.store(false, SeqCst);
        }
        let wants_switch = slot.switch_from.load(SeqCst) == slot.counter.generation() + 1;
        let request = slot.holder.with(|holder| {
            // A switch that finds no free worker ID must not keep the lease that is held from being renewed.
            now.switch = wants_switch && holder.lease().is_none();
            holder.next_request(&key.ring, &slot.counter, &now).or_else(|| {
                now.switch = true;
                wants_switch.then(|| holder.next_request(&key.ring, &slot.counter, &now))?
            })
        });
        if request.is_none() {
            slot.demand.conclude(ticket, None);
        }
        Some(Self { slot, request: request?, ticket })
    }

    /// Seals the counter, and gives the rest of the window back.
    pub fn last(slot: PinnedLease) -> Option<Self> {
        let key = *slot.key();
        let now = situation("", "", false, false);
        let request = slot.holder.with(|holder| {
            holder.stop(&key.ring, &slot.counter);
            holder.next_request(&key.ring, &slot.counter, &now)
        });
        Some(Self { slot, request: request?, ticket: None })
    }

    /// The reply must be durable. Returns the worker ID if its lease was lost.
    pub fn apply(&self, reply: LeaseReply) -> Result<Option<i32>> {
        let (Self { slot, request, .. }, key) = (self, self.slot.key());
        let clock_ms = time::now_ms();
        let lost = slot.holder.with(|holder| holder.apply(&key.ring, &slot.counter, request, reply, clock_ms));
        if lost.is_some() {
            slot.lost_at_ms.store(time::steady_ms(), SeqCst);
        }
        refusal(key, reply).map_or(Ok(lost), Err)
    }

    pub fn conclude(&self, failure: Option<&Error>) {
        if failure.is_some() {
            // A caller that still waits asks again.
            self.slot.switch_from.store(0, SeqCst);
        }
        // A caller waits for what follows a release.
        if !matches!(self.request, LeaseRequest::Release(_)) {
            self.slot.demand.conclude(self.ticket, failure);
        }
    }
}
