//! Being a background process. pgrx's signal handlers cannot cancel a wait, and it cannot connect to a template.

use super::wait;
use crate::pg::db::table::object_lock;
use crate::pg::{process, report};
use pgrx::bgworkers::{BackgroundWorkerBuilder, BgWorkerStartTime};
use pgrx::pg_sys::{self, Datum, Oid};
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static MUST_STOP: AtomicBool = AtomicBool::new(false);
static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

// Without pgrx's guard, which a signal handler must not enter.
unsafe extern "C-unwind" {
    fn StatementCancelHandler(signal: c_int);
    fn SignalHandlerForConfigReload(signal: c_int);
}

/// Asks the postmaster to run `function` of this library for a database, or for none. False if no slot is free.
///
/// None starts under `pg_upgrade`, which copies files that nothing else may write to.
pub fn start(kind: &str, function: &str, database: Oid) -> bool {
    if process::is_being_upgraded() {
        return false;
    }
    let name =
        if database == Oid::INVALID { kind.into() } else { format!("{kind} for database {}", database.to_u32()) };
    BackgroundWorkerBuilder::new(&name)
        .set_type(kind)
        .set_library("id_gen")
        .set_function(function)
        .set_argument(Some(database.to_u32().into()))
        .enable_spi_access()
        // So that it runs on a hot standby too.
        .set_start_time(BgWorkerStartTime::ConsistentState)
        .load_dynamic()
        .is_ok()
}

/// SIGTERM cancels what the process is doing, as SIGINT does, and sets `must_stop`. That ends any wait
/// for a lock or a standby, and still leaves the process able to tidy up.
pub fn handle_signals() {
    unsafe extern "C-unwind" fn interrupt(signal: c_int) {
        // A shutdown sends two, and the second would cancel the tidying up.
        if signal == libc::SIGTERM && MUST_STOP.swap(true, SeqCst) {
            return;
        }
        WAS_INTERRUPTED.store(true, SeqCst);
        // SAFETY: a signal handler, called as one.
        unsafe { StatementCancelHandler(signal) }
    }
    #[cfg(not(feature = "pg18"))]
    use pg_sys::pqsignal;
    #[cfg(feature = "pg18")]
    use pg_sys::pqsignal_be as pqsignal;
    // SAFETY: the handlers only set flags and the latch.
    unsafe {
        pqsignal(libc::SIGTERM, Some(interrupt));
        pqsignal(libc::SIGINT, Some(interrupt));
        pqsignal(libc::SIGHUP, Some(SignalHandlerForConfigReload));
        pg_sys::BackgroundWorkerUnblockSignals();
    }
}

pub fn connect(database: Oid) {
    // SAFETY: called once, by a process that asked for a connection.
    unsafe {
        pg_sys::BackgroundWorkerInitializeConnectionByOid(database, Oid::INVALID, pg_sys::BGWORKER_BYPASS_ALLOWCONN)
    }
}

/// The databases that are no templates and take connections. For a process that is connected to none.
pub fn databases() -> Vec<Oid> {
    let mut found = Vec::new();
    // SAFETY: the steps of the autovacuum launcher. Each tuple is a row of `pg_database`.
    unsafe {
        pg_sys::StartTransactionCommand();
        let table = pg_sys::table_open(pg_sys::DatabaseRelationId, pg_sys::AccessShareLock as c_int);
        let scan = pg_sys::table_beginscan_catalog(table, 0, std::ptr::null_mut());
        while let Some(tuple) = pg_sys::heap_getnext(scan, pg_sys::ScanDirection::ForwardScanDirection).as_mut() {
            let row = &*pg_sys::GETSTRUCT(tuple).cast::<pg_sys::FormData_pg_database>();
            // A lower limit marks one whose DROP DATABASE was interrupted.
            found.extend((row.datallowconn && !row.datistemplate && row.datconnlimit >= -1).then_some(row.oid));
        }
        pg_sys::heap_endscan(scan);
        pg_sys::table_close(table, pg_sys::AccessShareLock as c_int);
        pg_sys::CommitTransactionCommand();
    }
    found
}

/// Lets the database's owner signal this process, which DROP DATABASE WITH (FORCE) insists on.
/// The process's rights stay as they are. It needs a transaction.
pub fn answer_to_database_owner() {
    // SAFETY: the cache's tuple is a row of `pg_database`, and is read before its release. Others read
    // `roleId` without a lock, as one word.
    unsafe {
        let cache = pg_sys::SysCacheIdentifier::DATABASEOID as c_int;
        let tuple = pg_sys::SearchSysCache1(cache, Datum::from(process::database().to_u32()));
        if !tuple.is_null() {
            (*pg_sys::MyProc).roleId = (*pg_sys::GETSTRUCT(tuple).cast::<pg_sys::FormData_pg_database>()).datdba;
            pg_sys::ReleaseSysCache(tuple);
        }
    }
}

pub fn must_stop() -> bool {
    MUST_STOP.load(SeqCst)
}

/// Drops a cancel that has nothing left to cancel.
pub fn clear_interrupts() {
    report::despite_cancel(wait::check_for_interrupts);
}

/// From here on, `was_interrupted` tells whether a wait may have been cut short.
pub fn watch_for_interrupts() {
    WAS_INTERRUPTED.store(false, SeqCst);
    wait::check_for_interrupts();
}

pub fn was_interrupted() -> bool {
    // A replication wait sets the last when the postmaster dies.
    WAS_INTERRUPTED.load(SeqCst) || must_stop() || global!(ProcDiePending) != 0
}

/// True if it was asked.
pub fn reload_settings_if_asked() -> bool {
    // SAFETY: the steps of any process's main loop.
    unsafe {
        let is_asked = (&raw const pg_sys::ConfigReloadPending).read_volatile() != 0;
        if is_asked {
            (&raw mut pg_sys::ConfigReloadPending).write_volatile(0);
            pg_sys::ProcessConfigFile(pg_sys::GucContext::PGC_SIGHUP);
        }
        is_asked
    }
}

/// Lets autovacuum learn of the rows that this process has updated.
pub fn report_statistics() {
    // SAFETY: called outside a transaction.
    unsafe { pg_sys::pgstat_report_stat(false) };
}

/// Whether DROP DATABASE, a rename or a use as a template may be waiting for this process alone to leave.
/// Each of those locks the database first.
pub fn is_in_the_way() -> bool {
    let tag = object_lock(Oid::INVALID, pg_sys::DatabaseRelationId, process::database().to_u32());
    let mode = pg_sys::RowExclusiveLock as c_int;
    // SAFETY: a session lock needs no transaction, and is released at once.
    unsafe {
        if pg_sys::LockAcquire(&tag, mode, true, true) != pg_sys::LockAcquireResult::LOCKACQUIRE_NOT_AVAIL {
            pg_sys::LockRelease(&tag, mode, true);
            return false;
        }
        // This process, and perhaps the command's own session. With more, the command fails anyway.
        pg_sys::CountDBBackends(process::database()) <= 2
    }
}
