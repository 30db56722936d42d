//! What modules do as a session's transactions and savepoints end. pgrx's callbacks last for one transaction only.

use super::{guc, late_flush, transaction};
use crate::pg::{Local, report};
use id_gen_core::Result;
use pgrx::pg_sys::{self, SubXactEvent, XactEvent};
use std::cell::{Cell, OnceCell};
use std::ffi::c_void;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Committed,
    Prepared,
    RolledBack,
}

pub struct Listener {
    /// Whether `before_commit` has anything to do.
    pub has_work: fn() -> bool,
    /// Before a commit or a prepare. It may write, and its failure rolls the transaction back.
    pub before_commit: fn() -> Result<()>,
    /// It must not fail.
    pub after_end: fn(Outcome),
    /// Gets the savepoint's number. It must not fail.
    pub after_savepoint_rollback: fn(u32),
}

impl Listener {
    pub const IDLE: Self =
        Self { has_work: || false, before_commit: || Ok(()), after_end: |_| (), after_savepoint_rollback: |_| () };
}

static LISTENERS: Local<OnceCell<&'static [Listener]>> = Local::new(OnceCell::new());
static MUST_REPLICATE: Local<Cell<bool>> = Local::new(Cell::new(false));
static FLUSHES_LATE: Local<Cell<bool>> = Local::new(Cell::new(false));

/// Makes this transaction's commit wait for the disk and the synchronous standbys, whatever `synchronous_commit` says.
pub fn require_replicated_commit() {
    MUST_REPLICATE.set(true);
}

/// The same, but the commit frees its locks before it waits. Only for writes that nobody acts on without writing too.
pub fn require_late_replicated_commit() {
    MUST_REPLICATE.set(true);
    FLUSHES_LATE.set(true);
}

fn listeners() -> impl Iterator<Item = &'static Listener> {
    LISTENERS.get().copied().into_iter().flatten()
}

fn before_commit() -> Result<()> {
    for listener in listeners().filter(|listener| (listener.has_work)()) {
        transaction::with_snapshot(|| transaction::even_if_read_only(listener.before_commit))?;
    }
    // Only now, as a function's SET clause or a savepoint would undo it.
    if MUST_REPLICATE.get() && guc::show(c"synchronous_commit") != "remote_apply" {
        guc::set_for_transaction(c"synchronous_commit", c"on");
    }
    Ok(())
}

unsafe extern "C-unwind" fn on_transaction(event: XactEvent::Type, _: *mut c_void) {
    let outcome = match event {
        XactEvent::XACT_EVENT_PRE_COMMIT | XactEvent::XACT_EVENT_PRE_PREPARE
            if MUST_REPLICATE.get() || listeners().any(|listener| (listener.has_work)()) =>
        {
            // SAFETY: PostgreSQL calls this.
            unsafe { report::at_boundary(before_commit) };
            if FLUSHES_LATE.get() && event == XactEvent::XACT_EVENT_PRE_COMMIT {
                late_flush::begin();
            }
            return;
        }
        XactEvent::XACT_EVENT_COMMIT => Outcome::Committed,
        XactEvent::XACT_EVENT_PREPARE => Outcome::Prepared,
        XactEvent::XACT_EVENT_ABORT => Outcome::RolledBack,
        _ => return,
    };
    MUST_REPLICATE.set(false);
    FLUSHES_LATE.set(false);
    listeners().for_each(|listener| (listener.after_end)(outcome));
}

unsafe extern "C-unwind" fn on_savepoint(event: SubXactEvent::Type, savepoint: u32, _parent: u32, _: *mut c_void) {
    if event == SubXactEvent::SUBXACT_EVENT_ABORT_SUB {
        listeners().for_each(|listener| (listener.after_savepoint_rollback)(savepoint));
    }
}

pub fn listen(listeners: &'static [Listener]) {
    LISTENERS.get_or_init(|| listeners);
    // SAFETY: the callbacks are static.
    unsafe {
        pg_sys::RegisterXactCallback(Some(on_transaction), std::ptr::null_mut());
        pg_sys::RegisterSubXactCallback(Some(on_savepoint), std::ptr::null_mut());
    }
}
