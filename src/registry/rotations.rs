//! The further keys of hidden namespaces, as they are committed now.

use super::derived::Derived;
use super::{Registration, table};
use crate::settings;
use id_gen_core::protocol::Identity;
use id_gen_core::protocol::rotations::{Rotated, Rotations};
use id_gen_core::text::{Key, Rotation};
use id_gen_core::{Error, Result, SqlState};
use std::collections::BTreeSet;
use std::rc::Rc;

/// By name, even of a namespace that is not registered yet. In the order of their boundaries.
pub fn of(name: &str) -> Result<Vec<Rotation>> {
    let Ok(table) = table(c"id_key_rotation") else { return Ok(Vec::new()) };
    let mut rotations = table.scan(Some(name), settings::wait_timeout_ms(), |row| {
        let key = Key::try_from(row.get::<Vec<u8>>(2)?).map_err(|_| {
            Error::new(SqlState::WRONG_STATE, "a rotation's key is damaged", "Restore table id_gen.id_key_rotation.")
        })?;
        Ok(Rotation { boundary: row.get(1)?, key })
    })?;
    rotations.sort_by_key(|rotation| rotation.boundary);
    Ok(rotations)
}

pub fn rotated_names() -> Result<BTreeSet<String>> {
    let Ok(table) = table(c"id_key_rotation") else { return Ok(BTreeSet::new()) };
    Ok(table.scan(None, settings::wait_timeout_ms(), |row| row.get(0))?.into_iter().collect())
}

/// All of them. None is added until this transaction ends.
pub fn held() -> Result<Rc<Rotations>> {
    static CACHED: Derived<Rc<Rotations>> = Derived::new();
    if let Ok(home) = table(c"_home") {
        home.wait_for_lock(pgrx::pg_sys::AccessShareLock);
    }
    Ok(CACHED.get(|| super::namespaces_table().ok(), load)?.unwrap_or_default())
}

fn load() -> Result<Rc<Rotations>> {
    let read = |registration: Registration| {
        // One lost key must not hold up the other namespaces.
        let key = registration.key().or_else(|error| if error.state.is_final() { Ok(None) } else { Err(error) })?;
        Ok(Rotated { identity: Identity::new(&registration.definition, key), rotations: of(registration.name())? })
    };
    let names = rotated_names()?;
    let registrations = names.iter().filter_map(|name| super::find(name).transpose());
    Ok(Rotations::new(registrations.map(|registration| read(registration?)).collect::<Result<_>>()?).into())
}

/// For whoever adds one. It waits for the grants that are being made, and later ones wait until every session has been
/// told. `_home` serves as the lock: a standby replays only this mode, and a running dump would hold up any other table.
pub fn lock_for_change() -> Result<()> {
    table(c"_home")?.wait_for_lock(pgrx::pg_sys::AccessExclusiveLock);
    super::cutover::wait_for_grants()?;
    super::namespaces_table().map(|registry| registry.announce_change())
}

/// Returns once every session has been told of the rotations that this transaction has seen.
pub fn wait_until_announced() -> Result<()> {
    table(c"_home")?.scan(None, settings::wait_timeout_ms(), |_| Ok(())).map(drop)
}
