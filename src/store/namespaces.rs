//! Writes to the registry and to what hangs on it.

use super::{marks, write};
use crate::registry::{Registration, Row};
use id_gen_core::Result;
use id_gen_core::text::Key;

/// Gives a new registration its mark and its key.
pub fn equip(registration: &Registration) -> Result<()> {
    if registration.definition.kind.has_segments() {
        marks::create(registration)?;
    }
    if registration.definition.is_hidden() {
        let sql = "INSERT INTO id_gen.id_key (namespace, key) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        write(sql, &[&registration.name(), &rand::random::<Key>().to_vec()])?;
    }
    Ok(())
}

/// Registers a copy of another database's namespace. False if its name or prefix is taken.
pub fn copy(row: &Row, key: Option<Key>) -> Result<bool> {
    let row = Row { created_at: None, incarnation: None, ..row.clone() };
    let sql = "INSERT INTO id_gen.id_namespace SELECT * FROM json_populate_record(NULL::id_gen.id_namespace, $1::json)
               ON CONFLICT DO NOTHING";
    let is_new = write(sql, &[&serde_json::json!(row).to_string()])?;
    if let Some(key) = key.filter(|_| is_new) {
        write("UPDATE id_gen.id_key SET key = $2 WHERE namespace = $1", &[&row.frozen.namespace, &key.to_vec()])?;
    }
    Ok(is_new)
}

/// Removes a DISABLED namespace with all that is stored for it. False if it is not DISABLED.
pub fn remove(name: &str) -> Result<bool> {
    let sql = "WITH namespace AS (DELETE FROM id_gen.id_namespace WHERE namespace = $1 AND status = 'DISABLED' RETURNING namespace),
                    key AS (DELETE FROM id_gen.id_key WHERE namespace IN (TABLE namespace)),
                    marks AS (DELETE FROM id_gen.id_segment WHERE namespace IN (TABLE namespace)),
                    counters AS (DELETE FROM id_gen.id_counter WHERE namespace IN (TABLE namespace)),
                    claims AS (DELETE FROM id_gen.id_claim_record WHERE namespace IN (TABLE namespace))
               TABLE namespace";
    write(sql, &[&name])
}
