//! Hearing of what changes a table's rows without a row trigger. A TRUNCATE trigger on a partitioned table would miss
//! that of a single partition.

use super::table::Table;
use crate::pg::{Local, report};
use id_gen_core::Result;
use pgrx::pg_sys::{self, ObjectAccessType, Oid};
use std::cell::OnceCell;
use std::ffi::{c_int, c_void};

/// `pg_inherits`, which pgrx lacks.
const INHERITS: Oid = Oid::from_u32(2611);

/// Each hears only of tables that have triggers.
pub struct Hooks {
    /// It may refuse.
    pub before_truncate: fn(Table) -> Result<()>,
    /// Gets a parent, and the partition or child that it gains or loses. The command is half done, so it must run no SQL.
    pub on_child: fn(Table, Table),
}

static HOOKS: Local<OnceCell<(Hooks, pg_sys::object_access_hook_type)>> = Local::new(OnceCell::new());

pub fn listen(hooks: Hooks) {
    unsafe extern "C-unwind" fn hook(
        access: ObjectAccessType::Type,
        class: Oid,
        table: Oid,
        part: c_int,
        more: *mut c_void,
    ) {
        let Some((hooks, earlier)) = HOOKS.get() else { return };
        let with_triggers = |table| Some(Table(table)).filter(|it| it.catalog(|it| it.relhastriggers) == Some(true));
        // SAFETY: PostgreSQL calls this, with the `more` of that kind of access. The earlier hook gets the same.
        unsafe {
            earlier.inspect(|earlier| earlier(access, class, table, part, more));
            if access == ObjectAccessType::OAT_TRUNCATE {
                report::at_boundary(|| with_triggers(table).map_or(Ok(()), hooks.before_truncate));
            } else if access == ObjectAccessType::OAT_POST_ALTER && class == INHERITS {
                let parent = (*more.cast::<pg_sys::ObjectAccessPostAlter>()).auxiliary_id;
                report::at_boundary(|| {
                    Ok(with_triggers(parent).inspect(|parent| (hooks.on_child)(*parent, Table(table))))
                });
            }
        }
    }
    // SAFETY: swaps a global.
    HOOKS.get_or_init(|| (hooks, unsafe { std::ptr::replace(&raw mut pg_sys::object_access_hook, Some(hook)) }));
}
