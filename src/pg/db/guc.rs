//! What pgrx lacks for settings: changing PostgreSQL's own, and the memory of a check hook.

use crate::pg::text;
use pgrx::guc::{GucSetting, GucValue};
use pgrx::pg_sys::{self, GucAction, GucContext, GucSource};
use std::ffi::{CStr, CString, c_char};

/// For a default that is not known until the server starts. The setting must not be defined yet.
pub fn set_default<T: GucValue>(setting: &GucSetting<T>, default: T::Raw) {
    // SAFETY: it points into a `Cell`, and the process has one thread.
    unsafe { setting.as_ptr().write(default) }
}

/// Makes a misspelt setting under `prefix` an error or a warning.
pub fn reserve_prefix(prefix: &CStr) {
    // SAFETY: the argument is a C string.
    unsafe {
        #[cfg(feature = "pg14")]
        pg_sys::EmitWarningsOnPlaceholders(prefix.as_ptr());
        #[cfg(not(feature = "pg14"))]
        pg_sys::MarkGUCPrefixReserved(prefix.as_ptr());
    }
}

/// A copy that a check hook may hand to PostgreSQL, which frees it. Null if memory is short.
pub fn owned_copy(text: &CStr) -> *mut c_char {
    // SAFETY: the argument is a C string, and each version gets the allocator that it frees with.
    unsafe {
        #[cfg(any(feature = "pg14", feature = "pg15"))]
        return libc::strdup(text.as_ptr());
        #[cfg(not(any(feature = "pg14", feature = "pg15")))]
        pg_sys::guc_strdup(pg_sys::LOG as _, text.as_ptr())
    }
}

/// # Safety
/// `value` is one that PostgreSQL passed to a check hook, which replaces it.
pub unsafe fn free(value: *mut c_char) {
    // SAFETY: by the contract above.
    unsafe {
        #[cfg(any(feature = "pg14", feature = "pg15"))]
        libc::free(value.cast());
        #[cfg(not(any(feature = "pg14", feature = "pg15")))]
        pg_sys::guc_free(value.cast());
    }
}

fn set(name: &CStr, value: &CStr, source: GucSource::Type, action: GucAction::Type) {
    // SAFETY: the arguments are C strings.
    unsafe {
        pg_sys::set_config_option(name.as_ptr(), value.as_ptr(), GucContext::PGC_SUSET, source, action, true, 0, false)
    };
}

/// For the life of the process, whatever the database, the role or a reload says.
pub fn pin(name: &CStr, value: &CStr) {
    set(name, value, GucSource::PGC_S_OVERRIDE, GucAction::GUC_ACTION_SET);
}

/// As `SET`.
pub fn set_for_session(name: &CStr, value: &CStr) {
    set(name, value, GucSource::PGC_S_SESSION, GucAction::GUC_ACTION_SET);
}

/// The number that `RESET` would give a setting.
pub fn reset_number(name: &CStr) -> Option<i64> {
    // SAFETY: the argument is a C string, and so is the result.
    unsafe { CStr::from_ptr(pg_sys::GetConfigOptionResetString(name.as_ptr())) }.to_str().ok()?.parse().ok()
}

/// As `SET LOCAL`.
pub fn set_for_transaction(name: &CStr, value: &CStr) {
    set(name, value, GucSource::PGC_S_SESSION, GucAction::GUC_ACTION_LOCAL);
}

/// As a function's `SET` clause. If `body` raises an error, the rollback restores the setting.
pub fn with_setting<T>(name: &CStr, value: &CStr, body: impl FnOnce() -> T) -> T {
    // SAFETY: no precondition.
    let level = unsafe { pg_sys::NewGUCNestLevel() };
    set(name, value, GucSource::PGC_S_SESSION, GucAction::GUC_ACTION_SAVE);
    let result = body();
    // SAFETY: the level is the one opened above. Whatever `body` set is undone too.
    unsafe { pg_sys::AtEOXact_GUC(false, level) };
    result
}

/// One of PostgreSQL's own settings.
pub fn show(name: &CStr) -> String {
    raw(name).map(|value| text::label(value.as_bytes())).unwrap_or_default()
}

/// None if there is no such setting.
pub fn raw(name: &CStr) -> Option<CString> {
    // SAFETY: the argument is a C string, and so is the result unless it is null.
    unsafe {
        let value = pg_sys::GetConfigOption(name.as_ptr(), true, false);
        (!value.is_null()).then(|| CStr::from_ptr(value).to_owned())
    }
}
