//! Serving lease requests: which rows are locked and stored, and the margin after a promotion or a restore.

use super::storage::WorkerStorage;
use super::worker::{self, Status, Worker};
use crate::lease::{Acquire, LeaseReply, LeaseRequest, Release, Renew, Ring};
use crate::{Error, Result};

/// How many worker IDs an acquisition passes over, because others are writing them, before it starts again.
const CONTENDED_MAX: usize = 64;
/// Beyond any timestamp, and low enough that a few can be added.
const TIME_MS_MAX: u64 = 1 << 60;

/// The leases that end when another is granted or renewed. Their windows stay spent.
pub struct Expiry<'a> {
    /// The one that was granted or renewed.
    pub except_worker_id: i32,
    pub now_ms: i64,
    pub stamp: &'a str,
    /// The instance that has a new lease, and so no use for its others.
    pub instance_id: Option<&'a str>,
}

impl Expiry<'_> {
    pub fn covers(&self, row: &Worker) -> bool {
        // Under another stamp, the true end may be later. Only an ACTIVE row gets its margin.
        let has_run_out = row.until_ms <= self.now_ms && row.stamp == self.stamp;
        row.status == Status::Active
            && row.worker_id != self.except_worker_id
            && (has_run_out || self.instance_id == Some(&row.instance_id))
    }
}

pub fn serve(storage: &mut impl WorkerStorage, ring: &Ring, request: &LeaseRequest) -> Result<LeaseReply> {
    check_times(request)?;
    match request {
        LeaseRequest::Acquire(request) => acquire(storage, ring, request),
        LeaseRequest::Renew(request) => renew(storage, ring, request, 0),
        LeaseRequest::Release(request) => release(storage, ring, request),
    }
}

/// The ring's rows, ready to grant from. Leases that were live before a promotion or a restore may have been renewed
/// in WAL that is lost, so each gets one more `ttl_ms`.
pub(super) fn outlast_lost_renewals(storage: &mut impl WorkerStorage, ring: &Ring, ttl_ms: i64) -> Result<Vec<Worker>> {
    let (rows, stamp) = (storage.read_workers(ring)?, storage.stamp()?);
    let is_in_doubt = |row: &Worker| row.status == Status::Active && row.stamp != stamp;
    if !rows.iter().any(is_in_doubt) {
        return Ok(rows);
    }
    for row in rows.iter().filter(|row| is_in_doubt(row)) {
        if storage.lock_worker(ring, row.worker_id)?.as_ref().is_some_and(is_in_doubt) {
            storage.extend_lease(ring, row.worker_id, storage.now_ms() + ttl_ms)?;
        }
    }
    storage.read_workers(ring)
}

fn acquire(storage: &mut impl WorkerStorage, ring: &Ring, request: &Acquire) -> Result<LeaseReply> {
    let (mut rows, mut request) = (outlast_lost_renewals(storage, ring, request.ttl_ms)?, request.clone());
    let set_aside = storage.first_client_worker(ring)?..ring.layout.worker_count();
    rows.retain(|row| !set_aside.contains(&row.worker_id.into()));
    request.spent.extend(set_aside.map(|worker_id| (worker_id as i32, i64::MAX)));
    for _ in 0..CONTENDED_MAX {
        let chosen = match worker::acquire(ring, &rows, &request, storage.now_ms()) {
            Ok(chosen) => chosen,
            Err(refusal) => return Ok(refusal),
        };
        let is_unchanged = match rows.iter().find(|seen| seen.worker_id == chosen.worker_id) {
            Some(seen) => storage.try_lock_worker(ring, seen.worker_id)?.as_ref() == Some(seen),
            None => storage.lock_new_worker(ring, chosen.worker_id)?,
        };
        if is_unchanged {
            return grant(storage, ring, chosen, true);
        }
        request.spent.push((chosen.worker_id, i64::MAX));
    }
    Err(Error::transient("other transactions hold the rows of the free worker IDs"))
}

fn renew(storage: &mut impl WorkerStorage, ring: &Ring, request: &Renew, until_ms_min: i64) -> Result<LeaseReply> {
    let is_set_aside = i64::from(request.worker_id) >= storage.first_client_worker(ring)?;
    let row = storage.lock_worker(ring, request.worker_id)?.filter(|_| !is_set_aside);
    let Some(renewed) = row.and_then(|row| worker::renew(&row, request, storage.now_ms())) else {
        return Ok(LeaseReply::Lost);
    };
    grant(storage, ring, Worker { until_ms: renewed.until_ms.max(until_ms_min), ..renewed }, false)
}

fn release(storage: &mut impl WorkerStorage, ring: &Ring, request: &Release) -> Result<LeaseReply> {
    let stamp = storage.stamp()?;
    let row = storage.lock_worker(ring, request.worker_id)?.map(|row| {
        // The holder's last ID may lie in a renewal that was lost.
        let used_until_ms = if row.stamp == stamp { 0 } else { request.last_used_ms + 1 };
        Worker { until_ms: row.until_ms.max(used_until_ms), ..row }
    });
    if let Some(released) = row.and_then(|row| worker::release(&row, request)) {
        storage.store_worker(ring, &Worker { stamp, ..released })?;
    }
    Ok(LeaseReply::Released)
}

fn grant(storage: &mut impl WorkerStorage, ring: &Ring, row: Worker, is_new: bool) -> Result<LeaseReply> {
    let row = Worker { stamp: storage.stamp()?, ..row };
    storage.store_worker(ring, &row)?;
    let instance_id = is_new.then_some(row.instance_id.as_str());
    let expiry = Expiry { except_worker_id: row.worker_id, now_ms: storage.now_ms(), stamp: &row.stamp, instance_id };
    storage.expire_leases(ring, &expiry)?;
    Ok(row.grant())
}

/// The windows that this database knows to be spent, for a coordinator that may not.
pub(super) fn spent(storage: &mut impl WorkerStorage, ring: &Ring, clock_ms: i64) -> Result<Vec<(i32, i64)>> {
    let until = |row: &Worker| if row.status == Status::Disabled { i64::MAX } else { row.until_ms };
    let windows = storage.read_workers(ring)?.into_iter().map(|row| (row.worker_id, until(&row)));
    Ok(windows.filter(|(_, until_ms)| *until_ms > ring.layout.round_down(clock_ms)).collect())
}

/// Keeps a member's copy of what its coordinator replied. A lease that a DBA has ended here is lost.
pub(super) fn mirror(
    storage: &mut impl WorkerStorage,
    ring: &Ring,
    request: &LeaseRequest,
    reply: LeaseReply,
) -> Result<LeaseReply> {
    match (request, reply) {
        (LeaseRequest::Acquire(request), LeaseReply::Granted { worker_id, from_ms, until_ms }) => {
            let row = Worker::leased(request, worker_id, from_ms..until_ms, &storage.read_workers(ring)?);
            grant(storage, ring, row, true)
        }
        (LeaseRequest::Renew(request), LeaseReply::Granted { until_ms, .. }) => {
            renew(storage, ring, request, until_ms).map(|own| if own == LeaseReply::Lost { own } else { reply })
        }
        (LeaseRequest::Release(request), _) => release(storage, ring, request),
        _ => Ok(reply),
    }
}

/// A sum that wrapped would end a window before it began.
fn check_times(request: &LeaseRequest) -> Result<()> {
    let fits = |time_ms: &i64| time_ms.unsigned_abs() <= TIME_MS_MAX;
    let is_valid = match request {
        LeaseRequest::Acquire(Acquire { clock_ms, ttl_ms, last_used_ms, spent, .. }) => {
            *ttl_ms > 0
                && [clock_ms, ttl_ms, last_used_ms].into_iter().all(fits)
                && spent.iter().all(|(_, until_ms)| fits(until_ms) || *until_ms == i64::MAX)
        }
        LeaseRequest::Renew(Renew { clock_ms, ttl_ms, last_used_ms, .. }) => {
            *ttl_ms > 0 && [clock_ms, ttl_ms, last_used_ms].into_iter().all(fits)
        }
        LeaseRequest::Release(Release { last_used_ms, .. }) => fits(last_used_ms),
    };
    let hint = "Check the clock and id_gen.lease_ttl of the server that asks.";
    if is_valid { Ok(()) } else { Err(Error::bad_argument("a time in the lease request is out of range", hint)) }
}
