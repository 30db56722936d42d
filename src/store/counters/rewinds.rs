//! `_counter_advance`: how far a locked counter can be taken back.
//!
//! A row speaks only while its counter still stands where an `advance` left it, in this history of this table.

use crate::registry::Registration;
use crate::store::authority::stamp_across_crashes;
use crate::store::{counters, deferred_counters, hash, row, write};
use id_gen_core::Result;

pub struct Position {
    pub last: i64,
    /// No number above it was issued.
    pub issued_max: i64,
}

pub struct Counter<'a> {
    pub registration: &'a Registration,
    pub scope: &'a str,
    pub period: i32,
}

impl Counter<'_> {
    /// Locks the counter, so that the answer holds until the transaction ends. None if it has no row.
    fn lock(&self) -> Result<Option<Position>> {
        let Self { registration, scope, period } = *self;
        let (name, scope_hash) = (registration.name(), hash(scope));
        // By a write, which `counters::is_held_here` can see.
        let sql =
            "UPDATE id_gen.id_counter SET last_value = last_value WHERE (namespace, period, scope_hash) = ($1, $2, $3)";
        write(sql, &[&name, &period, &scope_hash])?;
        let Some(last) = counters::read(registration, scope, period)? else { return Ok(None) };
        let sql = "SELECT issued_max FROM id_gen._counter_advance
                   WHERE (namespace, period, scope_hash) = ($1, $2, $3) AND (advanced_to, stamp, incarnation) = ($4, $5, $6)
                   FOR UPDATE";
        let (stamp, incarnation) = (stamp_across_crashes()?, registration.incarnation);
        let issued_max = row(sql, &[&name, &period, &scope_hash, &last, &stamp, &incarnation], |row| row.value())?;
        Ok(Some(Position { last, issued_max: issued_max.unwrap_or(last) }))
    }

    fn note(&self, Position { last, issued_max }: Position) -> Result<()> {
        let Self { registration, scope, period } = *self;
        let sql =
            "WITH earlier AS (DELETE FROM id_gen._counter_advance WHERE (namespace, period, scope_hash) = ($1, $2, $3))
                   INSERT INTO id_gen._counter_advance SELECT $1, $2, $3, $4, $5, $6, $7 WHERE $5 < $4";
        let (stamp, incarnation) = (stamp_across_crashes()?, registration.incarnation);
        write(sql, &[&registration.name(), &period, &hash(scope), &last, &issued_max, &stamp, &incarnation]).map(drop)
    }

    /// Raises the counter. `is_issued` if a number of that value is in use. True if it was lower.
    pub fn advance(&self, past: i64, is_issued: bool) -> Result<bool> {
        let Self { registration, scope, period } = *self;
        // Without a row to lock, another transaction could issue the first numbers meanwhile.
        let sql = "INSERT INTO id_gen.id_counter (namespace, scope, period, last_value, scope_hash)
                   SELECT $1, $2, $3, 0, $4 WHERE $5 > 0 ON CONFLICT DO NOTHING";
        write(sql, &[&registration.name(), &scope, &period, &hash(scope), &past])?;
        let Some(Position { last, issued_max }) = self.lock()? else { return Ok(false) };
        self.note(Position { last: last.max(past), issued_max: issued_max.max(if is_issued { past } else { 0 }) })?;
        counters::lift(registration, scope, period, past)
    }

    /// All that the counter has passed counts as issued from now on.
    pub fn forget(&self) -> Result<()> {
        let sql = "DELETE FROM id_gen._counter_advance WHERE (namespace, period, scope_hash) = ($1, $2, $3)";
        write(sql, &[&self.registration.name(), &self.period, &hash(self.scope)]).map(drop)
    }

    /// Lowers the counter to `to`, unless a number above that was issued. Returns where it stood.
    pub fn rewind(&self, to: i64) -> Result<Position> {
        let Self { registration, scope, period } = *self;
        let position = self.lock()?.unwrap_or(Position { last: 0, issued_max: 0 });
        if (position.issued_max..position.last).contains(&to) {
            let sql =
                "UPDATE id_gen.id_counter SET last_value = $4 WHERE (namespace, period, scope_hash) = ($1, $2, $3)";
            write(sql, &[&registration.name(), &period, &hash(scope), &to])?;
            deferred_counters::note_write(registration, scope, period, to);
            self.note(Position { last: to, ..position })?;
        }
        Ok(position)
    }
}

/// For counters that come from elsewhere: all that they have passed counts as issued. None stands for every namespace.
pub fn forget(namespace: Option<&str>) -> Result<()> {
    match namespace {
        Some(name) => write("DELETE FROM id_gen._counter_advance WHERE namespace = $1", &[&name]),
        None => write("DELETE FROM id_gen._counter_advance", &[]),
    }
    .map(drop)
}
