//! `id_counter`: the counters that callers lock.

pub mod deferred_counters;
pub mod rewinds;

use crate::pg::{Array, role, spi, transaction};
use crate::registry::Registration;
use crate::store::{exists, hash, owner, row, write};
use id_gen_core::{Result, SqlState};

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
    // The first costs a third less, and nearly always finds its row.
    let update = "UPDATE id_gen.id_counter SET last_value = last_value + $4
                  WHERE (namespace, period, scope_hash) = ($1, $3, $5) AND last_value + $4 <= $6 RETURNING last_value";
    let upsert = "INSERT INTO id_gen.id_counter AS c (namespace, scope, period, last_value, scope_hash)
                  VALUES ($1, $2, $3, $4, $5)
                  ON CONFLICT (namespace, period, scope_hash) DO UPDATE SET last_value = c.last_value + $4
                  WHERE c.last_value + $4 <= $6 RETURNING last_value";
    let scope_hash = hash(scope);
    let run = |sql| row(sql, &[&registration.name(), &scope, &period, &count, &scope_hash, &cap], |row| row.value());
    let last = run(update)?.map_or_else(|| run(upsert), |last| Ok(Some(last)))?;
    Ok(last.inspect(|last| deferred_counters::note_write(registration, scope, period, *last)))
}

/// Locks the counter, and returns the number that comes next; none past the cap. Only `spend` takes it.
pub fn peek(registration: &Registration, scope: &str, period: i32) -> Result<Option<i64>> {
    // The row is raised at once, as the number is nearly always spent. If not, the commit lowers it again.
    let next = add(registration, scope, period, 1)?;
    Ok(next.inspect(|next| deferred_counters::set(registration, scope, period, next - 1)))
}

/// Whether a number that `peek` gave still comes next.
pub fn is_next(registration: &Registration, scope: &str, period: i32, number: i64) -> bool {
    deferred_counters::get(registration, scope, period) == Some(number - 1)
}

pub fn spend(registration: &Registration, scope: &str, period: i32, number: i64) {
    deferred_counters::set(registration, scope, period, number);
}

/// Passes a number that a row has brought, in this transaction.
pub fn pass(registration: &Registration, scope: &str, period: i32, number: i64) -> Result<()> {
    // A counter at its cap gives nothing any more.
    if peek(registration, scope, period)?.is_some_and(|next| number >= next) {
        spend(registration, scope, period, number);
        return Ok(());
    }
    rewinds::Counter { registration, scope, period }.forget()
}

/// The same for many, each a scope, a period and a number. True if any counter was lower.
pub fn pass_all(registration: &Registration, numbers: &[(&str, i32, i64)]) -> Result<bool> {
    let mut has_moved = false;
    let mut rest = numbers.to_vec();
    rest.retain(|&(scope, period, number)| {
        let last = lift_deferred(registration, scope, period, number);
        has_moved |= last.is_some_and(|last| last < number);
        last.is_none() && number > 0
    });
    macro_rules! insert {
        ($on_conflict:literal) => {
            concat!(
                "INSERT INTO id_gen.id_counter AS c (namespace, scope, period, last_value, scope_hash)
                 SELECT $1, unnest($2), unnest($3), unnest($4), unnest($5) ",
                $on_conflict
            )
        };
    }
    let upsert = insert!(
        "ON CONFLICT (namespace, period, scope_hash) DO UPDATE SET last_value = excluded.last_value
         WHERE c.last_value < excluded.last_value"
    );
    // Into an empty series, a plain INSERT takes half the time.
    let is_empty = !exists("SELECT FROM id_gen.id_counter WHERE namespace = $1 LIMIT 1", &[&registration.name()])?;
    let inserted = is_empty.then(|| transaction::attempt(|| write_each(insert!(""), registration, &rest)));
    has_moved |= match inserted {
        Some(Err(error)) if error.state != SqlState::DUPLICATE => return Err(error),
        Some(Ok(has_inserted)) => has_inserted,
        _ => write_each(upsert, registration, &rest)?,
    };
    if exists("SELECT FROM id_gen._counter_advance WHERE namespace = $1 LIMIT 1", &[&registration.name()])? {
        let sql = "UPDATE id_gen._counter_advance a SET issued_max = least(number, advanced_to)
                   FROM unnest($3, $4, $5) AS given (period, number, hash)
                   WHERE (namespace, a.period, scope_hash) = ($1, given.period, hash) AND issued_max < number";
        write_each(sql, registration, numbers)?;
    }
    Ok(has_moved)
}

/// With arrays of the scopes, periods, numbers and hashes, in the order of the index.
fn write_each(sql: &'static str, registration: &Registration, numbers: &[(&str, i32, i64)]) -> Result<bool> {
    let mut rows: Vec<_> =
        numbers.iter().map(|&(scope, period, number)| (period, hash(scope), scope, number)).collect();
    rows.sort_unstable_by_key(|(period, hash, ..)| (*period, hash.first_chunk().copied().map(u64::from_be_bytes)));
    let (mut scopes, mut hashes) = (Array::of_text(rows.len(), 16), Array::of_bytea(rows.len(), 32));
    let (mut periods, mut numbers) = (Array::of_int64(rows.len()), Array::of_int64(rows.len()));
    for (period, hash, scope, number) in rows {
        scopes.push(scope);
        hashes.push(&hash);
        periods.extend(1, |_| period.into());
        numbers.extend(1, |_| number);
    }
    write(sql, &[&registration.name(), &scopes, &periods, &numbers, &hashes])
}

/// Every counter of a namespace as the running statement sees it: the scope, the period and the last number.
pub fn all(registration: &Registration) -> Result<Vec<(String, i32, i64)>> {
    // A name has no character that would need escaping.
    let sql =
        format!("SELECT scope, period, last_value FROM id_gen.id_counter WHERE namespace = '{}'", registration.name());
    let mut all = Vec::new();
    let read = |row: &spi::Row| {
        let (scope, period): (String, _) = (row.get(c"scope")?, row.get(c"period")?);
        let last = deferred_counters::get(registration, &scope, period).map_or_else(|| row.get(c"last_value"), Ok)?;
        all.push((scope, period, last));
        Ok(())
    };
    role::acting_as(owner()?, || spi::scan(None, &sql, read)).map(|()| all)
}

pub fn read(registration: &Registration, scope: &str, period: i32) -> Result<Option<i64>> {
    let sql = "SELECT last_value FROM id_gen.id_counter WHERE namespace = $1 AND period = $2 AND scope_hash = $3";
    match deferred_counters::get(registration, scope, period) {
        None => row(sql, &[&registration.name(), &period, &hash(scope)], |row| row.value()),
        deferred => Ok(deferred),
    }
}

/// True if the counter was lower.
pub fn lift(registration: &Registration, scope: &str, period: i32, past: i64) -> Result<bool> {
    if let Some(last) = lift_deferred(registration, scope, period, past) {
        return Ok(last < past);
    }
    let sql = "INSERT INTO id_gen.id_counter AS c (namespace, scope, period, last_value, scope_hash)
               SELECT $1, $2, $3, $4, $5 WHERE $4 > 0
               ON CONFLICT (namespace, period, scope_hash) DO UPDATE SET last_value = $4 WHERE c.last_value < $4";
    write(sql, &[&registration.name(), &scope, &period, &past, &hash(scope)])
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
    Ok(row(sql, &[&registration.name(), &period, &hash(scope)], |row| row.value())?
        .is_some_and(transaction::is_current))
}

/// The greatest counter of a period, over all scopes.
pub fn fullest(registration: &Registration, period: i32) -> Result<i64> {
    let sql = "SELECT coalesce(max(last_value), 0) FROM id_gen.id_counter WHERE namespace = $1 AND period = $2";
    Ok(row(sql, &[&registration.name(), &period], |row| row.value())?
        .max(deferred_counters::greatest(registration, period))
        .unwrap_or(0))
}
