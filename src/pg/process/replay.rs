//! How far this standby has come. The SQL functions would need a transaction, and rights.

use super::time::Timestamp;
use pgrx::pg_sys;
use std::ptr::null_mut;

/// The end of the WAL that it has received. None unless it is streaming.
pub fn received() -> Option<u64> {
    // SAFETY: these only read shared memory, and take null for what is not wanted.
    unsafe {
        let state = (&raw const (*pg_sys::WalRcv).walRcvState).read_volatile();
        (state == pg_sys::WalRcvState::WALRCV_STREAMING).then(|| pg_sys::GetWalRcvFlushRecPtr(null_mut(), null_mut()))
    }
}

pub fn has_reached(position: u64) -> bool {
    // SAFETY: as above.
    unsafe { !pg_sys::RecoveryInProgress() || pg_sys::GetXLogReplayRecPtr(null_mut()) >= position }
}

/// The time of the last commit that it has replayed, by the primary's clock.
pub fn last_commit_ms() -> Option<i64> {
    // SAFETY: as above.
    Some(unsafe { pg_sys::GetLatestXTime() }).filter(|time| *time != 0).map(|time| Timestamp(time).unix_ms())
}
