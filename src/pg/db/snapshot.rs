//! Which transactions have ended, for a statement and in fact. Transaction IDs have all their 64 bits here.

use pgrx::pg_sys;

// Without pgrx's guard, for the end of every transaction that has taken an ID. They only read variables.
unsafe extern "C" {
    safe fn GetTopFullTransactionIdIfAny() -> pg_sys::FullTransactionId;
    safe fn GetCurrentStatementStartTimestamp() -> pg_sys::TimestampTz;
    static max_prepared_xacts: std::ffi::c_int;
}

#[derive(Clone, PartialEq, Eq)]
pub struct Snapshot {
    /// No transaction from this one on had ended.
    pub next: u64,
    /// Nor had these.
    pub running: Vec<u64>,
}

impl Snapshot {
    /// The running statement's. None for one that was taken on a standby.
    pub fn active() -> Option<Self> {
        // SAFETY: a snapshot has that many running transactions, and is copied at once.
        unsafe {
            let active = pg_sys::ActiveSnapshotSet().then(|| &*pg_sys::GetActiveSnapshot())?;
            let next = latest_ended() + 1;
            let widen = |xid: pg_sys::TransactionId| next - u64::from((next as u32).wrapping_sub(xid.into_inner()));
            let running = (0..active.xcnt as usize).map(|at| widen(*active.xip.add(at))).collect();
            (!active.takenDuringRecovery).then(|| Self { next: widen(active.xmax), running })
        }
    }

    pub fn has_ended(&self, xid: u64) -> bool {
        xid < self.next && !self.running.contains(&xid)
    }

    /// Whether no transaction has ended since it was taken.
    pub fn is_current(&self) -> bool {
        latest_ended() < self.next && self.running.iter().all(|xid| is_running(*xid))
    }
}

/// The greatest ID of a transaction that has ended. It only rises.
pub fn latest_ended() -> u64 {
    // SAFETY: it lies in shared memory, and one aligned word needs no lock.
    unsafe {
        #[cfg(any(feature = "pg14", feature = "pg15", feature = "pg16"))]
        let shared = pg_sys::ShmemVariableCache;
        #[cfg(not(any(feature = "pg14", feature = "pg15", feature = "pg16")))]
        let shared = pg_sys::TransamVariables;
        (&raw const (*shared).latestCompletedXid.value).read_volatile()
    }
}

pub fn is_running(xid: u64) -> bool {
    // SAFETY: the ID is recent enough for its lower half to name it.
    xid + (1 << 31) > latest_ended() && unsafe { pg_sys::TransactionIdIsInProgress((xid as u32).into()) }
}

/// None if this transaction has written nothing.
#[inline]
pub fn own_xid() -> Option<u64> {
    Some(GetTopFullTransactionIdIfAny().value).filter(|xid| *xid != 0)
}

#[inline]
pub fn statement_start() -> crate::pg::process::time::Timestamp {
    crate::pg::process::time::Timestamp(GetCurrentStatementStartTimestamp())
}

pub fn max_prepared() -> usize {
    // SAFETY: reads a setting.
    unsafe { max_prepared_xacts as usize }
}
