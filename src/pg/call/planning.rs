//! Whether a STABLE function is called for a query's result, or only to plan or explain it. pgrx cannot tell.

use super::expression::node_as;
use super::value::{FromSql, ToSql};
use crate::pg::{Listener, Local};
use id_gen_core::Result;
use pgrx::pg_sys::{self, Datum, FuncExpr, FunctionCallInfo, Node, NodeTag, Oid};
use std::cell::Cell;
use std::ffi::c_int;

/// A plain EXPLAIN is starting its plan, which evaluates what prunes partitions.
static IS_EXPLAINING: Local<Cell<bool>> = Local::new(Cell::new(false));
static NEXT_HOOK: Local<Cell<pg_sys::ExecutorStart_hook_type>> = Local::new(Cell::new(None));

pub const LISTENER: Listener = Listener {
    after_end: |_| IS_EXPLAINING.set(false),
    after_savepoint_rollback: |_| IS_EXPLAINING.set(false),
    ..Listener::IDLE
};

pub fn listen() {
    // Without pgrx's guard, which every query of the server would pay for.
    unsafe extern "C-unwind" {
        fn standard_ExecutorStart(query: *mut pg_sys::QueryDesc, flags: c_int);
    }
    unsafe extern "C-unwind" fn on_start(query: *mut pg_sys::QueryDesc, flags: c_int) {
        let was_explaining = IS_EXPLAINING.replace(flags as u32 & pg_sys::EXEC_FLAG_EXPLAIN_ONLY != 0);
        // SAFETY: called as PostgreSQL would have. Nothing here has a `Drop`.
        unsafe { NEXT_HOOK.get().unwrap_or(standard_ExecutorStart)(query, flags) };
        IS_EXPLAINING.set(was_explaining);
    }
    // SAFETY: the hook is static, and chains to its predecessor.
    NEXT_HOOK.set(unsafe { std::ptr::replace(&raw mut pg_sys::ExecutorStart_hook, Some(on_start)) });
}

/// What the planner asks of a support function, and the answer.
pub struct SupportNode(*mut Node);

impl FromSql for SupportNode {
    unsafe fn from_sql(datum: Option<Datum>, _: &str) -> Result<Self> {
        Ok(Self(datum.unwrap_or(Datum::null()).cast_mut_ptr()))
    }
}

impl ToSql for SupportNode {
    fn to_sql(&self) -> Option<Datum> {
        Some(self.0.into())
    }
}

impl SupportNode {
    /// Gives a call that is being planned a place in the query's text. The copy that an estimate evaluates has none.
    pub fn mark_call(&self) -> Self {
        // SAFETY: the request is read as its tag says, and only the copy is changed.
        unsafe {
            let request = node_as::<pg_sys::SupportRequestSimplify>(self.0, NodeTag::T_SupportRequestSimplify);
            Self(request.map_or(std::ptr::null_mut(), |request| {
                let call = pg_sys::copyObjectImpl(request.fcall.cast()).cast::<FuncExpr>();
                (*call).location = 0;
                call.cast()
            }))
        }
    }
}

/// For a function that has `mark_call` for its support.
///
/// # Safety
/// `info` is that of the current call.
pub unsafe fn is_only_planned(info: FunctionCallInfo) -> bool {
    // SAFETY: the node is read as its tag says.
    let is_estimate = unsafe {
        let call = (*info).flinfo.as_ref().and_then(|site| node_as::<FuncExpr>(site.fn_expr, NodeTag::T_FuncExpr));
        call.is_some_and(|call| call.location < 0 && pg_sys::get_func_support(call.funcid) != Oid::INVALID)
    };
    is_estimate || IS_EXPLAINING.get()
}
