//! Hearing of changes to tables, roles and schemas, which pgrx does not wrap.

use crate::pg::Local;
use pgrx::pg_sys::SysCacheIdentifier::{self, AUTHMEMROLEMEM, AUTHOID, DATABASEOID, NAMESPACEOID};
use pgrx::pg_sys::{self, Datum, Oid};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::c_int;

/// A database's owner is the member of pg_database_owner.
pub const ROLES: &[SysCacheIdentifier::Type] = &[AUTHOID, AUTHMEMROLEMEM, DATABASEOID];
pub const SCHEMAS: &[SysCacheIdentifier::Type] = &[NAMESPACEOID];

/// Calls `on_change` when a table may have changed, with an invalid OID if any may have. It must not panic.
///
/// All share one callback: a process may have only ten, and Citus and logical decoding need most of them.
pub fn listen_to_tables(on_change: fn(Oid)) {
    type Listeners = Vec<fn(Oid)>;
    static LISTENERS: Local<RefCell<Listeners>> = Local::new(RefCell::new(Vec::new()));
    unsafe extern "C-unwind" fn changed(_: Datum, table: Oid) {
        LISTENERS.borrow().iter().for_each(|listener| listener(table));
    }
    if LISTENERS.borrow().is_empty() {
        // SAFETY: the callback is static.
        unsafe { pg_sys::CacheRegisterRelcacheCallback(Some(changed), Datum::null()) }
    }
    LISTENERS.borrow_mut().push(on_change);
}

/// The same for `ROLES` or `SCHEMAS`.
pub fn listen_to(caches: &[SysCacheIdentifier::Type], on_change: fn()) {
    unsafe extern "C-unwind" fn changed(callback: Datum, _cache: c_int, _hash: u32) {
        // SAFETY: registered below with this type.
        (unsafe { std::mem::transmute::<usize, fn()>(callback.value()) })();
    }
    for cache in caches {
        // SAFETY: the callback is static.
        unsafe {
            pg_sys::CacheRegisterSyscacheCallback(*cache as c_int, Some(changed), Datum::from(on_change as usize))
        }
    }
}

static CHANGES: Local<Cell<u64>> = Local::new(Cell::new(0));

/// For `CatalogCache`.
pub fn listen() {
    listen_to_tables(|_| CHANGES.update(|changes| changes + 1));
    listen_to(SCHEMAS, || CHANGES.update(|changes| changes + 1));
}

/// Values that are kept until any table or schema may have changed. Each has `CHANGES` from before its load.
pub struct CatalogCache<Key, Value>(Local<RefCell<BTreeMap<Key, (u64, Value)>>>);

impl<Key: Ord, Value: Clone> CatalogCache<Key, Value> {
    pub const fn new() -> Self {
        Self(Local::new(RefCell::new(BTreeMap::new())))
    }

    pub fn get<E>(&self, key: Key, load: impl FnOnce() -> Result<Value, E>) -> Result<Value, E> {
        let changes = CHANGES.get();
        if let Some((_, value)) = self.0.borrow().get(&key).filter(|(loaded_at, _)| *loaded_at == changes) {
            return Ok(value.clone());
        }
        let value = load()?;
        let mut values = self.0.borrow_mut();
        values.retain(|_, (loaded_at, _)| *loaded_at >= changes);
        Ok(values.entry(key).or_insert((changes, value)).1.clone())
    }
}

/// Runs the listeners for what other sessions have committed.
pub fn hear_changes() {
    // SAFETY: no precondition.
    unsafe { pg_sys::AcceptInvalidationMessages() }
}
