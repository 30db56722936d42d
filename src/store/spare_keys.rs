//! `id_spare_key`. No statement here has a key as a parameter, which could reach a log line.

use super::{log, write};
use crate::pg::time::{self, Timestamp};
use crate::{registry, settings};
use id_gen_core::Result;
use serde_json::json;

fn keys_in(table: &std::ffi::CStr, namespace: &str) -> Result<Vec<Vec<u8>>> {
    registry::table(table)?.scan(Some(namespace), settings::wait_timeout_ms(), |row| row.get(1))
}

/// The key in use, even if the namespace is not registered yet.
pub fn current(namespace: &str) -> Result<Option<Vec<u8>>> {
    Ok(keys_in(c"id_key", namespace)?.pop())
}

fn has(namespace: &str, key: &[u8]) -> Result<bool> {
    Ok(keys_in(c"id_spare_key", namespace)?.iter().any(|spare| spare == key))
}

/// True if it was not kept already.
pub fn keep(namespace: &str, key: Vec<u8>) -> Result<bool> {
    if has(namespace, &key)? {
        return Ok(false);
    }
    registry::table(c"id_spare_key")?.insert_secretly([&namespace, &key, &Timestamp::from_unix_us(time::now_us())]);
    Ok(true)
}

/// Makes the key in use a spare one. The caller stores the next.
pub fn set_current_aside(namespace: &str) -> Result<()> {
    if let Some(key) = current(namespace)? {
        keep(namespace, key)?;
    }
    write("DELETE FROM id_gen.id_key WHERE namespace = $1", &[&namespace])?;
    registry::namespaces_table()?.announce_change();
    Ok(())
}

/// Swaps the key in use with the spare one of that time, or the latest. False if there is none.
pub fn put_back(namespace: &str, set_aside_at: Option<Timestamp>) -> Result<bool> {
    super::merging::take_turn()?;
    let sql = "DELETE FROM id_gen.id_spare_key
               WHERE namespace = $1 AND set_aside_at = coalesce($2, (SELECT max(set_aside_at) FROM id_gen.id_spare_key WHERE namespace = $1))
               RETURNING key";
    let Some(key) = super::row(sql, &[&namespace, &set_aside_at], |row| row.get::<Vec<u8>>(0))? else {
        return Ok(false);
    };
    set_current_aside(namespace)?;
    registry::table(c"id_key")?.insert_secretly([&namespace, &key]);
    // Nobody puts back a key that was never used, so no dump may replace it.
    super::key_notes::add(namespace, super::key_notes::KEY_LOADED)?;
    super::key_notes::add(namespace, super::key_notes::USE_LOADED)?;
    log::admin(Some(namespace), json!({ "action": "put_back_key" })).map(|()| true)
}
