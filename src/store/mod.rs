//! The extension's tables. Everything here runs in its caller's transaction.

pub mod authority;
pub mod bindings;
pub mod changes;
pub mod client_workers;
pub mod counters;
pub mod holders;
mod keys;
pub mod log;
pub mod marks;
pub mod membership;
pub mod namespaces;
pub mod replication;
pub mod rights;
pub mod workers;

pub use counters::{deferred_counters, rewinds};
pub use keys::{key_notes, key_rows, template_keys};

use crate::pg::db::spi::{Parameter, Row};
use crate::pg::{Local, Oid, guc, role, spi};
use crate::registry;
use id_gen_core::{Error, Result};
use sha2::{Digest, Sha256};
use std::cell::Cell;

/// This database, as the storage of the core crate's authority.
pub struct Tables;

static IS_INTERNAL_WRITE: Local<Cell<bool>> = Local::new(Cell::new(false));

/// Whether the running statement is this module's, which the tables' guards let through.
pub fn is_internal_write() -> bool {
    IS_INTERNAL_WRITE.get()
}

pub fn owner() -> Result<Oid> {
    registry::namespaces_table()?.owner().ok_or_else(|| Error::transient("extension id_gen is being dropped"))
}

/// Runs a statement as the tables' owner, and returns how many rows it processed.
fn run(sql: &'static str, parameters: &[&dyn Parameter], read: impl FnMut(&Row) -> Result<()>) -> Result<u64> {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_INTERNAL_WRITE.set(self.0);
        }
    }
    let owner = owner()?;
    let _restore = Restore(IS_INTERNAL_WRITE.replace(true));
    role::acting_as(owner, || spi::run(sql, parameters, read))
}

/// True if the statement touched a row.
pub fn write(sql: &'static str, parameters: &[&dyn Parameter]) -> Result<bool> {
    Ok(run(sql, parameters, |_| Ok(()))? > 0)
}

/// Whether a query gives a row.
pub fn exists(sql: &'static str, parameters: &[&dyn Parameter]) -> Result<bool> {
    write(sql, parameters)
}

/// For a statement that only takes locks.
pub fn lock(sql: &'static str, parameters: &[&dyn Parameter]) -> Result<()> {
    write(sql, parameters).map(drop)
}

/// `rows`, as they are committed now, for a query of the catalog. It is planned afresh, and free to scan.
pub fn latest_rows<T>(sql: &str, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    let scan = || spi::scan_latest(None, sql, |row| read(row).map(|value| rows.push(value)));
    role::acting_as(owner()?, || guc::with_setting(c"jit", c"off", scan)).map(|()| rows)
}

/// False until the extension is updated from 0.2.0.
fn is_updated() -> Result<bool> {
    Ok(registry::table(c"id_segment")?.column_number(c"pace").is_some())
}

/// For a statement on columns that 0.2.0 lacks.
pub fn write_if_updated(sql: &'static str, parameters: &[&dyn Parameter]) -> Result<()> {
    if is_updated()? { write(sql, parameters).map(drop) } else { Ok(()) }
}

pub fn rows<T>(sql: &'static str, parameters: &[&dyn Parameter], read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    run(sql, parameters, |row| read(row).map(|value| rows.push(value)))?;
    Ok(rows)
}

pub fn row<T>(sql: &'static str, parameters: &[&dyn Parameter], read: impl Fn(&Row) -> Result<T>) -> Result<Option<T>> {
    Ok(rows(sql, parameters, read)?.pop())
}

/// What a text of any length is indexed by. The hashes are stored, so this must never change.
pub fn hash(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}
