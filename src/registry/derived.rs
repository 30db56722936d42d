//! What a backend works out from the extension's tables, and keeps until the registry changes.

use super::cache;
use crate::pg::{Local, Table, invalidation};
use id_gen_core::Result;
use std::cell::RefCell;

/// With `cache::changes` at its load.
pub struct Derived<T>(Local<RefCell<Option<(u64, T)>>>);

impl<T: Clone> Derived<T> {
    pub const fn new() -> Self {
        Self(Local::new(RefCell::new(None)))
    }

    /// As it is committed now. None, which is not kept, if `registry` finds no table that it can use.
    pub fn get(&self, registry: impl FnOnce() -> Option<Table>, load: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        invalidation::hear_changes();
        let changes = cache::changes();
        if let Some((_, value)) = self.0.borrow().as_ref().filter(|(loaded_at, _)| *loaded_at == changes) {
            return Ok(Some(value.clone()));
        }
        let Some(registry) = registry() else { return Ok(None) };
        // Before the load, so that a change during it is not missed.
        cache::watch(registry.0);
        let value = load()?;
        self.0.replace(Some((changes, value.clone())));
        Ok(Some(value))
    }
}
