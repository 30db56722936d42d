//! Writes to the registry and to what hangs on it.

use super::{Tables, key_rows, replication, rewinds, template_keys, write};
use crate::registry::{Mirroring, Origin, Registration, Row, StoredKey, stored_keys, uncommitted};
use crate::shmem::database;
use crate::{registry, settings};
use id_gen_core::authority::marks;
use id_gen_core::authority::storage::Namespace;
use id_gen_core::protocol::{Identity, RegistryRow};
use id_gen_core::{Error, Key, Result, quoted};
use serde_json::json;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;

/// Gives a new registration its mark and its key.
pub fn initialize(registration: &Registration) -> Result<()> {
    if registration.definition.kind.has_segments() {
        marks::create(&mut Tables, registration)?;
    } else if registration.definition.is_hidden() {
        // It has no mark whose grants would wait for the standbys to have its key.
        replication::wait_at_commit(settings::wait_timeout_ms());
    }
    // A copy gets its original's key.
    if registration.definition.is_hidden()
        && !super::is_internal_write()
        && stored_keys::first(registration.name())?.is_none()
    {
        store_key(registration.name(), rand::random())?;
    }
    Ok(())
}

pub fn owner_of_prefix(prefix: Option<&str>) -> Result<Option<String>> {
    super::row("SELECT namespace FROM id_gen.id_namespace WHERE prefix = $1", &[&prefix], |row| row.value())
}

/// Gives namespaces new incarnations, and so empty buffers in every session from the commit on.
pub fn renew<'a>(names: impl Iterator<Item = &'a str>, origin: Origin) -> Result<()> {
    let incarnations: BTreeMap<_, _> = names.map(|name| (name, uncommitted::announce(origin))).collect();
    let sql = "UPDATE id_gen.id_namespace SET incarnation = new.value::bigint
               FROM json_each_text($1::json) new WHERE namespace = new.key";
    write(sql, &[&json!(incarnations).to_string()]).map(drop)
}

fn store_key(name: &str, key: Key) -> Result<()> {
    write("DELETE FROM id_gen.id_key WHERE namespace = $1", &[&name])?;
    key_rows::insert_first(name, StoredKey::Usable(key))
}

/// A row as a coordinator sends it. A new column is refused here, until the protocol has it or this leaves it out.
pub fn exported(row: Row) -> RegistryRow {
    let row = Row { mirroring: None, cache: row.cache.filter(|cache| *cache > 1), ..row };
    serde_json::from_value(json!(row)).expect("both have the same columns")
}

pub fn imported(row: RegistryRow) -> Row {
    serde_json::from_value(json!(row)).expect("both have the same columns")
}

/// Copies one of the coordinator's namespaces. False if it is here already, and the same.
pub fn import(row: RegistryRow, key: Option<Key>, mirroring: Option<Mirroring>) -> Result<bool> {
    let theirs = Registration::new(registry::namespaces_table()?, imported(row))?;

    if copy(&theirs.row, key, mirroring)? {
        return Ok(true);
    }
    let ours = registry::find(theirs.name())?.ok_or_else(|| {
        let message =
            format!("the prefix of the coordinator's namespace {} belongs to another here", quoted(theirs.name()));
        Error::wrong_state(message, "Disable and forget the namespace that has this prefix here.")
    })?;
    if ours.definition.is_hidden() {
        template_keys::note_own(ours.name())?;
    }
    let has_got_key = ours.key().is_err() && key_rows::supply(ours.name(), key)?;
    ours.identity()?.require_same(&Identity::new(&theirs.definition, key)).map(|()| has_got_key)
}

/// Registers a copy of another database's namespace. False if its name or prefix is taken.
fn copy(row: &Row, key: Option<Key>, mirroring: Option<Mirroring>) -> Result<bool> {
    let row = Row { created_at: None, incarnation: None, mirroring, ..row.clone() };
    let sql = "INSERT INTO id_gen.id_namespace SELECT * FROM json_populate_record(NULL::id_gen.id_namespace, $1::json)
               ON CONFLICT DO NOTHING";
    let is_new = write(sql, &[&json!(row).to_string()])?;
    if let Some(key) = key.filter(|_| is_new) {
        store_key(row.frozen.namespace.as_deref().unwrap_or_default(), key)?;
    }
    Ok(is_new)
}

/// Registers a namespace with a new key, and with no default for a NULL `usage_role`. False if its name or prefix is taken.
pub fn create_exactly(new: &Registration) -> Result<bool> {
    let needs_key = new.definition.is_hidden() && stored_keys::first(new.name())?.is_none();
    copy(&new.row, needs_key.then(rand::random), None)
}

/// Sets all the columns that may change, unless they have these values.
pub fn update_exactly(new: &Registration) -> Result<()> {
    let Registration { row, step, cache, .. } = new;
    let sql = "UPDATE id_gen.id_namespace
               SET (step, max_capacity, status, usage_role, audit, biz_domain, owner_team, cache) = ($2, $3, $4, $5, $6, $7, $8, $9)
               WHERE namespace = $1 AND (step, max_capacity, status, usage_role, audit, biz_domain, owner_team, cache)
                                        IS DISTINCT FROM ($2, $3, $4, $5, $6, $7, $8, $9)";
    let (Row { max_capacity, status, usage_role, biz_domain, owner_team, .. }, audit) =
        (row, row.audit.unwrap_or(false));
    write(sql, &[&new.name(), step, max_capacity, status, usage_role, &audit, biz_domain, owner_team, cache]).map(drop)
}

/// Removes a DISABLED namespace with all that is stored for it. False if it is not DISABLED.
///
/// A member may still hold a segment of it. So where there are any, the marks stay, and a namesake goes on above them.
pub fn remove(name: &str) -> Result<bool> {
    let sql = "WITH namespace AS (DELETE FROM id_gen.id_namespace WHERE namespace = $1 AND status = 'DISABLED' RETURNING namespace),
                    key AS (DELETE FROM id_gen.id_key WHERE namespace = $1 AND EXISTS (TABLE namespace)),
                    rotations AS (DELETE FROM id_gen.id_key_rotation WHERE namespace = $1 AND EXISTS (TABLE namespace)),
                    spare_keys AS (DELETE FROM id_gen.id_spare_key WHERE namespace = $1 AND EXISTS (TABLE namespace)),
                    marks AS (DELETE FROM id_gen.id_segment
                              WHERE namespace = $1 AND EXISTS (TABLE namespace) AND NOT $2),
                    counters AS (DELETE FROM id_gen.id_counter WHERE namespace = $1 AND EXISTS (TABLE namespace)),
                    claims AS (DELETE FROM id_gen.id_claim_record WHERE namespace = $1 AND EXISTS (TABLE namespace))
               TABLE namespace";
    let was_called = database::attach().is_ok_and(|database| database.member_called_at_ms.load(SeqCst) != 0);
    let is_removed = write(sql, &[&name, &(was_called || registry::Role::current()? == registry::Role::Coordinator)])?;
    if is_removed {
        rewinds::forget(Some(name))?;
    }
    Ok(is_removed)
}
