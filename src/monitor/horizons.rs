//! The transactions that hold back the horizons that someone polls.

use crate::pg::{snapshot, time};
use crate::registry::Registration;
use crate::shmem::slots::NOT_POLLED;
use crate::shmem::{Attached, ended_takers, takers};
use crate::store;
use id_gen_core::{Result, quoted};
use std::sync::atomic::Ordering::SeqCst;

#[derive(Default)]
pub struct Lag {
    pub seconds: f64,
    pub ids: u64,
    oldest: Option<Taker>,
}

enum Taker {
    Process(i32),
    Prepared(u64),
}

/// None unless its horizon has been asked for since the server started.
pub fn lag(database: &Attached, registration: &Registration) -> Option<Lag> {
    let slot =
        database.used_namespace(&registration.slot_key()).filter(|slot| slot.settled.load(SeqCst) != NOT_POLLED)?;
    let key = takers::key(registration.name());
    let prepared = ended_takers::prepared(key).into_iter().filter(|(xid, _)| snapshot::is_running(*xid));
    let mut holds: Vec<_> = takers::open(key).map(|(pid, hold)| (Taker::Process(pid), hold)).collect();
    holds.extend(prepared.map(|(xid, hold)| (Taker::Prepared(xid), hold)));
    let floor = holds.iter().map(|(_, hold)| hold.floor.max(slot.settled.load(SeqCst))).min().unwrap_or(i64::MAX);
    let oldest = holds.into_iter().min_by_key(|(_, hold)| hold.since_us);
    Some(oldest.map_or_else(Lag::default, |(taker, hold)| Lag {
        seconds: (time::now_us() - hold.since_us).max(0) as f64 / 1e6,
        ids: slot.buffer.cursor().saturating_sub(floor).max(0) as u64,
        oldest: Some(taker),
    }))
}

/// The detail and the hint of a warning.
pub fn problem(database: &Attached, registration: &Registration) -> Result<Option<(String, String)>> {
    let Some(Lag { seconds: seconds @ 60.0.., oldest: Some(taker), .. }) = lag(database, registration) else {
        return Ok(None);
    };
    let (who, hint) = match taker {
        Taker::Process(pid) => {
            (format!("The transaction of process {pid}"), format!("Let it end, or call pg_terminate_backend({pid})."))
        }
        Taker::Prepared(xid) => {
            let sql = "SELECT gid FROM pg_prepared_xacts WHERE transaction::text::bigint = $1";
            let gid: Option<String> = store::row(sql, &[&i64::from(xid as u32)], |row| row.value())?;
            (format!("Prepared transaction {}", quoted(&gid.unwrap_or_default())), "Commit it, or roll it back.".into())
        }
    };
    Ok(Some((format!("{who} has held its horizon back for {seconds:.0} s."), hint)))
}
