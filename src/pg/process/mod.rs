//! Facts about this process, its database and its server. pgrx has them only as raw globals.

pub mod background;
pub mod data_directory;
pub mod local;
pub mod memory;
pub mod replay;
pub mod shutdown;
pub mod standbys;
pub mod time;
pub mod wait;

use super::call::text;
use pgrx::pg_sys::{self, Datum, Oid};
use std::ffi::{CStr, CString, OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

/// False in a background process, such as the one that applies a subscription.
pub fn has_client() -> bool {
    global!(MyBgworkerEntry).is_null()
}

pub fn is_preloading() -> bool {
    global!(process_shared_preload_libraries_in_progress)
}

/// Whether `pg_upgrade` has started this server.
pub fn is_being_upgraded() -> bool {
    global!(IsBinaryUpgrade)
}

pub fn is_starting_parallel_worker() -> bool {
    global!(InitializingParallelWorker)
}

pub fn pid() -> i32 {
    global!(MyProcPid)
}

pub fn max_connections() -> usize {
    (global!(MaxConnections) + max_worker_processes() + global!(max_wal_senders)) as usize
}

pub fn database() -> Oid {
    global!(MyDatabaseId)
}

/// None if the database was dropped. It needs a transaction.
pub fn database_name(database: Oid) -> Option<String> {
    // SAFETY: the result is null or a C string.
    unsafe { text::label_from_c(pg_sys::get_database_name(database)) }
}

/// This database's name, in the bytes that a connection must give. It needs a transaction.
pub fn raw_database_name() -> CString {
    // SAFETY: the database of a connected process exists, so the result is a C string.
    unsafe { CStr::from_ptr(pg_sys::get_database_name(database())) }.to_owned()
}

pub fn system_identifier() -> i64 {
    // SAFETY: reads the control file's copy in memory.
    unsafe { pg_sys::GetSystemIdentifier() as i64 }
}

pub fn max_worker_processes() -> i32 {
    global!(max_worker_processes)
}

/// Tells this database from an earlier one with its OID: each gets a new version file.
pub fn database_birth() -> Option<SystemTime> {
    // SAFETY: a connected process has this C string.
    let directory = unsafe { CStr::from_ptr(pg_sys::DatabasePath) };
    Path::new(OsStr::from_bytes(directory.to_bytes())).join("PG_VERSION").metadata().ok()?.modified().ok()
}

/// Names the history that this server writes. A promotion, a recovery from backup or a new cluster changes it.
pub fn timeline() -> String {
    // SAFETY: the callers write, so recovery has ended. In 14, asking about recovery sets the variable.
    unsafe {
        assert!(!pg_sys::RecoveryInProgress());
        #[cfg(feature = "pg14")]
        let timeline = pg_sys::ThisTimeLineID;
        #[cfg(not(feature = "pg14"))]
        let timeline = pg_sys::GetWALInsertionTimeLine();
        format!("{}/{timeline}", pg_sys::GetSystemIdentifier())
    }
}

/// Runs `callback` when this process exits, while it still has shared memory and its locks work.
pub fn at_exit(callback: fn()) {
    #[pgrx::pg_guard]
    unsafe extern "C-unwind" fn on_exit(_code: c_int, callback: Datum) {
        // SAFETY: registered below with this type.
        (unsafe { std::mem::transmute::<usize, fn()>(callback.value()) })();
    }
    // SAFETY: the callback is static. Unlike `before_shmem_exit`, this list may grow at any time.
    unsafe { pg_sys::on_shmem_exit(Some(on_exit), Datum::from(callback as usize)) }
}
