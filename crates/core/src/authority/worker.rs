//! What a lease request makes of the rows of `id_worker`. Each function returns the row to store.

use crate::lease::{Acquire, ClockPolicy, LeaseReply, Release, Renew, Ring};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::ops::Range;
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Active,
    Expired,
    Disabled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Worker {
    pub worker_id: i32,
    pub instance_id: String,
    pub region_code: String,
    /// Empty once the lease is given back.
    pub token: String,
    pub status: Status,
    pub from_ms: i64,
    /// Every ID time before this is spent.
    pub until_ms: i64,
    pub last_used_ms: i64,
    /// Orders a ring's leases by when they were granted, which no clock can be trusted to do.
    pub generation: i64,
    /// Empty until the row is stored.
    pub stamp: String,
}

impl Worker {
    /// A new lease, which follows those of `rows`.
    pub fn leased(request: &Acquire, worker_id: i32, window: Range<i64>, rows: &[Worker]) -> Self {
        Self {
            worker_id,
            instance_id: request.instance_id.clone(),
            region_code: request.region_code.clone(),
            token: request.token.to_string(),
            status: Status::Active,
            from_ms: window.start,
            until_ms: window.end,
            // An ID is about to be issued, and a crash may come before the first renewal says so.
            last_used_ms: window.start,
            generation: rows.iter().map(|row| row.generation).max().unwrap_or(0) + 1,
            stamp: String::new(),
        }
    }

    pub fn grant(&self) -> LeaseReply {
        LeaseReply::Granted { worker_id: self.worker_id, from_ms: self.from_ms, until_ms: self.until_ms }
    }

    fn is_held_with(&self, token: Uuid) -> bool {
        self.token == token.to_string()
    }

    fn is_free(&self, now_ms: i64) -> bool {
        self.status == Status::Expired || self.status == Status::Active && self.until_ms <= now_ms
    }
}

/// Picks a worker ID. `now_ms` is the authority's clock, which alone judges expiry.
pub fn acquire(ring: &Ring, rows: &[Worker], request: &Acquire, now_ms: i64) -> Result<Worker, LeaseReply> {
    let mut spent: HashMap<i32, i64> = HashMap::new();
    for (worker_id, until_ms) in
        rows.iter().map(|row| (row.worker_id, row.until_ms)).chain(request.spent.iter().copied())
    {
        let latest = spent.entry(worker_id).or_default();
        *latest = until_ms.max(*latest);
    }
    let spent_until = |worker_id| spent.get(&worker_id).copied().unwrap_or(0);
    let is_banned = |worker_id| request.spent.contains(&(worker_id, i64::MAX));
    let until_after = |from_ms: i64| from_ms.max(request.clock_ms).max(now_ms) + request.ttl_ms;

    if let Some(row) = rows.iter().find(|row| row.is_held_with(request.token) && row.status != Status::Disabled)
        && !is_banned(row.worker_id)
    {
        return Ok(Worker { status: Status::Active, until_ms: row.until_ms.max(until_after(0)), ..row.clone() });
    }

    let own = rows.iter().filter(|row| row.instance_id == request.instance_id).max_by_key(|row| row.generation);
    let last_used_ms = request.last_used_ms.max(own.map_or(0, |row| row.last_used_ms));
    let is_behind = last_used_ms > request.clock_ms && !request.switch;
    if is_behind && request.policy == ClockPolicy::Wait {
        return Err(LeaseReply::ClockBehind { by_ms: last_used_ms - request.clock_ms });
    }
    let runs_ahead = is_behind && request.policy == ClockPolicy::Monotonic;
    let start_ms = if runs_ahead { last_used_ms + 1 } else { request.clock_ms };

    let by_id: HashMap<i32, &Worker> = rows.iter().map(|row| (row.worker_id, row)).collect();
    let is_open = |id: &i32| spent_until(*id) <= start_ms && by_id.get(id).is_none_or(|row| row.is_free(now_ms));
    let own_id = own.filter(|row| row.status != Status::Disabled && !is_banned(row.worker_id)).map(|row| row.worker_id);
    let worker_id = own_id
        .filter(|id| runs_ahead || !request.switch && is_open(id))
        .or_else(|| scan(ring, &request.instance_id).filter(|id| !request.switch || Some(*id) != own_id).find(is_open))
        .ok_or(LeaseReply::NoneFree)?;

    let from_ms = spent_until(worker_id).max(if runs_ahead { start_ms } else { ring.layout.round_down(start_ms) });
    Ok(Worker::leased(request, worker_id, from_ms..until_after(from_ms), rows))
}

/// Lengthens a window. A late renewal still succeeds, unless another lease has followed it.
pub fn renew(row: &Worker, request: &Renew, now_ms: i64) -> Option<Worker> {
    (row.is_held_with(request.token) && row.status != Status::Disabled).then(|| Worker {
        status: Status::Active,
        until_ms: row.until_ms.max(request.clock_ms.max(now_ms) + request.ttl_ms),
        last_used_ms: row.last_used_ms.max(request.last_used_ms),
        ..row.clone()
    })
}

/// Takes back the time after the holder's last ID.
pub fn release(row: &Worker, request: &Release) -> Option<Worker> {
    row.is_held_with(request.token).then(|| Worker {
        token: String::new(),
        status: if row.status == Status::Disabled { Status::Disabled } else { Status::Expired },
        until_ms: (request.last_used_ms + 1).max(row.from_ms).min(row.until_ms),
        last_used_ms: request.last_used_ms,
        ..row.clone()
    })
}

/// Every worker ID once, from a place that the instance's name picks.
fn scan(ring: &Ring, instance_id: &str) -> impl Iterator<Item = i32> {
    let hash = Sha256::digest(instance_id);
    let start = i64::from(u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]));
    let count = ring.layout.worker_count();
    (start..start + count).map(move |place| (place % count) as i32)
}
