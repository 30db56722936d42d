//! `id_gen.coordinator`, whose password must reach no view and no log; and `id_gen.follow_coordinator`.
//!
//! PostgreSQL stores an empty text, since `pg_monitor` can read what it stores and a reload logs any change
//! in that. The real text travels beside it, as the check hook's "extra", and superusers are shown it with
//! its secrets masked.

use super::Text;
use crate::pg::{Local, guc, libpq, process, role, text};
use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting};
use pgrx::{pg_guard, pg_sys};
use sha2::{Digest, Sha256};
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_void};

static PLACEHOLDER: Text = Text::new(c"");
static FOLLOWS: GucSetting<bool> = GucSetting::<bool>::new(false);
static REAL: Local<RefCell<Option<CString>>> = Local::new(RefCell::new(None));
static ON_CHANGE: Local<Cell<fn()>> = Local::new(Cell::new(|| ()));

pub fn get() -> Option<CString> {
    REAL.borrow().clone()
}

pub fn is_set() -> bool {
    REAL.borrow().is_some()
}

pub fn is_followed() -> bool {
    FOLLOWS.get() && is_set()
}

/// Tells whether the setting has changed, and nothing of its secrets.
pub fn hash() -> String {
    hex::encode(Sha256::digest(masked(&get().unwrap_or_default()).as_bytes()))
}

pub(super) fn define(on_change: fn()) {
    ON_CHANGE.set(on_change);
    let about = c"The connection string of the database that grants this server's segments and leases.";
    let (name, context, flags) = (c"id_gen.coordinator", GucContext::Sighup, GucFlags::SUPERUSER_ONLY);
    // SAFETY: each hook is guarded, or cannot fail.
    unsafe {
        GucRegistry::define_string_guc_with_hooks(
            name,
            about,
            c"",
            &PLACEHOLDER.0,
            context,
            flags,
            Some(check),
            Some(assign),
            Some(show),
        );
        GucRegistry::define_bool_guc_with_hooks(
            c"id_gen.follow_coordinator",
            c"Makes each member mirror its coordinator's registry.",
            c"",
            &FOLLOWS,
            GucContext::Sighup,
            GucFlags::empty(),
            None,
            Some(assign_follows),
            None,
        );
    }
}

fn masked(conninfo: &CStr) -> CString {
    let is_secret = |name: &str| name.contains("password") || name.contains("secret") || name.starts_with("scram_");
    match libpq::parse(conninfo) {
        None => c"(not a valid connection string)".into(),
        Some(options) if options.keys().any(|name| is_secret(name)) => {
            let shown = |(name, value): (&String, &CString)| {
                format!("{name}={}", if is_secret(name) { "********".into() } else { value.to_string_lossy() })
            };
            text::c_string(options.iter().map(shown).collect::<Vec<_>>().join(" "))
        }
        Some(_) => conninfo.into(),
    }
}

/// Accepts any text: a refused one would leave the setting empty, and the database issuing on its own.
#[pg_guard]
unsafe extern "C-unwind" fn check(
    value: *mut *mut c_char,
    extra: *mut *mut c_void,
    _source: pg_sys::GucSource::Type,
) -> bool {
    // SAFETY: PostgreSQL passes a C string that the hook may replace, and frees whatever it gets back.
    unsafe {
        let real = CStr::from_ptr(*value).to_owned();
        let stored = guc::owned_copy(c"");
        *extra = guc::owned_copy(&real).cast();
        if !stored.is_null() {
            guc::free(value.replace(stored));
        }
        !stored.is_null() && !(*extra).is_null()
    }
}

unsafe extern "C-unwind" fn assign(_placeholder: *const c_char, extra: *mut c_void) {
    // Its leader sends it only the placeholder. It keeps the text that it has from the postmaster.
    if process::is_starting_parallel_worker() {
        return;
    }
    // SAFETY: it is null, or the C string that `check` made.
    let real = (!extra.is_null()).then(|| unsafe { CStr::from_ptr(extra.cast()) }.to_owned());
    let real = real.filter(|real| !real.as_bytes().trim_ascii().is_empty());
    if REAL.replace(real.clone()) != real {
        ON_CHANGE.get()();
    }
}

unsafe extern "C-unwind" fn assign_follows(follows: bool, _extra: *mut c_void) {
    if follows != FOLLOWS.get() {
        ON_CHANGE.get()();
    }
}

/// GUC_SUPERUSER_ONLY lets `pg_monitor` through too.
#[pg_guard]
unsafe extern "C-unwind" fn show() -> *const c_char {
    static SHOWN: Local<RefCell<Option<CString>>> = Local::new(RefCell::new(None));
    let shown = get().filter(|_| role::is_superuser()).map(|real| masked(&real));
    SHOWN.borrow_mut().insert(shown.unwrap_or_default()).as_ptr()
}
