//! `id_worker` and its history. The core crate decides; this locks, reads and stores.

use super::{row, rows, stamp, write};
use crate::pg::spi::Row;
use crate::pg::time::{self, Timestamp};
use id_gen_core::lease::authority::{self, Status, Worker};
use id_gen_core::lease::{Acquire, Renew, Reply, Request, Ring};
use id_gen_core::{Error, Result};

/// How many worker IDs an acquisition passes over, because others are writing them, before it starts again.
const CONTENDED_MAX: usize = 64;

macro_rules! select_workers {
    ($rest:literal) => {
        concat!(
            "SELECT worker_id, instance_id, region_code, coalesce(lease_token, ''), status, lease_from,
                    lease_until + interval '999 microseconds', last_used_at, generation
             FROM id_gen.id_worker WHERE layout = $1 AND datacenter_code = $2 ",
            $rest
        )
    };
}

fn read(row: &Row) -> Result<Worker> {
    let unix_ms = |column| row.get(column).map(Timestamp::unix_ms);
    Ok(Worker {
        worker_id: row.get(0)?,
        instance_id: row.get(1)?,
        region_code: row.get(2)?,
        token: row.get(3)?,
        status: match row.get::<String>(4)?.as_str() {
            "ACTIVE" => Status::Active,
            "EXPIRED" => Status::Expired,
            _ => Status::Disabled,
        },
        from_ms: unix_ms(5)?,
        until_ms: unix_ms(6)?,
        last_used_ms: unix_ms(7)?,
        generation: row.get(8)?,
    })
}

pub fn load(ring: &Ring) -> Result<Vec<Worker>> {
    rows(select_workers!(""), &[&ring.layout.to_string(), &ring.datacenter_code], read)
}

fn lock(ring: &Ring, worker_id: i32) -> Result<Option<Worker>> {
    row(
        select_workers!("AND worker_id = $3 FOR UPDATE"),
        &[&ring.layout.to_string(), &ring.datacenter_code, &worker_id],
        read,
    )
}

/// Locks a worker ID's row, or creates it, provided that it is still as it was seen.
fn lock_unchanged(ring: &Ring, worker_id: i32, seen: Option<&Worker>) -> Result<bool> {
    let layout = ring.layout.to_string();
    if seen.is_some() {
        let sql = select_workers!("AND worker_id = $3 FOR UPDATE SKIP LOCKED");
        return Ok(row(sql, &[&layout, &ring.datacenter_code, &worker_id], read)?.as_ref() == seen);
    }
    let sql = "INSERT INTO id_gen.id_worker (layout, datacenter_code, worker_id, status) VALUES ($1, $2, $3, 'EXPIRED')
               ON CONFLICT DO NOTHING";
    write(sql, &[&layout, &ring.datacenter_code, &worker_id])
}

/// Writes a row. A lease that it replaces, or that it shows as given back, goes to the history.
pub fn store(ring: &Ring, worker: &Worker) -> Result<()> {
    let layout = ring.layout.to_string();
    let archive = || {
        let sql = "INSERT INTO id_gen.id_worker_history
                   SELECT worker_id, region_code, datacenter_code, instance_id, lease_from, lease_until, layout, generation
                   FROM id_gen.id_worker
                   WHERE (layout, datacenter_code, worker_id) = ($1, $2, $3) AND instance_id <> ''
                     AND (generation <> $4 OR lease_token IS NULL)
                   ON CONFLICT ON CONSTRAINT id_worker_history_pkey DO UPDATE SET held_until = excluded.held_until";
        write(sql, &[&layout, &ring.datacenter_code, &worker.worker_id, &worker.generation])
    };
    archive()?;
    let sql = "INSERT INTO id_gen.id_worker (layout, datacenter_code, worker_id, instance_id, region_code, lease_token, status,
                                             lease_from, lease_until, last_used_at, generation, stamp, heartbeat_at)
               VALUES ($1, $2, $3, $4, $5, nullif($6, ''), $7, $8, $9, $10, $11, $12, clock_timestamp())
               ON CONFLICT (layout, datacenter_code, worker_id) DO UPDATE
               SET (instance_id, region_code, lease_token, status, lease_from, lease_until, last_used_at, generation, stamp, heartbeat_at)
                 = ($4, $5, nullif($6, ''), $7, $8, $9, $10, $11, $12, clock_timestamp())";
    let Worker { worker_id, instance_id, region_code, token, status, generation, .. } = worker;
    let [from, until, last_used] = [worker.from_ms, worker.until_ms, worker.last_used_ms].map(Timestamp::from_unix_ms);
    let status = match status {
        Status::Active => "ACTIVE",
        Status::Expired => "EXPIRED",
        Status::Disabled => "DISABLED",
    };
    write(
        sql,
        &[
            &layout,
            &ring.datacenter_code,
            worker_id,
            instance_id,
            region_code,
            token,
            &status,
            &from?,
            &until?,
            &last_used?,
            generation,
            &stamp()?,
        ],
    )?;
    if token.is_empty() {
        archive()?;
    }
    Ok(())
}

/// Marks as EXPIRED the leases that have run out, and the others of the instance that holds `current`.
/// Their windows stay spent.
fn sweep(ring: &Ring, current: &Worker, is_new: bool) -> Result<()> {
    let sql = "WITH ended AS (
                   UPDATE id_gen.id_worker SET status = 'EXPIRED'
                   WHERE (layout, datacenter_code) = ($1, $2) AND worker_id IN (
                       SELECT worker_id FROM id_gen.id_worker
                       WHERE (layout, datacenter_code, status) = ($1, $2, 'ACTIVE') AND worker_id <> $3
                         AND (lease_until <= clock_timestamp() OR instance_id = $4)
                       FOR UPDATE SKIP LOCKED)
                   RETURNING worker_id, region_code, datacenter_code, instance_id, lease_from, lease_until, layout, generation)
               INSERT INTO id_gen.id_worker_history TABLE ended
               ON CONFLICT ON CONSTRAINT id_worker_history_pkey DO UPDATE SET held_until = excluded.held_until";
    let instance_id = is_new.then_some(current.instance_id.as_str());
    write(sql, &[&ring.layout.to_string(), &ring.datacenter_code, &current.worker_id, &instance_id]).map(drop)
}

/// Leases that were live before a promotion or a restore may have been renewed in WAL that is lost.
pub fn outlast_lost_renewals(ring: &Ring, ttl_ms: i64) -> Result<()> {
    let sql = "UPDATE id_gen.id_worker SET lease_until = greatest(lease_until, $3), stamp = $4
               WHERE (layout, datacenter_code, status) = ($1, $2, 'ACTIVE') AND stamp <> $4";
    let until = Timestamp::from_unix_ms(time::now_ms() + ttl_ms)?;
    write(sql, &[&ring.layout.to_string(), &ring.datacenter_code, &until, &stamp()?]).map(drop)
}

fn acquire(ring: &Ring, request: &Acquire) -> Result<Reply> {
    outlast_lost_renewals(ring, request.ttl_ms)?;
    let (workers, mut request) = (load(ring)?, request.clone());
    for _ in 0..CONTENDED_MAX {
        let worker = match authority::acquire(ring, &workers, &request, time::now_ms()) {
            Ok(worker) => worker,
            Err(refusal) => return Ok(refusal),
        };
        if lock_unchanged(ring, worker.worker_id, workers.iter().find(|seen| seen.worker_id == worker.worker_id))? {
            store(ring, &worker)?;
            sweep(ring, &worker, true)?;
            return Ok(worker.grant());
        }
        request.spent.push((worker.worker_id, i64::MAX));
    }
    Err(Error::passing("other transactions hold the rows of the free worker IDs"))
}

fn renew(ring: &Ring, request: &Renew, until_ms_min: i64) -> Result<Reply> {
    let Some(mut worker) =
        lock(ring, request.worker_id)?.and_then(|row| authority::renew(&row, request, time::now_ms()))
    else {
        return Ok(Reply::Lost);
    };
    worker.until_ms = worker.until_ms.max(until_ms_min);
    store(ring, &worker)?;
    sweep(ring, &worker, false)?;
    Ok(worker.grant())
}

pub fn serve(ring: &Ring, request: &Request) -> Result<Reply> {
    match request {
        Request::Acquire(request) => acquire(ring, request),
        Request::Renew(request) => renew(ring, request, 0),
        Request::Release(request) => {
            let released = lock(ring, request.worker_id)?.and_then(|row| authority::release(&row, request));
            released.map_or(Ok(()), |worker| store(ring, &worker)).map(|()| Reply::Released)
        }
    }
}

/// The windows that this database knows to be spent, for a coordinator that may not.
pub fn spent(ring: &Ring, clock_ms: i64) -> Result<Vec<(i32, i64)>> {
    let until = |worker: &Worker| if worker.status == Status::Disabled { i64::MAX } else { worker.until_ms };
    let windows = load(ring)?.into_iter().map(|worker| (worker.worker_id, until(&worker)));
    Ok(windows.filter(|(_, until_ms)| *until_ms > ring.layout.round_down(clock_ms)).collect())
}

/// Keeps a member's copy of what its coordinator replied. A lease that a DBA has ended here is lost.
pub fn mirror(ring: &Ring, request: &Request, reply: Reply) -> Result<Reply> {
    match (request, reply) {
        (Request::Acquire(request), Reply::Granted { worker_id, from_ms, until_ms }) => {
            let worker = Worker::leased(request, worker_id, from_ms..until_ms, &load(ring)?);
            store(ring, &worker)?;
            sweep(ring, &worker, true).map(|()| reply)
        }
        (Request::Renew(request), Reply::Granted { until_ms, .. }) => {
            renew(ring, request, until_ms).map(|own| if own == Reply::Lost { own } else { reply })
        }
        (Request::Release(_), _) => serve(ring, request),
        _ => Ok(reply),
    }
}
