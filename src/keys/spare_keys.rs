//! `id_spare_key`. No statement here has a key as a parameter, which could reach a log line.

use crate::pg::Timestamp;
use crate::registry::{StoredKey, stored_keys};
use crate::store::{key_notes, key_rows, log, write};
use crate::{registry, store};
use id_gen_core::protocol::take_over::{Page, SpareKey};
use id_gen_core::{Error, Result};
use serde_json::json;

/// True if it was not kept already.
pub fn keep(namespace: &str, key: StoredKey) -> Result<bool> {
    keep_since(namespace, key, Timestamp::now())
}

fn keep_since(namespace: &str, key: StoredKey, set_aside_at: Timestamp) -> Result<bool> {
    let table = registry::table(c"id_spare_key")?;
    let spares = registry::scan(c"id_spare_key", Some(namespace), StoredKey::read)?;
    if spares.iter().any(|spare| spare.hash() == key.hash()) {
        return key_rows::supply(namespace, key.usable()).map(|_| false);
    }
    table.insert_secretly(&[&namespace, &key_rows::for_row_of(table, key)?, &set_aside_at]);
    Ok(true)
}

/// All of them, for a successor.
pub fn export() -> Result<Page> {
    let spares = registry::scan(c"id_spare_key", None, |row| {
        let (namespace, set_aside_at_us) = (row.get(c"namespace")?, row.get::<Timestamp>(c"set_aside_at")?.unix_us());
        Ok(StoredKey::read(row)?.usable().map(|key| SpareKey { namespace, key, set_aside_at_us }))
    })?;
    Ok(Page { rows: json!(Vec::from_iter(spares.into_iter().flatten())).to_string(), next: None })
}

pub fn import(rows: &str) -> Result<()> {
    // Without the parser's report, which may quote a key.
    let spares: Vec<SpareKey> =
        serde_json::from_str(rows).map_err(|_| Error::transient("the coordinator's spare keys cannot be read"))?;
    spares.into_iter().try_for_each(|SpareKey { namespace, key, set_aside_at_us }| {
        keep_since(&namespace, StoredKey::Usable(key), Timestamp::from_unix_us(set_aside_at_us)).map(drop)
    })
}

/// Makes the key in use a spare one. The caller stores the next.
pub fn set_current_aside(namespace: &str) -> Result<()> {
    if let Some(key) = stored_keys::first(namespace)? {
        keep(namespace, key)?;
    }
    write("DELETE FROM id_gen.id_key WHERE namespace = $1", &[&namespace])?;
    registry::announce_change()?;
    Ok(())
}

/// Swaps the key in use with the spare one of that time, or the latest. False if there is none.
pub fn put_back(namespace: &str, set_aside_at: Option<Timestamp>) -> Result<bool> {
    key_notes::take_turn()?;
    let sql = "DELETE FROM id_gen.id_spare_key
               WHERE namespace = $1 AND set_aside_at = coalesce($2, (SELECT max(set_aside_at) FROM id_gen.id_spare_key WHERE namespace = $1))
               RETURNING key";
    let Some(key) = store::row(sql, &[&namespace, &set_aside_at], StoredKey::read)? else {
        return Ok(false);
    };
    set_current_aside(namespace)?;
    key_rows::insert_first(namespace, key)?;
    // Nobody puts back a key that was never used, so no dump may replace it.
    key_notes::add(namespace, key_notes::KEY_LOADED)?;
    key_notes::add(namespace, key_notes::USE_LOADED)?;
    log::admin(Some(namespace), json!({ "action": "put_back_key" })).map(|()| true)
}
