//! How far the connected standbys have come, synchronous or not. `pg_stat_replication` would need a transaction and
//! rights, and does not tell a standby from a logical subscriber.

use pgrx::pg_sys::{self, Oid};

/// A position in the WAL after all that this process has written or committed. On a primary only.
pub fn wal_position() -> u64 {
    // SAFETY: both globals are ends of records, or 0. Only flushed WAL is sent to a standby.
    unsafe {
        pg_sys::XLogFlush(pg_sys::XactLastRecEnd.max(pg_sys::XactLastCommitEnd));
        #[cfg(feature = "pg14")]
        return pg_sys::GetFlushRecPtr();
        #[cfg(not(feature = "pg14"))]
        pg_sys::GetFlushRecPtr(std::ptr::null_mut())
    }
}

/// Writes a record that changes nothing, so that a standby must answer to keep up.
pub fn write_probe() {
    // SAFETY: on a primary, with no lock of shared memory held.
    unsafe { pg_sys::LogStandbySnapshot() };
}

/// Whether each connected standby has flushed the WAL up to `position`.
pub fn have(position: u64) -> bool {
    flushed().all(|flushed| flushed >= position)
}

pub fn are_connected() -> bool {
    flushed().next().is_some()
}

fn flushed() -> impl Iterator<Item = u64> {
    // SAFETY: the array has that many entries, and lives as long as the server. Each field is read as one word.
    (0..unsafe { pg_sys::max_wal_senders } as usize).filter_map(|at| unsafe {
        let sender = (&raw const (*pg_sys::WalSndCtl).walsnds).cast::<pg_sys::WalSnd>().add(at);
        let pid = (&raw const (*sender).pid).read_volatile();
        // A backup replays nothing, and a logical sender has a database.
        let replays = pid != 0 && (&raw const (*sender).apply).read_volatile() != 0;
        let is_physical = || pg_sys::BackendPidGetProc(pid).as_ref().is_some_and(|it| it.databaseId == Oid::INVALID);
        (replays && is_physical()).then(|| (&raw const (*sender).flush).read_volatile())
    })
}
