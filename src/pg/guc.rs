//! Defining settings, and setting PostgreSQL's own.

use super::local::Local;
use super::text;
use pgrx::pg_sys::{self, GucAction, GucContext, GucSource};
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::ops::RangeInclusive;
use std::ptr::null;

pub use pg_sys::GucContext::{
    PGC_INTERNAL as FIXED, PGC_POSTMASTER as RESTART, PGC_SIGHUP as RELOAD, PGC_USERSET as USER,
};

pub struct Setting {
    pub name: &'static CStr,
    pub about: &'static CStr,
    pub context: GucContext::Type,
    pub flags: u32,
}

#[derive(Default)]
pub struct Hooks {
    pub check: pg_sys::GucStringCheckHook,
    pub assign: pg_sys::GucStringAssignHook,
    pub show: pg_sys::GucShowHook,
}

/// An integer or an enumeration.
pub struct Number(Local<Cell<c_int>>);

impl Number {
    pub const fn new(default: c_int) -> Self {
        Self(Local::new(Cell::new(default)))
    }

    pub fn get(&self) -> i32 {
        self.0.get()
    }

    /// Before it is defined.
    pub fn set_default(&self, default: i32) {
        self.0.set(default);
    }

    pub fn define(&'static self, setting: Setting, range: RangeInclusive<i32>) {
        let Setting { name, about, context, flags } = setting;
        let (min, max) = range.into_inner();
        // SAFETY: every pointer is static.
        unsafe {
            pg_sys::DefineCustomIntVariable(
                name.as_ptr(),
                about.as_ptr(),
                null(),
                self.0.as_ptr(),
                self.get(),
                min,
                max,
                context,
                flags as c_int,
                None,
                None,
                None,
            );
        }
    }

    /// The value is the index of the chosen word.
    pub fn define_choice(&'static self, setting: Setting, words: &[&'static CStr]) {
        let Setting { name, about, context, flags } = setting;
        let names = words.iter().map(|word| word.as_ptr()).chain([null()]);
        let entries: Vec<_> =
            names.zip(0..).map(|(name, val)| pg_sys::config_enum_entry { name, val, hidden: false }).collect();
        // SAFETY: every pointer is static, and the list ends in a null name.
        unsafe {
            pg_sys::DefineCustomEnumVariable(
                name.as_ptr(),
                about.as_ptr(),
                null(),
                self.0.as_ptr(),
                self.get(),
                entries.leak().as_ptr(),
                context,
                flags as c_int,
                None,
                None,
                None,
            );
        }
    }
}

pub struct Words(Local<Cell<*mut c_char>>);

impl Words {
    pub const fn new() -> Self {
        Self(Local::new(Cell::new(std::ptr::null_mut())))
    }

    pub fn get(&self) -> String {
        // SAFETY: PostgreSQL keeps it null or a C string.
        unsafe { text::from_c(self.0.get()) }.unwrap_or_default()
    }

    pub fn define(&'static self, setting: Setting, default: &str, hooks: Hooks) {
        let Setting { name, about, context, flags } = setting;
        let default = text::c_string(default).into_raw();
        // SAFETY: every pointer is static.
        unsafe {
            pg_sys::DefineCustomStringVariable(
                name.as_ptr(),
                about.as_ptr(),
                null(),
                self.0.as_ptr(),
                default,
                context,
                flags as c_int,
                hooks.check,
                hooks.assign,
                hooks.show,
            );
        }
    }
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
        pg_sys::guc_strdup(pg_sys::LOG as c_int, text.as_ptr())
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
    // SAFETY: the argument is a C string, and so is the result unless it is null.
    unsafe { text::from_c(pg_sys::GetConfigOption(name.as_ptr(), true, false)) }.unwrap_or_default()
}
