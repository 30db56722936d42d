//! The GAPLESS numbers that this transaction has taken by a call, and has not stored in a bound column.

use crate::pg::{Listener, TransactionMap, UserTable, trigger, user_table};
use crate::registry::{self, Registration};
use crate::store::deferred_counters::Key;
use crate::store::{bindings, deferred_counters};
use id_gen_core::{Error, Result, SqlState, quoted};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
struct Numbers {
    /// The last of each range, by its first.
    ranges: BTreeMap<i64, i64>,
    /// The first that was taken while a column was bound.
    owed_from: Option<i64>,
}

static TAKEN: TransactionMap<Key, Numbers> = TransactionMap::new();

pub const LISTENER: Listener = Listener {
    has_work: || !owed().is_empty(),
    before_commit: refuse_gap,
    after_end: |_| TAKEN.clear(),
    after_savepoint_rollback: |savepoint| TAKEN.undo(savepoint),
};

pub fn add(registration: &Registration, scope: &str, period: i32, first: i64, last: i64) -> Result<()> {
    // No trigger fires under the replica role, so nothing could be stored.
    let is_owed = !trigger::is_replicating() && bindings::first_of(registration.name())?.is_some();
    TAKEN.change(deferred_counters::key(registration, scope, period), |Numbers { ranges, owed_from }| {
        *owed_from = owed_from.or(is_owed.then_some(first));
        match ranges.last_entry().filter(|range| *range.get() == first - 1) {
            Some(mut range) => *range.get_mut() = last,
            None => drop(ranges.insert(first, last)),
        }
    });
    Ok(())
}

/// False unless the number was among them.
pub fn remove(registration: &Registration, scope: &str, period: i32, number: i64) -> bool {
    !TAKEN.is_unused()
        && TAKEN.change(deferred_counters::key(registration, scope, period), |Numbers { ranges, .. }| {
            let Some((&first, &last)) = ranges.range(..=number).next_back().filter(|(_, last)| **last >= number) else {
                return false;
            };
            ranges.remove(&first);
            ranges.extend([(first, number - 1), (number + 1, last)].into_iter().filter(|(first, last)| first <= last));
            true
        })
}

fn owed() -> Vec<(Key, i64)> {
    TAKEN.collect(|key, Numbers { ranges, owed_from }| {
        let owed_from = (*owed_from)?;
        let (first, _) = ranges.iter().find(|(_, last)| **last >= owed_from)?;
        Some((key.clone(), owed_from.max(*first)))
    })
}

fn refuse_gap() -> Result<()> {
    for ((key, period, scope), number) in owed() {
        // The transaction may have released the column, or reset the namespace, since.
        let Some(binding) = bindings::first_of(&key.name)? else { continue };
        let Some(registration) = registry::find_by_slot_key(&key)? else { continue };
        let table = UserTable::lock(binding.table, user_table::READ).map(|table| table.name).unwrap_or_default();
        let in_scope = if scope.is_empty() { scope } else { format!(" in scope {}", quoted(&scope)) };
        let id = registration.id_of(period, number);
        let message = format!("number {id}{in_scope} was taken and not stored, which would leave a gap");
        let hint = format!(
            "id_gen.number_column numbers column {} of table {table}. Leave that NULL, and read the number from RETURNING.",
            quoted(&binding.column)
        );
        return Err(Error::new(SqlState::GAP, message, hint).about(&key.name));
    }
    Ok(())
}
