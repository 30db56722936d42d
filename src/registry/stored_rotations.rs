//! The further keys of hidden namespaces, as they are committed now.

use super::derived::Derived;
use super::stored_keys::StoredKey;
use super::{Registration, hand_over, stored_keys, table};
use crate::pg::db::spi::Row;
use crate::pg::{Event, time, wait};
use crate::registry;
use crate::shmem::{Attached, database};
use id_gen_core::Result;
use id_gen_core::protocol::Identity;
use id_gen_core::protocol::rotations::{Rotated, Rotations};
use id_gen_core::text::Rotation;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;

/// The boundaries and keys of a name, even if no namespace is registered under it yet. In the order of the boundaries.
pub fn stored(name: &str) -> Result<Vec<(i64, StoredKey)>> {
    let read = |row: &Row| Ok((row.get(c"boundary")?, StoredKey::read(row)?));
    let mut rotations = registry::scan(c"id_key_rotation", Some(name), read)?;
    rotations.sort_by_key(|(boundary, _)| *boundary);
    Ok(rotations)
}

/// The same, if all the keys are usable.
pub fn of(name: &str) -> Result<Vec<Rotation>> {
    let usable =
        |(boundary, key)| Ok(Rotation { boundary, key: stored_keys::require(name, "id_key_rotation", Some(key))? });
    stored(name)?.into_iter().map(usable).collect()
}

pub fn rotated_names() -> Result<BTreeSet<String>> {
    Ok(registry::scan(c"id_key_rotation", None, |row| row.get(c"namespace"))?.into_iter().collect())
}

/// How long an announcement holds answers back, if no rotation follows it.
const ANNOUNCED_MS_MAX: i64 = 500;

/// Makes members wait for their answers from now on, and returns how long they have done so.
pub fn announce(database: &Attached) -> i64 {
    announced_for_ms(database).unwrap_or_else(|| {
        database.rotating_since_ms.store(time::steady_ms(), SeqCst);
        0
    })
}

fn announced_for_ms(database: &Attached) -> Option<i64> {
    let since_ms = Some(database.rotating_since_ms.load(SeqCst)).filter(|since_ms| *since_ms != 0)?;
    Some(time::steady_ms() - since_ms).filter(|passed_ms| (0..ANNOUNCED_MS_MAX).contains(passed_ms))
}

/// All of them. None is added until this transaction ends.
pub fn held() -> Result<Rc<Rotations>> {
    static CACHED: Derived<Rc<Rotations>> = Derived::new();
    let database = database::attach()?;
    while announced_for_ms(&database).is_some() {
        wait::sleep_us(5000, Event::Keeper);
    }
    table(c"_home")?.wait_for_lock(pgrx::pg_sys::AccessShareLock);
    Ok(CACHED.get(|| super::namespaces_table().ok(), load)?.unwrap_or_default())
}

fn load() -> Result<Rc<Rotations>> {
    let read = |registration: Registration| {
        let key = registration.key_unless_lost()?;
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
    hand_over::wait_for_grants()?;
    super::announce_change()
}

/// Returns once every session has been told of the rotations that this transaction has seen.
pub fn wait_until_announced() -> Result<()> {
    registry::scan(c"_home", None, |_| Ok(())).map(drop)
}
