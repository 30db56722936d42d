//! Locked counter rows that this transaction has written so often that it now counts in memory, and writes at its end.
//!
//! Each write leaves a row version that the next must step over, so a long run of them takes quadratic time.

use super::write;
use crate::pg::db::transaction;
use crate::pg::db::transaction_end::Listener;
use crate::pg::process::local::Local;
use crate::registry::{self, Registration};
use crate::shmem::slots::NamespaceKey;
use id_gen_core::error::quoted;
use id_gen_core::{Error, Result, SqlState};
use indexmap::IndexMap;
use std::cell::RefCell;

/// Up to here, the transaction sees its numbers in `id_counter` at once.
const WRITES_MAX: u32 = 100;

#[derive(Default)]
struct Counter {
    writes: u32,
    /// Set by a write, and undone with it. So while there is one, this transaction has the row's lock.
    deferred: Option<i64>,
}

#[derive(Default)]
struct Counters {
    /// By namespace, period and scope.
    all: IndexMap<(NamespaceKey, i32, String), Counter>,
    /// A savepoint, the index of a counter that changed under it, and its value before.
    undo: Vec<(u32, usize, Option<i64>)>,
}

static COUNTERS: Local<RefCell<Option<Counters>>> = Local::new(RefCell::new(None));

pub const LISTENER: Listener = Listener {
    has_work: || COUNTERS.borrow().as_ref().is_some_and(|counters| !counters.undo.is_empty()),
    before_commit: write_all,
    after_end: |_| drop(COUNTERS.take()),
    after_savepoint_rollback: undo,
};

pub fn get(registration: &Registration, scope: &str, period: i32) -> Option<i64> {
    COUNTERS.borrow().as_ref()?.all.get(&(registration.slot_key(), period, scope.to_owned()))?.deferred
}

pub fn greatest(registration: &Registration, period: i32) -> Option<i64> {
    let (counters, wanted) = (COUNTERS.borrow(), (registration.slot_key(), period));
    let of_period = counters.as_ref()?.all.iter().filter(|((key, period, _), _)| (*key, *period) == wanted);
    of_period.filter_map(|(_, counter)| counter.deferred).max()
}

pub fn note_write(registration: &Registration, scope: &str, period: i32, last: i64) {
    let writes = {
        let mut counters = COUNTERS.borrow_mut();
        let counter =
            counters.get_or_insert_default().all.entry((registration.slot_key(), period, scope.into())).or_default();
        counter.writes += 1;
        counter.writes
    };
    if writes >= WRITES_MAX {
        set(registration, scope, period, last);
    }
}

pub fn set(registration: &Registration, scope: &str, period: i32, last: i64) {
    let (mut counters, savepoint) = (COUNTERS.borrow_mut(), transaction::savepoint());
    let Counters { all, undo } = counters.get_or_insert_default();
    let entry = all.entry((registration.slot_key(), period, scope.into()));
    let index = entry.index();
    let before = entry.or_default().deferred.replace(last);
    if undo.last().is_none_or(|change| (change.0, change.1) != (savepoint, index)) {
        undo.push((savepoint, index, before));
    }
}

fn undo(savepoint: u32) {
    if let Some(Counters { all, undo }) = COUNTERS.borrow_mut().as_mut() {
        while let Some((_, index, before)) = undo.pop_if(|change| change.0 >= savepoint) {
            all[index].deferred = before;
        }
    }
}

fn write_all() -> Result<()> {
    let Some(Counters { all, .. }) = COUNTERS.take() else { return Ok(()) };
    for ((key, period, scope), last) in all.into_iter().filter_map(|(key, counter)| Some((key, counter.deferred?))) {
        // The transaction may have removed the namespace or the extension since.
        if registry::namespaces_table().is_ok() && registry::find_by_slot_key(&key)?.is_some() {
            let sql = "UPDATE id_gen.id_counter SET last_value = greatest(last_value, $4)
                       WHERE namespace = $1 AND period = $2 AND scope_hash = $3";
            if !write(sql, &[&key.name.as_str(), &period, &super::hash(&scope), &last])? {
                let message = format!("the counter of scope {} is gone, so its numbers cannot commit", quoted(&scope));
                let hint = "Leave the rows of id_gen.id_counter in place while a transaction takes numbers.";
                return Err(Error::new(SqlState::WRONG_STATE, message, hint).about(&key.name));
            }
        }
    }
    Ok(())
}
