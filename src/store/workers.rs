//! `id_worker` and its history: the leases.

use super::{Tables, row, rows, write};
use crate::pg::db::spi::{Parameter, Row};
use crate::pg::{Timestamp, time};
use crate::registry::Registration;
use id_gen_core::authority::leases::Expiry;
use id_gen_core::authority::storage::{Environment, WorkerStorage};
use id_gen_core::authority::worker::{Status, Worker};
use id_gen_core::lease::Ring;
use id_gen_core::{Layout, Result};

macro_rules! select_workers {
    ($rest:literal) => {
        concat!(
            "SELECT worker_id, instance_id, region_code, coalesce(lease_token, '') AS token, status, lease_from,
                    lease_until + interval '999 microseconds' AS lease_until, last_used_at, generation, stamp
             FROM id_gen.id_worker WHERE layout = $1 AND datacenter_code = $2 ",
            $rest
        )
    };
}

fn read(row: &Row) -> Result<Worker> {
    let unix_ms = |column| row.get(column).map(Timestamp::unix_ms);
    Ok(Worker {
        worker_id: row.get(c"worker_id")?,
        instance_id: row.get(c"instance_id")?,
        region_code: row.get(c"region_code")?,
        token: row.get(c"token")?,
        status: match row.get::<String>(c"status")?.as_str() {
            "ACTIVE" => Status::Active,
            "EXPIRED" => Status::Expired,
            _ => Status::Disabled,
        },
        from_ms: unix_ms(c"lease_from")?,
        until_ms: unix_ms(c"lease_until")?,
        last_used_ms: unix_ms(c"last_used_at")?,
        generation: row.get(c"generation")?,
        stamp: row.get(c"stamp")?,
    })
}

impl WorkerStorage for Tables {
    fn first_client_worker(&mut self, ring: &Ring) -> Result<i64> {
        super::client_workers::first(&ring.layout)
    }

    fn read_workers(&mut self, ring: &Ring) -> Result<Vec<Worker>> {
        rows(select_workers!("ORDER BY worker_id"), &[&ring.layout.to_string(), &ring.datacenter_code], read)
    }

    fn lock_worker(&mut self, ring: &Ring, worker_id: i32) -> Result<Option<Worker>> {
        let sql = select_workers!("AND worker_id = $3 FOR UPDATE");
        row(sql, &[&ring.layout.to_string(), &ring.datacenter_code, &worker_id], read)
    }

    fn try_lock_worker(&mut self, ring: &Ring, worker_id: i32) -> Result<Option<Worker>> {
        let sql = select_workers!("AND worker_id = $3 FOR UPDATE SKIP LOCKED");
        row(sql, &[&ring.layout.to_string(), &ring.datacenter_code, &worker_id], read)
    }

    fn lock_new_worker(&mut self, ring: &Ring, worker_id: i32) -> Result<bool> {
        let sql =
            "INSERT INTO id_gen.id_worker (layout, datacenter_code, worker_id, status) VALUES ($1, $2, $3, 'EXPIRED')
                   ON CONFLICT DO NOTHING";
        write(sql, &[&ring.layout.to_string(), &ring.datacenter_code, &worker_id])
    }

    /// A lease that the row replaces, or that it shows as given back, goes to the history.
    fn store_worker(&mut self, ring: &Ring, worker: &Worker) -> Result<()> {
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
        let Worker { worker_id, instance_id, region_code, token, status, generation, stamp, .. } = worker;
        let [from, until, last_used] =
            [worker.from_ms, worker.until_ms, worker.last_used_ms].map(Timestamp::from_unix_ms);
        let status = match status {
            Status::Active => "ACTIVE",
            Status::Expired => "EXPIRED",
            Status::Disabled => "DISABLED",
        };
        let holder: [&dyn Parameter; 6] = [&layout, &ring.datacenter_code, worker_id, instance_id, region_code, token];
        write(sql, &[&holder[..], &[&status, &from?, &until?, &last_used?, generation, stamp]].concat())?;
        if token.is_empty() {
            archive()?;
        }
        Ok(())
    }

    fn extend_lease(&mut self, ring: &Ring, worker_id: i32, until_ms: i64) -> Result<()> {
        let sql = "UPDATE id_gen.id_worker SET lease_until = greatest(lease_until, $4), stamp = $5
                   WHERE (layout, datacenter_code, worker_id) = ($1, $2, $3)";
        let until = Timestamp::from_unix_ms(until_ms)?;
        write(sql, &[&ring.layout.to_string(), &ring.datacenter_code, &worker_id, &until, &self.stamp()?]).map(drop)
    }

    /// `Expiry::covers` as SQL, since reading the whole ring at each renewal would cost more.
    fn expire_leases(&mut self, ring: &Ring, expiry: &Expiry) -> Result<()> {
        let sql = "WITH ended AS (
                       UPDATE id_gen.id_worker SET status = 'EXPIRED'
                       WHERE (layout, datacenter_code) = ($1, $2) AND worker_id IN (
                           SELECT worker_id FROM id_gen.id_worker
                           WHERE (layout, datacenter_code, status) = ($1, $2, 'ACTIVE') AND worker_id <> $3
                             AND (lease_until <= $4 AND stamp = $5 OR instance_id = $6)
                           FOR UPDATE SKIP LOCKED)
                       RETURNING worker_id, region_code, datacenter_code, instance_id, lease_from, lease_until, layout, generation)
                   INSERT INTO id_gen.id_worker_history TABLE ended
                   ON CONFLICT ON CONSTRAINT id_worker_history_pkey DO UPDATE SET held_until = excluded.held_until";
        let Expiry { except_worker_id, now_ms, stamp, instance_id } = expiry;
        let (layout, now) = (ring.layout.to_string(), Timestamp::from_unix_ms(*now_ms)?);
        write(sql, &[&layout, &ring.datacenter_code, except_worker_id, &now, stamp, instance_id]).map(drop)
    }
}

/// No snowflake above this lies in a lease of any datacenter, below the namespace's floor, or within `margin_ms` from now.
pub fn greatest_leased(namespace: &Registration, layout: &Layout, margin_ms: i64) -> Result<i64> {
    let sql = "SELECT lease_until FROM id_gen.id_worker WHERE layout = $1 ORDER BY 1 DESC LIMIT 1";
    let until_ms = row(sql, &[&layout.to_string()], |row| row.value())?.map_or(0, Timestamp::unix_ms);
    Ok(layout.greatest_id_at(until_ms.max(time::now_ms() + margin_ms)).max(namespace.latest_mark()?))
}
