//! Hearing of a TRUNCATE. A trigger on a partitioned table would miss that of a single partition.

use super::table::Table;
use crate::pg::{Local, report};
use id_gen_core::Result;
use pgrx::pg_sys::{self, ObjectAccessType, Oid};
use std::cell::OnceCell;
use std::ffi::{c_int, c_void};

type Check = fn(Table) -> Result<()>;

static HOOKS: Local<OnceCell<(Check, pg_sys::object_access_hook_type)>> = Local::new(OnceCell::new());

/// `check` gets each table with triggers that is about to be truncated, and may refuse it.
pub fn listen(check: Check) {
    unsafe extern "C-unwind" fn hook(
        access: ObjectAccessType::Type,
        class: Oid,
        table: Oid,
        part: c_int,
        more: *mut c_void,
    ) {
        let Some(&(check, earlier)) = HOOKS.get() else { return };
        let has_triggers = || Table(table).catalog(|class| class.relhastriggers) == Some(true);
        // SAFETY: PostgreSQL calls this, and the earlier hook gets the same arguments.
        unsafe {
            earlier.inspect(|earlier| earlier(access, class, table, part, more));
            if access == ObjectAccessType::OAT_TRUNCATE {
                report::at_boundary(|| if has_triggers() { check(Table(table)) } else { Ok(()) });
            }
        }
    }
    // SAFETY: swaps a global.
    HOOKS.get_or_init(|| (check, unsafe { std::ptr::replace(&raw mut pg_sys::object_access_hook, Some(hook)) }));
}
