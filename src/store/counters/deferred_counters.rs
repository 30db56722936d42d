//! Locked counter rows that this transaction counts in memory, and writes at its end.
//!
//! Each write leaves a row version that the next must step over, so a long run of them takes quadratic time.

use crate::pg::{Listener, TransactionMap};
use crate::registry::{self, Registration};
use crate::shmem::NamespaceKey;
use crate::store::{hash, write};
use id_gen_core::{Error, Result, quoted};

/// Up to here, the transaction sees its numbers in `id_counter` at once.
const WRITES_MAX: u32 = 100;

#[derive(Clone, Default)]
struct Counter {
    writes: u32,
    /// What the last of them left in the row. While there is one, this transaction has the row's lock.
    written: i64,
    deferred: Option<i64>,
}

/// A namespace, a period and a scope.
pub type Key = (NamespaceKey, i32, String);

static COUNTERS: TransactionMap<Key, Counter> = TransactionMap::new();

pub const LISTENER: Listener = Listener {
    has_work: || !unwritten().is_empty(),
    before_commit: write_all,
    after_end: |_| COUNTERS.clear(),
    after_savepoint_rollback: |savepoint| COUNTERS.undo(savepoint),
};

pub fn key(registration: &Registration, scope: &str, period: i32) -> Key {
    (registration.slot_key(), period, scope.into())
}

pub fn get(registration: &Registration, scope: &str, period: i32) -> Option<i64> {
    if COUNTERS.is_unused() {
        return None;
    }
    COUNTERS.read(&key(registration, scope, period), |counter| counter.deferred)?
}

pub fn greatest(registration: &Registration, period: i32) -> Option<i64> {
    let wanted = (registration.slot_key(), period);
    COUNTERS
        .collect(|(key, period, _), counter| counter.deferred.filter(|_| (*key, *period) == wanted))
        .into_iter()
        .max()
}

/// The row now holds `last`.
pub fn note_write(registration: &Registration, scope: &str, period: i32, last: i64) {
    COUNTERS.change(key(registration, scope, period), |counter| {
        (counter.writes, counter.written) = (counter.writes + 1, last);
        counter.deferred = (counter.deferred.is_some() || counter.writes >= WRITES_MAX).then_some(last);
    });
}

/// Only after `note_write`.
pub fn set(registration: &Registration, scope: &str, period: i32, last: i64) {
    COUNTERS.change(key(registration, scope, period), |counter| counter.deferred = Some(last));
}

fn unwritten() -> Vec<(Key, i64, i64)> {
    COUNTERS.collect(|key, Counter { writes, written, deferred }| {
        deferred.filter(|last| last != written || *writes >= WRITES_MAX).map(|last| (key.clone(), *written, last))
    })
}

fn write_all() -> Result<()> {
    for counters in unwritten().chunk_by(|one, next| one.0.0 == next.0.0) {
        // The transaction may have removed the namespace or the extension since.
        if registry::namespaces_table().is_err() || registry::find_by_slot_key(&counters[0].0.0)?.is_none() {
            continue;
        }
        for ((key, period, scope), written, last) in counters {
            let sql = "UPDATE id_gen.id_counter SET last_value = greatest(nullif(last_value, $4), $5)
                       WHERE namespace = $1 AND period = $2 AND scope_hash = $3";
            if !write(sql, &[&key.name.as_str(), period, &hash(scope), written, last])? {
                let message = format!("the counter of scope {} is gone, so its numbers cannot commit", quoted(scope));
                let hint = "Leave the rows of id_gen.id_counter in place while a transaction takes numbers.";
                return Err(Error::wrong_state(message, hint).about(&key.name));
            }
        }
    }
    Ok(())
}
