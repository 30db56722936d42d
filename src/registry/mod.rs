//! The registry: its rows as they are committed now, and each backend's cache of them.

pub mod cache;

mod derived;

pub mod identify;
mod namespace;
pub mod overlap;
mod properties;
mod registration;
pub mod role;
pub mod rules;
pub mod stored_keys;
pub mod stored_rotations;
pub mod uncommitted;

pub use id_gen_core::authority::member::gone;
pub use namespace::Namespace;
pub use properties::properties;
pub use registration::{Mirroring, Registration, Row, Status};
pub use role::{Role, citus, following, hand_over};
pub use stored_keys::StoredKey;
pub use uncommitted::Origin;

use crate::pg::{Table, spi};
use crate::settings;
use crate::shmem::NamespaceKey;
use id_gen_core::{Error, Result, SqlState, quoted};

use std::ffi::CStr;
use std::rc::Rc;

/// One of the extension's tables.
pub fn table(name: &'static CStr) -> Result<Table> {
    Table::find(name).ok_or_else(|| match Table::find(c"id_namespace") {
        Some(_) => Error::wrong_state(
            "extension id_gen is too old in this database for the library that the server runs",
            "Run ALTER EXTENSION id_gen UPDATE.",
        ),
        None => {
            Error::wrong_state("extension id_gen is not installed in this database", "Run CREATE EXTENSION id_gen.")
        }
    })
}

/// The rows of one of them as they are committed now: all, or those whose first column is `key`.
pub fn scan<T>(name: &'static CStr, key: Option<&str>, read: impl Fn(&spi::Row) -> Result<T>) -> Result<Vec<T>> {
    table(name)?.scan(key, settings::wait_timeout_ms(), read)
}

/// Makes every session drop what it has cached, once this transaction commits.
pub fn announce_change() -> Result<()> {
    namespaces_table().map(Table::announce_change)
}

/// Every use of the tables starts here, so this refuses those of 0.1.0, which lack `_change`.
pub fn namespaces_table() -> Result<Table> {
    table(c"_change").and_then(|_| table(c"id_namespace"))
}

fn rows(name: Option<&str>) -> Result<Vec<Registration>> {
    let table = namespaces_table()?;
    table.scan(name, settings::wait_timeout_ms(), |row| Registration::read(table, row))
}

/// By name.
pub fn all() -> Result<Vec<Registration>> {
    let mut registrations = rows(None)?;
    registrations.sort_by_cached_key(|registration| registration.name().to_owned());
    Ok(registrations)
}

/// `all`, kept until the registry changes: a monitor's session asks again and again.
pub fn all_kept() -> Result<Rc<Vec<Registration>>> {
    static KEPT: derived::Derived<Rc<Vec<Registration>>> = derived::Derived::new();
    let table = namespaces_table()?;
    Ok(KEPT.get(|| Some(table), || all().map(Rc::new))?.unwrap_or_default())
}

pub fn find(name: &str) -> Result<Option<Registration>> {
    Ok(rows(Some(name))?.pop())
}

/// `None` also where the name has since passed to another namespace, which has a slot of its own.
pub fn find_by_slot_key(key: &NamespaceKey) -> Result<Option<Registration>> {
    Ok(find(&key.name)?.filter(|registration| registration.slot_key() == *key))
}

pub fn get(name: &str) -> Result<Registration> {
    let Some(registration) = find(name)? else {
        return Err(unknown(name, &scan(c"id_namespace", None, |row| row.get(c"namespace"))?));
    };
    Ok(registration)
}

fn unknown(name: &str, known: &[String]) -> Error {
    // Longer than any name, it is near to none, and comparing would take long.
    let typed: String = name.trim().to_lowercase().chars().take(2 * id_gen_core::definition::NAME_BYTES_MAX).collect();
    let hint = match known.iter().min_by_key(|known| (strsim::osa_distance(known, &typed), *known)) {
        Some(nearest) => format!("The nearest name is \"{nearest}\". To add a namespace, call id_gen.register."),
        None => "The registry is empty. To add a namespace, call id_gen.register. If this database was built from a \
                 schema without data, run the SQL that id_gen.definitions() returns in the original."
            .into(),
    };
    Error::new(SqlState::UNKNOWN, format!("namespace {} does not exist", quoted(name)), hint)
}
