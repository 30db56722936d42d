//! `id_gen.switch_worker`.

use super::lease_source::LeaseSource;
use crate::pg::time;
use crate::registry::{self, Status};
use crate::shmem::LeaseKey;
use id_gen_core::Result;

/// Moves every layout that can issue here to another worker ID. False if there is none.
pub fn switch_workers() -> Result<bool> {
    let mut keys: Vec<LeaseKey> = Vec::new();
    for registration in registry::all()?.iter().filter(|registration| registration.status != Status::Disabled) {
        let can_issue = |LeaseKey { ring, .. }: &LeaseKey| {
            ring.layout.check_holds(ring.datacenter_code).is_ok() && time::now_ms() < ring.layout.end_ms()
        };
        keys.extend(registration.lease_key().filter(|key| can_issue(key) && !keys.contains(key)));
    }
    for key in &keys {
        let mut source = LeaseSource::new(*key, None)?;
        let generation = source.counter().generation();
        while source.counter().generation() == generation {
            source.obtain(Some(generation))?;
        }
        while source.counter().last().is_none() {
            source.obtain(None)?;
        }
    }
    Ok(!keys.is_empty())
}
