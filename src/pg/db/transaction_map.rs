//! Values that belong to the current transaction, and go back when it rolls back to a savepoint.

use super::transaction;
use crate::pg::Local;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use std::cell::RefCell;
use std::hash::Hash;

pub struct TransactionMap<Key, Value>(Local<RefCell<Option<Contents<Key, Value>>>>);

struct Contents<Key, Value> {
    /// Each with the savepoint under which it was last copied to `undo`.
    values: IndexMap<Key, (u32, Value), RandomState>,
    /// A savepoint, the index of a value that changed under it, and that value before.
    undo: Vec<(u32, usize, Value)>,
}

impl<Key: Hash + Eq, Value: Clone + Default> TransactionMap<Key, Value> {
    pub const fn new() -> Self {
        Self(Local::new(RefCell::new(None)))
    }

    pub fn is_unused(&self) -> bool {
        self.0.borrow().is_none()
    }

    pub fn read<T>(&self, key: &Key, read: impl FnOnce(&Value) -> T) -> Option<T> {
        self.0.borrow().as_ref()?.values.get(key).map(|(_, value)| read(value))
    }

    pub fn collect<T>(&self, mut read: impl FnMut(&Key, &Value) -> Option<T>) -> Vec<T> {
        self.0.borrow().iter().flat_map(|all| &all.values).filter_map(|(key, (_, value))| read(key, value)).collect()
    }

    pub fn change<T>(&self, key: Key, change: impl FnOnce(&mut Value) -> T) -> T {
        let (mut contents, savepoint) = (self.0.borrow_mut(), transaction::savepoint());
        let Contents { values, undo } =
            contents.get_or_insert_with(|| Contents { values: IndexMap::default(), undo: Vec::new() });
        let entry = values.entry(key);
        let index = entry.index();
        let (copied_under, value) = entry.or_default();
        if std::mem::replace(copied_under, savepoint) != savepoint && savepoint != transaction::NO_SAVEPOINT {
            undo.push((savepoint, index, value.clone()));
        }
        change(value)
    }

    pub fn undo(&self, savepoint: u32) {
        if let Some(Contents { values, undo }) = self.0.borrow_mut().as_mut() {
            while let Some((_, index, before)) = undo.pop_if(|change| change.0 >= savepoint) {
                values[index] = (0, before);
            }
        }
    }

    pub fn clear(&self) {
        self.0.take();
    }
}
