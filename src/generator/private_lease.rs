//! A worker lease for the transaction that creates the extension.

use crate::keeper::leases;
use crate::pg::time;
use crate::settings;
use crate::shmem::slots::LeaseKey;
use crate::store::workers;
use id_gen_core::Result;
use id_gen_core::lease::authority::{self, Worker};
use id_gen_core::lease::holder::Holder;
use id_gen_core::lease::{Reply, Request};
use id_gen_core::snowflake::Counter;
use std::cell::RefCell;

/// It is granted from a copy of the ring's rows, which no other transaction can see or change.
pub struct PrivateLease {
    pub key: LeaseKey,
    pub counter: Counter,
    holder: RefCell<Holder>,
    rows: RefCell<Vec<Worker>>,
    /// Each lease as it ended.
    released: RefCell<Vec<Worker>>,
}

impl PrivateLease {
    pub fn new(key: LeaseKey) -> Result<Self> {
        workers::outlast_lost_renewals(&key.ring, settings::LEASE_TTL_MS.get().into())?;
        let rows = RefCell::new(workers::load(&key.ring)?);
        Ok(Self { key, counter: Counter::default(), holder: RefCell::default(), rows, released: RefCell::default() })
    }

    pub fn obtain(&self, switch: bool) -> Result<()> {
        self.step(true, switch)
    }

    fn step(&self, wanted: bool, switch: bool) -> Result<()> {
        let (ring, instance_id, region_code) = (&self.key.ring, settings::instance_id(), settings::REGION_CODE.get());
        let now = leases::situation(&instance_id, &region_code, wanted, switch);
        let (mut holder, mut rows) = (self.holder.borrow_mut(), self.rows.borrow_mut());
        let Some(request) = holder.next_request(ring, &self.counter, &now) else { return Ok(()) };
        let row = |worker_id| rows.iter().find(|row| row.worker_id == worker_id);
        let changed = match &request {
            Request::Acquire(request) => authority::acquire(ring, &rows, request, now.clock_ms),
            Request::Renew(request) => {
                row(request.worker_id).and_then(|row| authority::renew(row, request, now.clock_ms)).ok_or(Reply::Lost)
            }
            Request::Release(request) => {
                row(request.worker_id).and_then(|row| authority::release(row, request)).ok_or(Reply::Lost)
            }
        };
        let reply = changed.as_ref().map_or_else(|refusal| *refusal, Worker::grant);
        if let Ok(worker) = changed {
            if worker.token.is_empty() {
                self.released.borrow_mut().push(worker.clone());
            }
            rows.retain(|row| row.worker_id != worker.worker_id);
            rows.push(worker);
        }
        holder.apply(ring, &self.counter, &request, reply, time::now_ms());
        leases::refusal(&self.key, reply).map_or(Ok(()), Err)
    }

    /// Ends the lease, and stores what it has spent.
    pub fn write(&self) -> Result<()> {
        // First the release that a switch may have left waiting, then the last one.
        self.step(false, false)?;
        self.holder.borrow_mut().stop(&self.key.ring, &self.counter);
        self.step(false, false)?;
        self.released.borrow().iter().try_for_each(|worker| workers::store(&self.key.ring, worker))
    }
}
