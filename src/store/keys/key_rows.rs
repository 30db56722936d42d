//! Writing the secret keys. No statement here has an unwrapped one as a parameter, which could reach a log line.

use crate::pg::Table;
use crate::registry::{self, StoredKey, stored_keys};
use crate::store::{template_keys, write};
use id_gen_core::keys::wrapping::WrappedKey;
use id_gen_core::{Error, Key, Result};

/// False if there is one already.
pub fn create_wrapping_key() -> Result<bool> {
    let holder = stored_keys::wrapping_key_holder()?;
    holder.wait_for_lock(pgrx::pg_sys::ExclusiveLock);
    let is_missing = stored_keys::wrapping_key()?.is_none();
    if is_missing {
        holder.insert_undecoded(&[&rand::random::<Key>().to_vec()]);
    }
    Ok(is_missing)
}

/// A copy of another database's files could otherwise unwrap what that one publishes. No row may hold a key.
pub fn replace_wrapping_key() -> Result<()> {
    if stored_keys::wrapping_key_holder().is_ok() {
        write("REFRESH MATERIALIZED VIEW id_gen._wrapping_key WITH NO DATA", &[])?;
        create_wrapping_key()?;
    }
    Ok(())
}

/// A value of the type `id_gen.wrapped_key`.
pub fn wrapped(key: StoredKey) -> Result<Vec<u8>> {
    let key = match key {
        StoredKey::Usable(key) => key,
        StoredKey::Foreign(wrapped) => return Ok(wrapped.to_bytes()),
    };
    let wrapping_key = stored_keys::wrapping_key()?.ok_or_else(|| {
        let hint = "As a superuser, call id_gen._create_wrapping_key(). Then load the keys from a dump.";
        Error::wrong_state("this database has lost its wrapping key", hint)
    })?;
    Ok(WrappedKey::new(&key, &wrapping_key).to_bytes())
}

/// The value for a new row of a table of keys.
pub fn for_row_of(table: Table, key: StoredKey) -> Result<Vec<u8>> {
    // First, as an update of the extension or `replace_keys` changes what the table holds.
    table.wait_for_lock(pgrx::pg_sys::RowExclusiveLock);
    match key {
        // The tables of 0.2.0.
        StoredKey::Usable(key) if stored_keys::wrapping_key_holder().is_err() => Ok(key.to_vec()),
        key => wrapped(key),
    }
}

/// For a name that has no first key.
pub fn insert_first(name: &str, key: StoredKey) -> Result<()> {
    let table = registry::table(c"id_key")?;
    table.insert_secretly(&[&name, &for_row_of(table, key)?]);
    template_keys::note_own(name)
}

/// Makes usable each row of a namespace that holds this very key as another database has wrapped it. True if there was one.
pub fn supply(name: &str, key: Option<Key>) -> Result<bool> {
    let (Some(key), Ok(_)) = (key, stored_keys::wrapping_key_holder()) else { return Ok(false) };
    let sql = "WITH first AS (UPDATE id_gen.id_key SET key = $2
                              WHERE namespace = $1 AND key <> $2 AND substr(key, 17) = substr($2, 17) RETURNING 1),
                    rotated AS (UPDATE id_gen.id_key_rotation SET key = $2
                                WHERE namespace = $1 AND key <> $2 AND substr(key, 17) = substr($2, 17) RETURNING 1),
                    spare AS (UPDATE id_gen.id_spare_key SET key = $2
                              WHERE namespace = $1 AND key <> $2 AND substr(key, 17) = substr($2, 17) RETURNING 1)
               TABLE first UNION TABLE rotated UNION TABLE spare";
    let has_changed = write(sql, &[&name, &for_row_of(registry::table(c"id_key")?, StoredKey::Usable(key))?])?;
    if has_changed {
        registry::announce_change()?;
    }
    Ok(has_changed)
}
