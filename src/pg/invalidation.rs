//! Hearing of changes to tables and roles, which pgrx does not wrap.

use pgrx::pg_sys::{self, Datum, Oid};
use std::ffi::c_int;

/// Calls `on_table` when a table may have changed, with an invalid OID if any may have, and
/// `on_roles` when a role or its members may have. Neither may panic.
pub fn listen(on_table: fn(Oid), on_roles: fn()) {
    unsafe extern "C-unwind" fn table_changed(callback: Datum, table: Oid) {
        // SAFETY: registered below with this type.
        (unsafe { std::mem::transmute::<usize, fn(Oid)>(callback.value()) })(table);
    }
    unsafe extern "C-unwind" fn roles_changed(callback: Datum, _cache: c_int, _hash: u32) {
        // SAFETY: registered below with this type.
        (unsafe { std::mem::transmute::<usize, fn()>(callback.value()) })();
    }
    use pg_sys::SysCacheIdentifier::{AUTHMEMROLEMEM, AUTHOID, DATABASEOID};
    // SAFETY: the callbacks are static.
    unsafe {
        pg_sys::CacheRegisterRelcacheCallback(Some(table_changed), Datum::from(on_table as usize));
        // A database's owner is the member of pg_database_owner.
        for cache in [AUTHOID, AUTHMEMROLEMEM, DATABASEOID] {
            pg_sys::CacheRegisterSyscacheCallback(cache as c_int, Some(roles_changed), Datum::from(on_roles as usize));
        }
    }
}

/// Runs the listeners for what other sessions have committed.
pub fn hear_changes() {
    // SAFETY: no precondition.
    unsafe { pg_sys::AcceptInvalidationMessages() }
}
