//! Transactions: a worker's own, and the end of a caller's.

use super::report;
use id_gen_core::{Error, Result, SqlState};
use pgrx::pg_sys::{self, XactEvent};
use std::ffi::c_void;

/// Runs `body` in a transaction of its own, which commits unless it fails. For workers only.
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
        // SAFETY: it copes with any state.
        without_interrupts(|| unsafe { pg_sys::AbortOutOfAnyTransaction() });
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
        let result = report::catch(body);
        match result {
            Ok(_) => pg_sys::ReleaseCurrentSubTransaction(),
            Err(_) => pg_sys::RollbackAndReleaseCurrentSubTransaction(),
        }
        (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) = (context, owner);
        result
    }
}

fn with_snapshot<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: a transaction is open, and its rollback pops the snapshot if `body` raises an error.
    unsafe { pg_sys::PushActiveSnapshot(pg_sys::GetTransactionSnapshot()) };
    let result = body();
    // SAFETY: pushed above.
    unsafe { pg_sys::PopActiveSnapshot() };
    result
}

fn without_interrupts(body: impl FnOnce()) {
    // SAFETY: as HOLD_INTERRUPTS and RESUME_INTERRUPTS. An error resets the count by itself.
    unsafe {
        pg_sys::InterruptHoldoffCount += 1;
        body();
        pg_sys::InterruptHoldoffCount -= 1;
    }
}

pub fn on_standby() -> bool {
    // SAFETY: no precondition.
    unsafe { pg_sys::RecoveryInProgress() }
}

pub fn require_writable(action: &str) -> Result<()> {
    let (place, hint) = if on_standby() {
        ("on a standby", "Call it on the primary.")
    // SAFETY: reads a global.
    } else if unsafe { pg_sys::XactReadOnly } {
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

/// What a module does at the end of each of its session's transactions.
pub struct Ending {
    pub has_work: fn() -> bool,
    /// Before a commit or a prepare. It may write, and its failure rolls the transaction back.
    pub write: fn() -> Result<()>,
    /// Told whether the transaction committed or was prepared. It must not call PostgreSQL.
    pub forget: fn(bool),
}

pub fn listen(ending: &'static Ending) {
    unsafe extern "C-unwind" fn on_event(event: XactEvent::Type, ending: *mut c_void) {
        // SAFETY: registered below with this type.
        let ending = unsafe { &*ending.cast::<Ending>() };
        if !(ending.has_work)() {
            return;
        }
        match event {
            XactEvent::XACT_EVENT_PRE_COMMIT | XactEvent::XACT_EVENT_PRE_PREPARE => {
                // SAFETY: PostgreSQL calls this.
                unsafe { report::at_boundary(|| with_snapshot(|| even_if_read_only(ending.write))) }
            }
            XactEvent::XACT_EVENT_COMMIT | XactEvent::XACT_EVENT_PREPARE => (ending.forget)(true),
            XactEvent::XACT_EVENT_ABORT => (ending.forget)(false),
            _ => {}
        }
    }
    // SAFETY: the callback and its argument are static.
    unsafe { pg_sys::RegisterXactCallback(Some(on_event), std::ptr::from_ref(ending).cast_mut().cast()) }
}
