//! Merging a loaded row into the stored one. Each function returns whether there was one to merge it into.

use crate::pg::db::spi::Row;
use crate::pg::process::time::Timestamp;
use crate::registry;
use crate::store::{client_workers, counters, marks, rewinds, row, write};
use id_gen_core::error::quoted;
use id_gen_core::{Error, Result, SqlState};
use serde_json::Value;

fn json(loaded: &Row) -> Result<String> {
    Ok(loaded.parse::<Value>()?.to_string())
}

/// The margin becomes due in every period, since the dump may be older than a period's first number.
pub fn mark(loaded: &Row) -> Result<bool> {
    let sql = "WITH loaded AS (SELECT * FROM json_populate_record(NULL::id_gen.id_segment, $1::json)),
                    others AS (UPDATE id_gen.id_segment s SET stamp = 'restored' FROM loaded l
                               WHERE l.period = 0 AND s.namespace = l.namespace AND s.period <> 0 AND s.stamp <> 'restored')
               UPDATE id_gen.id_segment s
               SET max_id = greatest(s.max_id, l.max_id), step = greatest(s.step, l.step), stamp = 'restored',
                   version = greatest(s.version, l.version) + 1, updated_at = greatest(s.updated_at, l.updated_at),
                   skip_through = greatest(s.skip_through, l.skip_through)
               FROM loaded l WHERE (s.namespace, s.period) = (l.namespace, l.period)";
    let loaded = json(loaded)?;
    let is_merged = write(sql, &[&loaded])?;
    marks::take_history(&format!("[{loaded}]")).map(|()| is_merged)
}

pub fn counter(loaded: &Row) -> Result<bool> {
    let (name, scope): (String, String) = (loaded.get(c"namespace")?, loaded.get(c"scope")?);
    let (period, last, scope_hash): (i32, i64, Vec<u8>) =
        (loaded.get(c"period")?, loaded.get(c"last_value")?, loaded.get(c"scope_hash")?);
    let sql = "UPDATE id_gen.id_counter SET last_value = greatest(last_value, $4)
               WHERE namespace = $1 AND period = $2 AND scope_hash = $3";
    let is_merged = write(sql, &[&name, &period, &scope_hash, &last])?;
    rewinds::forget(Some(&name))?;
    if is_merged && let Some(registration) = registry::find(&name)? {
        counters::lift_deferred(&registration, &scope, period, last);
    }
    Ok(is_merged)
}

/// The lease that ends later keeps the row, and the other goes to the history if it is not there yet. Where two windows
/// overlap, both holders lose their token: either could otherwise give back time that the other has used.
pub fn lease(loaded: &Row) -> Result<bool> {
    let sql = "WITH pair AS (
                        SELECT CASE WHEN l.lease_until > w.lease_until THEN l ELSE w END AS later,
                               CASE WHEN l.lease_until > w.lease_until THEN w ELSE l END AS earlier
                        FROM json_populate_record(NULL::id_gen.id_worker, $1::json) l
                        JOIN id_gen.id_worker w USING (layout, datacenter_code, worker_id)
                        FOR UPDATE OF w),
                    archived AS (
                        INSERT INTO id_gen.id_worker_history
                        SELECT e.worker_id, e.region_code, e.datacenter_code, e.instance_id, e.lease_from, e.lease_until,
                               e.layout, e.generation
                        FROM pair, LATERAL (SELECT (earlier).*) e
                        WHERE e.status = 'ACTIVE' AND e.lease_from <> (later).lease_from ON CONFLICT DO NOTHING)
               UPDATE id_gen.id_worker w
               SET (region_code, instance_id, lease_from, lease_until, last_used_at, stamp)
                     = ((later).region_code, (later).instance_id, (later).lease_from, (later).lease_until, (later).last_used_at, 'restored'),
                   lease_token = CASE WHEN (earlier).lease_until <= (later).lease_from OR (earlier).lease_token = (later).lease_token
                                      THEN (later).lease_token END,
                   status = CASE WHEN 'DISABLED' IN ((later).status, (earlier).status) THEN 'DISABLED'
                                 WHEN 'ACTIVE' IN ((later).status, (earlier).status) THEN 'ACTIVE' ELSE 'EXPIRED' END,
                   heartbeat_at = greatest((later).heartbeat_at, (earlier).heartbeat_at),
                   generation = greatest((later).generation, (earlier).generation)
               FROM pair
               WHERE (w.layout, w.datacenter_code, w.worker_id) = ((later).layout, (later).datacenter_code, (later).worker_id)";
    let loaded = json(loaded)?;
    let is_merged = write(sql, &[&loaded])?;
    client_workers::take(&format!("[{loaded}]"), "").map(|()| is_merged)
}

pub fn ended_lease(loaded: &Row) -> Result<bool> {
    let sql = "UPDATE id_gen.id_worker_history h SET held_until = greatest(h.held_until, l.held_until)
               FROM json_populate_record(NULL::id_gen.id_worker_history, $1::json) l
               WHERE (h.layout, h.datacenter_code, h.worker_id, h.generation, h.held_from)
                   = (l.layout, l.datacenter_code, l.worker_id, l.generation, l.held_from)";
    write(sql, &[&json(loaded)?])
}

pub fn claim(loaded: &Row) -> Result<bool> {
    let (name, key_hash): (String, Vec<u8>) = (loaded.get(c"namespace")?, loaded.get(c"key_hash")?);
    let (request_hash, id, value): (Option<String>, Option<i64>, Option<String>) =
        (loaded.get(c"request_hash")?, loaded.get(c"id")?, loaded.get(c"value")?);
    let sql = "SELECT (id, value) IS NOT DISTINCT FROM ($3, $4) AND (request_hash = $5) IS NOT FALSE
               FROM id_gen.id_claim_record WHERE namespace = $1 AND key_hash = $2";
    match row(sql, &[&name, &key_hash, &id, &value, &request_hash], |row| row.value::<bool>())? {
        Some(false) => Err(Error::new(
            SqlState::WRONG_STATE,
            format!(
                "key {} of namespace {} is claimed differently here and in the dump",
                quoted(&loaded.get::<String>(c"key")?),
                quoted(&name)
            ),
            "Delete this database's row from id_gen.id_claim_record if the dump's is right, and load the dump again.",
        )),
        found => Ok(found.is_some()),
    }
}

pub fn event(loaded: &Row) -> Result<bool> {
    write("SELECT FROM id_gen.id_consumed_event WHERE event_hash = $1", &[&loaded.get::<Vec<u8>>(c"event_hash")?])
}

pub fn spare_key(loaded: &Row) -> Result<bool> {
    let sql = "SELECT FROM id_gen.id_spare_key WHERE namespace = $1 AND set_aside_at = $2";
    write(sql, &[&loaded.get::<String>(c"namespace")?, &loaded.get::<Timestamp>(c"set_aside_at")?])
}
