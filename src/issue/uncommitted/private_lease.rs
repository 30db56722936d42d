//! A worker lease for the transaction that creates the extension.

use crate::keeper::leases;
use crate::pg::time;
use crate::settings;
use crate::shmem::LeaseKey;
use crate::shmem::positions::PrivateCounter;
use crate::shmem::slots::SharedCounter;
use crate::store::Tables;
use id_gen_core::Result;
use id_gen_core::authority::private_lease::PrivateRing;
use id_gen_core::lease::holder::Holder;
use std::cell::RefCell;

/// The transaction is its own keeper and its own authority.
pub struct PrivateLease {
    pub key: LeaseKey,
    private: PrivateCounter,
    holder: RefCell<Holder>,
    authority: RefCell<PrivateRing>,
}

impl PrivateLease {
    pub fn new(key: LeaseKey) -> Result<Self> {
        let authority = PrivateRing::load(&mut Tables, key.ring, settings::LEASE_TTL_MS.get().into())?.into();
        Ok(Self { key, private: PrivateCounter::new(key.ring.layout)?, holder: RefCell::default(), authority })
    }

    pub fn counter(&self) -> &SharedCounter {
        &self.private.counter
    }

    pub fn obtain(&self, switch: bool) -> Result<()> {
        self.step(true, switch)
    }

    fn step(&self, wanted: bool, switch: bool) -> Result<()> {
        let (ring, instance_id, region_code) = (&self.key.ring, settings::instance_id(), settings::REGION_CODE.get());
        let now = leases::situation(&instance_id, &region_code, wanted, switch);
        let mut holder = self.holder.borrow_mut();
        let Some(request) = holder.next_request(ring, self.counter(), &now) else { return Ok(()) };
        let reply = self.authority.borrow_mut().serve(&request, now.clock_ms)?;
        holder.apply(ring, self.counter(), &request, reply, time::now_ms());
        leases::refusal(&self.key, reply).map_or(Ok(()), Err)
    }

    /// Ends the lease, and stores what it has spent.
    pub fn write(&self) -> Result<()> {
        // First the release that a switch may have left waiting, then the last one.
        self.step(false, false)?;
        self.holder.borrow_mut().stop(&self.key.ring, self.counter());
        self.step(false, false)?;
        self.authority.borrow().store(&mut Tables)
    }
}
