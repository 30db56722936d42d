//! Errors on their way to PostgreSQL, and back.
//!
//! pgrx's own guard would read every message as UTF-8, lose SQLSTATEs that it does not know, and send a backtrace.

use super::text;
use crate::pg::Local;
use id_gen_core::{Error, Result, SqlState};
use pgrx::pg_sys::{self, panic::CaughtError};
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::ffi::{c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

unsafe extern "C-unwind" {
    fn errstart(level: c_int, domain: *const c_char) -> bool;
    fn errcode(code: c_int) -> c_int;
    fn errmsg_internal(format: *const c_char, ...) -> c_int;
    fn errdetail_internal(format: *const c_char, ...) -> c_int;
    fn errhint(format: *const c_char, ...) -> c_int;
    fn errfinish(file: *const c_char, line: c_int, function: *const c_char);
    fn ThrowErrorData(error: *mut pg_sys::ErrorData);
}

/// An error in PostgreSQL's memory, so that raising it leaves nothing to drop.
#[derive(Clone, Copy)]
struct Report {
    code: c_int,
    message: *const c_char,
    detail: Option<*const c_char>,
    hint: *const c_char,
}

impl Report {
    fn new(error: &Error) -> Self {
        let copy = |text: &str| {
            // SAFETY: the argument is a C string.
            unsafe { pg_sys::pstrdup(text::c_string(text::to_database(text)).as_ptr()) }.cast_const()
        };
        Self {
            code: error
                .state
                .0
                .iter()
                .rev()
                .fold(0, |code, byte| code << 6 | c_int::from(byte.wrapping_sub(b'0') & 63)),
            message: copy(&error.message),
            detail: (!error.detail.is_empty()).then(|| copy(&error.detail)),
            hint: copy(&error.hint),
        }
    }

    /// # Safety
    /// This may jump out, so no caller up to the next `sigsetjmp` may own anything with a `Drop`.
    unsafe fn emit(self, level: u32) {
        // SAFETY: the steps of `ereport`, with C strings for each `%s`.
        unsafe {
            if errstart(level as c_int, std::ptr::null()) {
                errcode(self.code);
                errmsg_internal(c"%s".as_ptr(), self.message);
                if let Some(detail) = self.detail {
                    errdetail_internal(c"%s".as_ptr(), detail);
                }
                errhint(c"%s".as_ptr(), self.hint);
                errfinish(c"id_gen".as_ptr(), 0, std::ptr::null());
            }
        }
    }
}

/// The last report that PostgreSQL made below a boundary.
static ORIGINAL: Local<Cell<*mut pg_sys::ErrorData>> = Local::new(Cell::new(std::ptr::null_mut()));

/// A context callback, as that sees a report before pgrx does.
unsafe extern "C-unwind" fn keep_original(_: *mut c_void) {
    unsafe extern "C-unwind" {
        fn CopyErrorData() -> *mut pg_sys::ErrorData;
    }
    static MEMORY: Local<OnceCell<pg_sys::MemoryContext>> = Local::new(OnceCell::new());
    // SAFETY: a report is being made. Its copy lasts until the next, in a context that holds nothing else.
    unsafe {
        let memory = *MEMORY.get_or_init(|| {
            pg_sys::AllocSetContextCreateInternal(pg_sys::TopMemoryContext, c"id_gen error".as_ptr(), 0, 8192, 8192)
        });
        ORIGINAL.set(std::ptr::null_mut());
        pg_sys::MemoryContextReset(memory);
        let previous = pg_sys::MemoryContextSwitchTo(memory);
        ORIGINAL.set(CopyErrorData());
        pg_sys::MemoryContextSwitchTo(previous);
    }
}

/// The PostgreSQL error behind a panic; or, for any other panic, an error of our own.
fn cause_of(panic: Box<dyn Any + Send>) -> Result<&'static mut pg_sys::ErrorData> {
    let report = match panic.downcast_ref() {
        Some(CaughtError::PostgresError(report)) => {
            // SAFETY: null or a copy, which the caller uses before the next report.
            let original = unsafe { ORIGINAL.take().as_mut() };
            if let Some(original) = original.filter(|original| original.lineno as u32 == report.line_number()) {
                return Ok(original);
            }
            Some(report)
        }
        _ => panic.downcast_ref::<pg_sys::panic::ErrorReportWithLevel>(),
    };
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    Err(match report {
        Some(report) => {
            Error { state: state_of(report.sql_error_code() as c_int), ..Error::transient(report.message()) }
        }
        None => Error::new(SqlState(*b"XX000"), text.unwrap_or("id_gen failed"), "Report this as a fault of id_gen."),
    })
}

fn state_of(code: c_int) -> SqlState {
    SqlState([0, 6, 12, 18, 24].map(|shift| (code >> shift & 63) as u8 + b'0'))
}

/// Runs Rust code that PostgreSQL has called, and raises its error or panic as a PostgreSQL error.
///
/// # Safety
/// No Rust frame between here and PostgreSQL owns anything with a `Drop`.
pub unsafe fn at_boundary<T: Copy>(body: impl FnOnce() -> Result<T>) -> T {
    // SAFETY: by the contract above. The callback is taken off the stack before this frame ends.
    unsafe {
        let previous = pg_sys::error_context_stack;
        let mut callback =
            pg_sys::ErrorContextCallback { previous, callback: Some(keep_original), arg: std::ptr::null_mut() };
        pg_sys::error_context_stack = &raw mut callback;
        let outcome = catch_unwind(AssertUnwindSafe(body));
        pg_sys::error_context_stack = previous;
        let cause = match outcome {
            Ok(Ok(value)) => return value,
            Ok(Err(error)) => Err(error),
            Err(panic) => cause_of(panic),
        };
        match pg_sys::panic::pgrx_extern_c_guard(|| cause.map(for_caller).map_err(|error| Report::new(&error))) {
            Ok(original) => ThrowErrorData(original),
            Err(report) => report.emit(pg_sys::PGERROR),
        }
        unreachable!("an ERROR does not return")
    }
}

/// Leaves out our own statements, and what would not outlive the next report.
fn for_caller(original: &mut pg_sys::ErrorData) -> *mut pg_sys::ErrorData {
    (original.context, original.internalquery, original.internalpos) = (std::ptr::null_mut(), std::ptr::null_mut(), 0);
    (original.filename, original.funcname) = (c"id_gen".as_ptr(), std::ptr::null());
    (original.domain, original.context_domain) = (std::ptr::null(), std::ptr::null());
    original
}

pub fn warn(warning: &Error) {
    let report = Report::new(&Error { state: SqlState::WARNING, ..warning.clone() });
    // SAFETY: the closure owns nothing, and the boundary catches the cancel that a report may let in.
    unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| report.emit(pg_sys::WARNING)) }
}

/// Turns a PostgreSQL error into an `Err`. The caller must then roll back whatever transaction it was in.
pub fn catch<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    described(catch_unwind(AssertUnwindSafe(body)), text::label_from_c)
}

/// For a wait that holds nothing, outside any transaction.
pub fn despite_cancel(wait: impl FnOnce()) {
    let _cancelled = catch_unwind(AssertUnwindSafe(wait));
}

/// `catch`, with a rollback that leaves a transaction in which the message can be converted.
pub fn catch_and_end<T>(body: impl FnOnce() -> Result<T>, end: impl FnOnce(bool)) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    end(matches!(outcome, Ok(Ok(_))));
    described(outcome, text::from_c)
}

fn described<T>(
    outcome: std::thread::Result<Result<T>>,
    read: unsafe fn(*const c_char) -> Option<String>,
) -> Result<T> {
    outcome.unwrap_or_else(|panic| {
        let original = cause_of(panic)?;
        let state = state_of(original.sqlerrcode);
        // SAFETY: each is null or a C string.
        let [message, context, query] =
            [original.message, original.context, original.internalquery].map(|text| unsafe { read(text) });
        // A lock timeout does not say what was locked. Its statement does.
        let statement = query.or(context).filter(|_| state == SqlState::NOT_IN_TIME).unwrap_or_default();
        Err(Error { state, ..Error::transient(message.unwrap_or_default()).with_detail(statement) })
    })
}
