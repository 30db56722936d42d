//! The holder's side of a lease: when to ask, and what each reply does to the counter.

use super::{Acquire, ClockPolicy, LeaseReply, LeaseRequest, Release, Renew, Ring};
use crate::atomic::AtomicI64;
use crate::snowflake::Counter;
use std::ops::Deref;
use uuid::Uuid;

/// While IDs flow, the authority hears the last one's time this often. After a crash, that is all
/// that can show a clock to be behind.
const REPORT_EVERY_MS: u64 = 500;

/// What the holder is told each time it is asked for its next request.
pub struct Situation<'a> {
    pub clock_ms: i64,
    pub ttl_ms: i64,
    pub policy: ClockPolicy,
    pub instance_id: &'a str,
    pub region_code: &'a str,
    /// A caller needs a lease.
    pub wanted: bool,
    /// A caller needs another worker ID.
    pub switch: bool,
    pub fresh_token: Uuid,
}

#[derive(Clone, Copy, Debug)]
pub struct Lease {
    pub worker_id: i32,
    from_ms: i64,
    pub until_ms: i64,
    token: Uuid,
    renewed_at_ms: i64,
    reported_ms: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Holder {
    lease: Option<Lease>,
    /// The token of an acquisition that has had no answer yet.
    attempt: Option<Uuid>,
    to_release: Option<Release>,
    last_used_ms: i64,
    /// A lease was lost, and its successor is due without a caller asking.
    replacing: bool,
}

impl Holder {
    pub fn lease(&self) -> Option<Lease> {
        self.lease
    }

    pub fn next_request(
        &mut self,
        ring: &Ring,
        counter: &Counter<impl Deref<Target = [AtomicI64]>>,
        now: &Situation,
    ) -> Option<LeaseRequest> {
        // Sent once: a window that is not given back merely stays spent.
        if let Some(release) = self.to_release.take() {
            return Some(LeaseRequest::Release(release));
        }
        let last_used_ms = counter.last().map_or(self.last_used_ms, |last| ring.layout.time_of(last));
        if now.switch || self.lease.is_none() && (now.wanted || self.replacing) {
            return Some(LeaseRequest::Acquire(Acquire {
                token: *self.attempt.get_or_insert(now.fresh_token),
                instance_id: now.instance_id.into(),
                region_code: now.region_code.into(),
                clock_ms: now.clock_ms,
                ttl_ms: now.ttl_ms,
                policy: now.policy,
                last_used_ms,
                switch: now.switch,
                spent: Vec::new(),
            }));
        }
        let lease = self.lease?;
        let next_tick_ms = ring.layout.next_tick_after(last_used_ms);
        let clock_ms = if now.policy == ClockPolicy::Monotonic { now.clock_ms.max(next_tick_ms) } else { now.clock_ms };
        // A distance, since the clock may have moved either way.
        let since_renewal_ms = now.clock_ms.abs_diff(lease.renewed_at_ms);
        let is_due = lease.until_ms - clock_ms < now.ttl_ms * 2 / 3
            || since_renewal_ms >= now.ttl_ms as u64 / 3
            || since_renewal_ms >= REPORT_EVERY_MS && last_used_ms > lease.reported_ms;
        let Lease { worker_id, token, .. } = lease;
        is_due.then_some(LeaseRequest::Renew(Renew { worker_id, token, clock_ms, ttl_ms: now.ttl_ms, last_used_ms }))
    }

    /// Applies a durable reply, however late it is. Returns the worker ID if its lease was lost.
    pub fn apply(
        &mut self,
        ring: &Ring,
        counter: &Counter<impl Deref<Target = [AtomicI64]>>,
        request: &LeaseRequest,
        reply: LeaseReply,
        clock_ms: i64,
    ) -> Option<i32> {
        let holds = |token| self.lease.is_some_and(|lease| lease.token == token);
        match (request, reply) {
            (LeaseRequest::Acquire(request), LeaseReply::Granted { worker_id, from_ms, until_ms })
                if self.attempt == Some(request.token) =>
            {
                self.stop(ring, counter);
                // Keeps IDs ascending across the change, unless that would mean waiting for the clock.
                let after_last_ms = if self.last_used_ms <= clock_ms { self.last_used_ms + 1 } else { 0 };
                counter.open(&ring.layout, ring.datacenter_code, worker_id, from_ms.max(after_last_ms)..until_ms);
                let token = request.token;
                self.lease =
                    Some(Lease { worker_id, from_ms, until_ms, token, renewed_at_ms: clock_ms, reported_ms: from_ms });
                (self.attempt, self.replacing) = (None, false);
            }
            // An acquisition that was sent twice can leave the token on a later window than ours.
            (LeaseRequest::Renew(request), LeaseReply::Granted { from_ms, until_ms, .. })
                if holds(request.token) && self.lease.is_some_and(|lease| lease.from_ms == from_ms) =>
            {
                counter.extend(until_ms);
                self.lease = self.lease.map(|lease| Lease {
                    until_ms: lease.until_ms.max(until_ms),
                    renewed_at_ms: clock_ms,
                    reported_ms: request.last_used_ms,
                    ..lease
                });
            }
            (LeaseRequest::Renew(request), LeaseReply::Lost | LeaseReply::Granted { .. }) if holds(request.token) => {
                self.stop(ring, counter);
                self.replacing = true;
                return Some(request.worker_id);
            }
            _ => {}
        }
        None
    }

    /// Seals the counter. The next request gives the rest of the window back.
    pub fn stop(&mut self, ring: &Ring, counter: &Counter<impl Deref<Target = [AtomicI64]>>) {
        if let Some(last) = counter.seal() {
            self.last_used_ms = ring.layout.time_of(last);
        }
        if let Some(Lease { worker_id, token, .. }) = self.lease.take() {
            self.to_release = Some(Release { worker_id, token, last_used_ms: self.last_used_ms });
        }
        self.replacing = false;
    }
}
