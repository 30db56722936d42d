//! `id_counter`: the counters that callers lock.

use super::{deferred_counters, row, write};
use crate::pg::db::transaction;
use crate::registry::Registration;
use id_gen_core::Result;

/// Adds `count` and returns the new value; none if that would exceed the cap. The row stays locked.
pub fn add(registration: &Registration, scope: &str, period: i32, count: i64) -> Result<Option<i64>> {
    let cap = registration.cap(period);
    if count > cap {
        return Ok(None);
    }
    if let Some(last) = deferred_counters::get(registration, scope, period) {
        let last = Some(last + count).filter(|last| *last <= cap);
        return Ok(last.inspect(|last| deferred_counters::set(registration, scope, period, *last)));
    }
    let sql = "INSERT INTO id_gen.id_counter AS c (namespace, scope, period, last_value, scope_hash)
               VALUES ($1, $2, $3, $4, $5)
               ON CONFLICT (namespace, period, scope_hash) DO UPDATE SET last_value = c.last_value + $4
               WHERE c.last_value + $4 <= $6 RETURNING last_value";
    let last =
        row(sql, &[&registration.name(), &scope, &period, &count, &super::hash(scope), &cap], |row| row.value())?;
    Ok(last.inspect(|last| deferred_counters::note_write(registration, scope, period, *last)))
}

pub fn read(registration: &Registration, scope: &str, period: i32) -> Result<Option<i64>> {
    let sql = "SELECT last_value FROM id_gen.id_counter WHERE namespace = $1 AND period = $2 AND scope_hash = $3";
    let stored = row(sql, &[&registration.name(), &period, &super::hash(scope)], |row| row.value())?;
    Ok(stored.max(deferred_counters::get(registration, scope, period)))
}

/// True if the counter was lower.
pub fn lift(registration: &Registration, scope: &str, period: i32, past: i64) -> Result<bool> {
    if let Some(last) = lift_deferred(registration, scope, period, past) {
        return Ok(last < past);
    }
    let sql = "INSERT INTO id_gen.id_counter AS c (namespace, scope, period, last_value, scope_hash)
               SELECT $1, $2, $3, $4, $5 WHERE $4 > 0
               ON CONFLICT (namespace, period, scope_hash) DO UPDATE SET last_value = $4 WHERE c.last_value < $4";
    write(sql, &[&registration.name(), &scope, &period, &past, &super::hash(scope)])
}

/// Enough for a row that was raised by other means. Returns the deferred value as it was, if there is one.
pub fn lift_deferred(registration: &Registration, scope: &str, period: i32, past: i64) -> Option<i64> {
    let last = deferred_counters::get(registration, scope, period)?;
    deferred_counters::set(registration, scope, period, last.max(past));
    Some(last)
}

/// Whether this transaction has written the counter, so that no other can until it ends.
pub fn is_held_here(registration: &Registration, scope: &str, period: i32) -> Result<bool> {
    let sql =
        "SELECT xmin::text::bigint FROM id_gen.id_counter WHERE namespace = $1 AND period = $2 AND scope_hash = $3";
    Ok(row(sql, &[&registration.name(), &period, &super::hash(scope)], |row| row.value())?
        .is_some_and(transaction::is_current))
}

/// The greatest counter of a period, over all scopes.
pub fn fullest(registration: &Registration, period: i32) -> Result<i64> {
    let sql = "SELECT coalesce(max(last_value), 0) FROM id_gen.id_counter WHERE namespace = $1 AND period = $2";
    Ok(row(sql, &[&registration.name(), &period], |row| row.value())?
        .max(deferred_counters::greatest(registration, period))
        .unwrap_or(0))
}
