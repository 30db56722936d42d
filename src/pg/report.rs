//! Errors on their way to PostgreSQL, and back.

use super::text;
use id_gen_core::{Error, Result, SqlState};
use pgrx::pg_sys::{self, panic::CaughtError};
use std::ffi::{c_char, c_int};
use std::panic::AssertUnwindSafe;

unsafe extern "C-unwind" {
    fn errstart(level: c_int, domain: *const c_char) -> bool;
    fn errcode(code: c_int) -> c_int;
    fn errmsg_internal(format: *const c_char, ...) -> c_int;
    fn errdetail_internal(format: *const c_char, ...) -> c_int;
    fn errhint(format: *const c_char, ...) -> c_int;
    fn errfinish(file: *const c_char, line: c_int, function: *const c_char);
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

/// Runs Rust code that PostgreSQL has called, and raises its error or panic as a PostgreSQL error.
///
/// # Safety
/// No Rust frame between here and PostgreSQL owns anything with a `Drop`.
pub unsafe fn at_boundary<T: Copy>(body: impl FnOnce() -> Result<T>) -> T {
    // SAFETY: by the contract above.
    unsafe {
        match pg_sys::panic::pgrx_extern_c_guard(|| body().map_err(|error| Report::new(&error))) {
            Ok(value) => value,
            Err(report) => {
                report.emit(pg_sys::PGERROR);
                unreachable!("an ERROR does not return")
            }
        }
    }
}

pub fn warn(warning: &Error) {
    let report = Report::new(warning);
    // SAFETY: the closure owns nothing, and the boundary catches the cancel that a report may let in.
    unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| report.emit(pg_sys::WARNING)) }
}

/// Turns a PostgreSQL error into an `Err`. The caller must then roll back whatever transaction it was in.
pub fn catch<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let to_error = |caught| {
        let (CaughtError::PostgresError(report)
        | CaughtError::ErrorReport(report)
        | CaughtError::RustPanic { ereport: report, .. }) = caught;
        let code = report.sql_error_code() as isize;
        let state = SqlState([0, 6, 12, 18, 24].map(|shift| (code >> shift & 63) as u8 + b'0'));
        let message = match state {
            SqlState::NOT_IN_TIME => "another transaction holds a lock on its row or table in schema id_gen",
            _ => report.message(),
        };
        Err(Error { state, ..Error::passing(message) })
    };
    pgrx::PgTryBuilder::new(AssertUnwindSafe(body)).catch_others(to_error).execute()
}
