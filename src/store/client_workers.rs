//! The worker IDs that are set aside for clients: in each layout, those from the least row with a `set_aside_stamp` on.

use super::authority::stamp_across_crashes;
use super::{Tables, is_updated, row, write, write_if_updated};
use crate::pg::{Local, Timestamp, standbys, time};
use id_gen_core::authority::storage::{ClientStorage, WorkerStorage};
use id_gen_core::authority::worker::Worker;
use id_gen_core::lease::Ring;
use id_gen_core::lease::client::DURATION_MS_MAX;
use id_gen_core::{Error, Layout, Result};
use std::cell::RefCell;
use std::collections::BTreeMap;

pub fn first(layout: &Layout) -> Result<i64> {
    let sql =
        "SELECT worker_id FROM id_gen.id_worker WHERE layout = $1 AND set_aside_stamp IS NOT NULL ORDER BY 1 LIMIT 1";
    let first: Option<i32> = if is_updated()? { row(sql, &[&layout.to_string()], |row| row.value())? } else { None };
    Ok(first.map_or(layout.worker_count(), i64::from))
}

pub fn set_aside(ring: &Ring, first_worker_id: i32) -> Result<()> {
    let sql = "INSERT INTO id_gen.id_worker (layout, datacenter_code, worker_id, status, set_aside_stamp) VALUES ($1, $2, $3, 'EXPIRED', $4)
               ON CONFLICT (layout, datacenter_code, worker_id) DO UPDATE SET set_aside_stamp = $4";
    write(sql, &[&ring.layout.to_string(), &ring.datacenter_code, &first_worker_id, &stamp_across_crashes()?]).map(drop)
}

/// Starts the wait that follows a promotion or a restore, unless it has begun.
pub fn note_lost_grants(until_ms: i64) -> Result<()> {
    let sql = "UPDATE id_gen.id_worker SET set_aside_stamp = $1, clients_wait_until = greatest(clients_wait_until, $2)
               WHERE set_aside_stamp IS NOT NULL AND set_aside_stamp <> $1";
    write_if_updated(sql, &[&stamp_across_crashes()?, &Timestamp::from_unix_ms(until_ms)?])
}

/// For a keeper, so that the wait need not begin with a client's first call.
pub fn note_lost_grants_now() -> Result<()> {
    note_lost_grants(time::now_ms() + DURATION_MS_MAX)
}

impl ClientStorage for Tables {
    fn lock_token(&mut self, token: uuid::Uuid) -> Result<Option<(Ring, Worker)>> {
        let sql = "SELECT layout, datacenter_code, worker_id FROM id_gen.id_worker WHERE lease_token = $1 FOR UPDATE";
        let found = row(sql, &[&token.to_string()], |row| {
            let ring = Ring {
                layout: Layout::parse(&row.get::<String>(c"layout")?)?,
                datacenter_code: row.get(c"datacenter_code")?,
            };
            Ok((ring, row.get(c"worker_id")?))
        })?;
        let Some((ring, worker_id)) = found else { return Ok(None) };
        Ok(self.lock_worker(&ring, worker_id)?.map(|row| (ring, row)))
    }

    fn doubt_until(&mut self, ring: &Ring, new_ms: i64) -> Result<i64> {
        note_lost_grants(new_ms)?;
        let sql = "SELECT coalesce(max(clients_wait_until), 'epoch') FROM id_gen.id_worker WHERE layout = $1 AND set_aside_stamp IS NOT NULL";
        Ok(row(sql, &[&ring.layout.to_string()], |row| row.value::<Timestamp>())?.map_or(0, Timestamp::unix_ms))
    }

    fn require_set_aside_on_standbys(&mut self, ring: &Ring, first_worker_id: i64) -> Result<()> {
        /// Where the WAL stood when this process first saw them set aside.
        static POSITIONS: Local<RefCell<BTreeMap<(Layout, i64), u64>>> = Local::new(RefCell::new(BTreeMap::new()));
        let position =
            *POSITIONS.borrow_mut().entry((ring.layout, first_worker_id)).or_insert_with(standbys::wal_position);
        let refusal = || Error::transient("a connected standby does not know yet which worker IDs are set aside");
        super::replication::arrives_soon(position).then_some(()).ok_or_else(refusal)
    }
}
