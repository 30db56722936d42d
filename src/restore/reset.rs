//! The writes of `id_gen.reset` and `id_gen.replace_keys`.

use crate::registry::{self, Origin, Registration, StoredKey};
use crate::store::{Tables, key_rows, lock, marks, namespaces, write};
use id_gen_core::Result;
use id_gen_core::authority::storage::Environment;
use std::collections::BTreeMap;

/// Starts every counter again, and forgets claims and events. Leases and the floors of snowflakes stay.
pub fn reset() -> Result<()> {
    // The marks come last, as a transaction that holds one of the others may be waiting for a segment.
    let sql = "LOCK id_gen.id_claim_record, id_gen.id_consumed_event, id_gen.id_counter, id_gen.id_namespace,
                    id_gen.id_segment IN EXCLUSIVE MODE";
    lock(sql, &[])?;
    let mut counters = registry::all()?;
    counters.retain(|each| each.definition.kind.has_segments() || each.definition.kind.locks_row());
    let first_marks: BTreeMap<_, _> = counters
        .iter()
        .filter(|each| each.definition.kind.has_segments())
        .map(|each| (each.name(), each.first_mark()))
        .collect();
    // A mark keeps its row, so that its version never comes back, and its step, which shows that the key was used.
    let sql = "WITH claims AS (DELETE FROM id_gen.id_claim_record), events AS (DELETE FROM id_gen.id_consumed_event),
                    counters AS (DELETE FROM id_gen.id_counter),
                    first AS (SELECT key AS namespace, value::bigint AS max_id FROM json_each_text($1::json)),
                    lost AS (INSERT INTO id_gen.id_segment (namespace, max_id, stamp) SELECT namespace, max_id, $2 FROM first
                             WHERE (SELECT true FROM id_gen.id_segment s WHERE (s.namespace, period) = (first.namespace, 0)) IS NULL)
               UPDATE id_gen.id_segment s
               SET (max_id, stamp, skip_through, version, updated_at) = (first.max_id, $2, 0, version + 1, clock_timestamp())
               FROM first WHERE s.namespace = first.namespace AND (s.max_id, stamp, skip_through) <> (first.max_id, $2, 0)";
    write(sql, &[&serde_json::json!(first_marks).to_string(), &Tables.stamp()?])?;
    marks::forget_paces()?;
    namespaces::renew(counters.iter().map(Registration::name), Origin::Reset)
}

/// Returns how many namespaces got a new key.
pub fn replace_keys() -> Result<usize> {
    lock("LOCK id_gen.id_namespace IN SHARE MODE", &[])?;
    // DELETE would leave the keys in the tables' files.
    write("TRUNCATE id_gen._key_note, id_gen.id_key, id_gen.id_key_rotation, id_gen.id_spare_key", &[])?;
    // ANALYZE keeps samples of them.
    write(
        "DELETE FROM pg_statistic WHERE starelid = ANY ('{id_gen.id_key, id_gen.id_key_rotation, id_gen.id_spare_key}'::regclass[])",
        &[],
    )?;
    key_rows::replace_wrapping_key()?;
    let mut hidden = registry::all()?;
    hidden.retain(|each| each.definition.is_hidden());
    for registration in &hidden {
        key_rows::insert_first(registration.name(), StoredKey::Usable(rand::random()))?;
    }
    registry::announce_change()?;
    Ok(hidden.len())
}
