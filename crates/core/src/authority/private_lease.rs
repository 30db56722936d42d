//! Leases for the transaction that creates the extension, whose tables no keeper can see.
//!
//! They are served from a copy of the ring's rows, which a rollback to a savepoint does not undo, and stored just
//! before the commit. No other transaction can see the rows meanwhile.

use super::leases::{self, Expiry};
use super::storage::{Environment, WorkerStorage};
use super::worker::{Status, Worker};
use crate::Result;
use crate::lease::{LeaseReply, LeaseRequest, Ring};
use std::collections::BTreeMap;

pub struct PrivateRing {
    ring: Ring,
    stamp: String,
    now_ms: i64,
    rows: BTreeMap<i32, Worker>,
    /// Each lease as it ended.
    released: Vec<Worker>,
    first_client_worker: i64,
}

impl PrivateRing {
    pub fn load(storage: &mut impl WorkerStorage, ring: Ring, ttl_ms: i64) -> Result<Self> {
        let rows = leases::outlast_lost_renewals(storage, &ring, ttl_ms)?;
        let rows = rows.into_iter().map(|row| (row.worker_id, row)).collect();
        Ok(Self {
            ring,
            first_client_worker: storage.first_client_worker(&ring)?,
            stamp: storage.stamp()?,
            now_ms: storage.now_ms(),
            rows,
            released: Vec::new(),
        })
    }

    pub fn serve(&mut self, request: &LeaseRequest, now_ms: i64) -> Result<LeaseReply> {
        self.now_ms = now_ms;
        let ring = self.ring;
        leases::serve(self, &ring, request)
    }

    /// Stores what the leases have spent. Each must have been released.
    pub fn store(&self, storage: &mut impl WorkerStorage) -> Result<()> {
        self.released.iter().try_for_each(|row| storage.store_worker(&self.ring, row))
    }
}

impl Environment for PrivateRing {
    fn now_ms(&self) -> i64 {
        self.now_ms
    }

    fn stamp(&self) -> Result<String> {
        Ok(self.stamp.clone())
    }
}

impl WorkerStorage for PrivateRing {
    fn first_client_worker(&mut self, _: &Ring) -> Result<i64> {
        Ok(self.first_client_worker)
    }

    fn read_workers(&mut self, _: &Ring) -> Result<Vec<Worker>> {
        Ok(self.rows.values().cloned().collect())
    }

    fn lock_worker(&mut self, _: &Ring, worker_id: i32) -> Result<Option<Worker>> {
        Ok(self.rows.get(&worker_id).cloned())
    }

    fn try_lock_worker(&mut self, ring: &Ring, worker_id: i32) -> Result<Option<Worker>> {
        self.lock_worker(ring, worker_id)
    }

    fn lock_new_worker(&mut self, _: &Ring, worker_id: i32) -> Result<bool> {
        Ok(!self.rows.contains_key(&worker_id))
    }

    fn store_worker(&mut self, _: &Ring, worker: &Worker) -> Result<()> {
        if worker.token.is_empty() {
            self.released.push(worker.clone());
        }
        self.rows.insert(worker.worker_id, worker.clone());
        Ok(())
    }

    fn extend_lease(&mut self, _: &Ring, worker_id: i32, until_ms: i64) -> Result<()> {
        if let Some(row) = self.rows.get_mut(&worker_id) {
            (row.until_ms, row.stamp) = (row.until_ms.max(until_ms), self.stamp.clone());
        }
        Ok(())
    }

    fn expire_leases(&mut self, _: &Ring, expiry: &Expiry) -> Result<()> {
        self.rows.values_mut().filter(|row| expiry.covers(row)).for_each(|row| row.status = Status::Expired);
        Ok(())
    }
}
