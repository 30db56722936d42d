//! `_key_note`, and whether anything was issued under a key.
//!
//! Marks and leases show that a key was used, but not which key. A dump's arrive before or after its key, maybe in
//! other transactions, so each step of a load notes what the next could no longer tell.

use crate::registry::Registration;
use crate::settings;
use crate::store::{exists, lock, row, rows, write};
use id_gen_core::Result;

/// The key came from a dump, or a dump had the same. So the dump's marks and leases speak of it.
pub const KEY_LOADED: &str = "key loaded";
/// A dump's other key was set aside, because this one was used.
pub const KEY_DECLINED: &str = "key declined";
/// A dump's marks or leases have shown that its key was used.
pub const USE_LOADED: &str = "use loaded";
/// The key was unused just before those arrived. Only marks and leases written after this note speak of it.
pub const KEY_UNUSED: &str = "key unused";
/// With an ID: this database had granted up to there by itself, when a dump's marks or leases arrived.
pub const GRANTED: &str = "granted";
/// With a boundary: a dump had that rotation.
pub const ROTATION_LOADED: &str = "rotation loaded";

pub fn with_id(fact: &str, id: i64) -> String {
    format!("{fact}: {id}")
}

pub fn greatest_id(namespace: &str, fact: &str) -> Result<Option<i64>> {
    let sql = "SELECT max(split_part(fact, ': ', 2)::bigint) FROM id_gen._key_note WHERE namespace = $1 AND split_part(fact, ': ', 1) = $2";
    Ok(row(sql, &[&namespace, &fact], |row| row.value())?.flatten())
}

pub fn has(namespace: &str, fact: &str) -> Result<bool> {
    exists("SELECT FROM id_gen._key_note WHERE (namespace, fact) = ($1, $2)", &[&namespace, &fact])
}

pub fn add(namespace: &str, fact: &str) -> Result<()> {
    if !has(namespace, fact)? {
        write("INSERT INTO id_gen._key_note (namespace, fact) VALUES ($1, $2)", &[&namespace, &fact])?;
    }
    Ok(())
}

pub fn remove(namespace: &str, fact: &str) -> Result<()> {
    write("DELETE FROM id_gen._key_note WHERE (namespace, fact) = ($1, $2)", &[&namespace, &fact]).map(drop)
}

/// The namespaces that have a key.
pub fn hidden_names() -> Result<Vec<String>> {
    rows("SELECT namespace FROM id_gen.id_key", &[], |row| row.value())
}

/// Whether IDs may have been issued under the key. The answer holds until this transaction ends.
///
/// An `advance` counts, as `id_encode` may have printed the IDs that it passed. So does any lease of the namespace's
/// layout, and being a member, whose keys are in use elsewhere.
pub fn is_key_used(registration: &Registration) -> Result<bool> {
    let (name, layout) = (registration.name(), registration.definition.kind.layout().map(ToString::to_string));
    lock_first_mark(name)?;
    if layout.is_some() {
        // Every grant of a lease writes there. A lock on id_worker would deadlock with a parallel load of that table.
        lock("LOCK id_gen.id_worker_history IN SHARE MODE", &[])?;
    }
    let sql = "SELECT FROM id_gen.id_namespace n,
                   LATERAL (SELECT coalesce(max(noted_at), '-infinity') FROM id_gen._key_note
                            WHERE (namespace, fact) = ($1, $4)) unused (at)
               WHERE namespace = $1
                 AND (EXISTS (SELECT FROM id_gen.id_segment
                              WHERE namespace = $1 AND (max_id > $2 OR step > 0) AND updated_at > unused.at)
                      OR EXISTS (SELECT FROM id_gen.id_worker
                                 WHERE layout = $3 AND lease_until > n.created_at AND heartbeat_at > unused.at)
                      OR EXISTS (SELECT FROM id_gen.id_membership WHERE role = 'member'))";
    Ok(has(name, KEY_LOADED)? && has(name, USE_LOADED)?
        || exists(sql, &[&name, &registration.first_mark(), &layout, &KEY_UNUSED])?)
}

/// Whether the log has a segment that this database did not reserve for itself under this registration.
pub fn is_use_logged_elsewhere(namespace: &str) -> Result<bool> {
    let sql = "SELECT FROM id_gen.id_issue_log l JOIN id_gen.id_namespace n USING (namespace)
               WHERE namespace = $1 AND issue_type = 'SEGMENT_ALLOCATED'
                 AND (instance_id <> $2 OR l.created_at < n.created_at) LIMIT 1";
    exists(sql, &[&namespace, &settings::instance_id()])
}

/// The jobs of a parallel restore would lock the registry, marks, keys and leases in different orders, so they take turns.
pub fn take_turn() -> Result<()> {
    lock("LOCK id_gen._key_note IN EXCLUSIVE MODE", &[])
}

/// Every reservation locks this one, whatever its period.
pub fn lock_first_mark(namespace: &str) -> Result<()> {
    lock("SELECT FROM id_gen.id_segment WHERE (namespace, period) = ($1, 0) FOR UPDATE", &[&namespace])
}
