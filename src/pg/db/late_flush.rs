//! A commit that frees its locks first, and then waits for the disk and the synchronous standbys. PostgreSQL does it the
//! other way round, so transactions that queue for one row cannot share a flush.
//!
//! Others see such a commit before it is durable. Whatever they write on top of it lies later in the WAL.

use crate::pg::{Local, report};
use pgrx::pg_sys::{self, ResourceReleasePhase, SyncCommitLevel};
use std::cell::{Cell, OnceCell};
use std::ffi::{c_int, c_void};

/// The value of `synchronous_commit` that the commit in progress still owes.
static OWED: Local<Cell<Option<c_int>>> = Local::new(Cell::new(None));

/// For the last step before a commit.
pub(in crate::pg) fn begin() {
    static IS_REGISTERED: Local<OnceCell<()>> = Local::new(OnceCell::new());
    // SAFETY: the callback is static. The setting's variable is put back there, before any setting is restored.
    unsafe {
        IS_REGISTERED.get_or_init(|| pg_sys::RegisterResourceReleaseCallback(Some(on_release), std::ptr::null_mut()));
        let off = SyncCommitLevel::SYNCHRONOUS_COMMIT_OFF as c_int;
        OWED.set(Some(std::ptr::replace(&raw mut pg_sys::synchronous_commit, off)));
    }
}

unsafe extern "C-unwind" fn on_release(
    phase: ResourceReleasePhase::Type,
    is_commit: bool,
    is_top_level: bool,
    _: *mut c_void,
) {
    if phase == ResourceReleasePhase::RESOURCE_RELEASE_AFTER_LOCKS
        && is_top_level
        && let Some(level) = OWED.take()
    {
        // SAFETY: the steps that the commit left out, with interrupts held off as they were then.
        unsafe {
            pg_sys::synchronous_commit = level;
            report::at_boundary(|| {
                if is_commit && pg_sys::XactLastCommitEnd != 0 {
                    pg_sys::XLogFlush(pg_sys::XactLastCommitEnd);
                    pg_sys::SyncRepWaitForLSN(pg_sys::XactLastCommitEnd, true);
                }
                Ok(())
            })
        }
    }
}
