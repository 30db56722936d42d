//! The registrations that the current transaction has made or renewed. No other process can see them yet.

use super::cache;
use crate::pg::Local;
use std::cell::RefCell;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Registered,
    /// By a restore or by logical replication, which bring its key and marks with them.
    Restored,
    /// `id_gen.reset` gave a committed namespace a new incarnation.
    Reset,
    /// A dump's mark did. A rollback brings the old one back, so counting in private would repeat IDs.
    Merged,
}

static ORIGINS: Local<RefCell<BTreeMap<i64, Origin>>> = Local::new(RefCell::new(BTreeMap::new()));

/// Returns the new registration's incarnation.
pub fn announce(origin: Origin) -> i64 {
    let incarnation = rand::random_range(1..=i64::MAX);
    ORIGINS.borrow_mut().insert(incarnation, origin);
    incarnation
}

pub fn origin(incarnation: i64) -> Option<Origin> {
    ORIGINS.borrow().get(&incarnation).copied()
}

pub fn any() -> bool {
    !ORIGINS.borrow().is_empty()
}

/// For the end of the transaction.
pub fn forget_all() {
    ORIGINS.borrow_mut().clear();
    cache::invalidate();
}
