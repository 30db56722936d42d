//! The keeper's own transactions, savepoints, and the current transaction's state. pgrx has no savepoints, and its
//! `BackgroundWorker::transaction` does not survive an error.

use crate::pg::report;
use id_gen_core::{Error, Result, SqlState};
use pgrx::pg_sys;
use std::fmt::Display;

/// Runs `body` in a transaction of its own, which commits unless it fails. For the keeper only.
pub fn run<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let result = report::catch(|| {
        // SAFETY: no transaction is open.
        unsafe {
            pg_sys::SetCurrentStatementStartTimestamp();
            pg_sys::StartTransactionCommand();
        }
        let value = with_snapshot(body)?;
        // SAFETY: the transaction started above.
        unsafe { pg_sys::CommitTransactionCommand() };
        Ok(value)
    });
    if result.is_err() {
        // SAFETY: it copes with any state. The count is as for HOLD_INTERRUPTS, and an error resets it.
        unsafe {
            pg_sys::InterruptHoldoffCount += 1;
            pg_sys::AbortOutOfAnyTransaction();
            pg_sys::InterruptHoldoffCount -= 1;
        }
    }
    result
}

/// Runs `body` under a savepoint, so that its failure undoes its own work and nothing else.
pub fn attempt<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    // SAFETY: the steps of PL/pgSQL's exception block.
    unsafe {
        let (context, owner) = (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner);
        pg_sys::BeginInternalSubTransaction(std::ptr::null());
        pg_sys::CurrentMemoryContext = context;
        report::catch_and_end(body, |has_succeeded| {
            match has_succeeded {
                true => pg_sys::ReleaseCurrentSubTransaction(),
                false => pg_sys::RollbackAndReleaseCurrentSubTransaction(),
            }
            (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) = (context, owner);
        })
    }
}

/// Runs `body` under a savepoint that is always rolled back, so that users' code leaves nothing behind.
pub fn without_effects(body: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut has_succeeded = false;
    let rolled_back = attempt(|| {
        body()?;
        has_succeeded = true;
        Err(Error::transient(""))
    });
    if has_succeeded { Ok(()) } else { rolled_back }
}

pub(in crate::pg) fn with_snapshot<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: a transaction is open, and its rollback pops the snapshot if `body` raises an error.
    unsafe { pg_sys::PushActiveSnapshot(pg_sys::GetTransactionSnapshot()) };
    let result = body();
    // SAFETY: pushed above.
    unsafe { pg_sys::PopActiveSnapshot() };
    result
}

pub fn on_standby() -> bool {
    // SAFETY: no precondition.
    unsafe { pg_sys::RecoveryInProgress() }
}

pub fn require_writable(action: impl Display) -> Result<()> {
    let (place, hint) = if on_standby() {
        ("on a standby", "Call it on the primary.")
    } else if global!(XactReadOnly) {
        ("in a read-only transaction", "Call it in a transaction that may write.")
    } else {
        return Ok(());
    };
    Err(Error::new(SqlState::STANDBY, format!("cannot {action} {place}"), hint))
}

/// For a transaction that has written, and may have turned READ ONLY since. If `body` raises an
/// error, the rollback restores the mode.
pub fn even_if_read_only<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: sets a global.
    let set = |is_read_only| unsafe { std::ptr::replace(&raw mut pg_sys::XactReadOnly, is_read_only) };
    let was_read_only = set(false);
    let result = body();
    set(was_read_only);
    result
}

/// Whether this transaction, or one of its live savepoints, has that ID.
pub fn is_current(xid: i64) -> bool {
    // SAFETY: no precondition.
    unsafe { pg_sys::TransactionIdIsCurrentTransactionId((xid as u32).into()) }
}

pub fn has_written() -> bool {
    super::snapshot::own_xid().is_some()
}

/// What `savepoint` gives outside any.
pub const NO_SAVEPOINT: u32 = 1;

/// The number of the current statement, among those that have written.
pub fn command() -> u32 {
    // SAFETY: no precondition.
    unsafe { pg_sys::GetCurrentCommandId(false) }
}

/// The number of the current savepoint. A later savepoint has a greater one.
pub fn savepoint() -> u32 {
    // SAFETY: no precondition.
    unsafe { pg_sys::GetCurrentSubTransactionId() }
}
