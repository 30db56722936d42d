//! The rows that pass from an authority to its successor, a page at a time.

use crate::keys::spare_keys;
use crate::pg::call::value::LongText;
use crate::store::{Tables, client_workers, marks, row, write};
use id_gen_core::authority::storage::Environment;
use id_gen_core::error::quoted;
use id_gen_core::protocol::take_over::{Page, Part};
use id_gen_core::{Error, Result, SqlState};

/// Below every table's first key.
const START: &str = r#"{"namespace": "", "period": 0, "key_hash": "", "scope_hash": "", "event_hash": "", "layout": "",
                        "datacenter_code": 0, "worker_id": 0, "generation": 0, "held_from": "epoch"}"#;

/// A page in the order of the primary key, and its last row.
macro_rules! page {
    ($table:literal, $key:literal) => {
        concat!(
            "SELECT coalesce(array_to_json(rows), '[]')::text AS page, to_json(rows[4000])::text AS next FROM (SELECT ARRAY(
                 SELECT t FROM id_gen.",
            $table,
            " t
                 WHERE (",
            $key,
            ") > (SELECT ",
            $key,
            " FROM json_populate_record(NULL::id_gen.",
            $table,
            ", $1::json))
                 ORDER BY ",
            $key,
            " LIMIT 4000) OFFSET 0) page (rows)"
        )
    };
}

pub fn export(table: Part, after: Option<&str>) -> Result<Page> {
    let sql = match table {
        Part::Namespaces => page!("id_namespace", "namespace"),
        Part::Claims => page!("id_claim_record", "namespace, key_hash"),
        Part::Events => page!("id_consumed_event", "event_hash"),
        Part::Counters => page!("id_counter", "namespace, period, scope_hash"),
        Part::LeaseHistory => page!("id_worker_history", "layout, datacenter_code, worker_id, generation, held_from"),
        Part::Leases => page!("id_worker", "layout, datacenter_code, worker_id"),
        Part::Marks => page!("id_segment", "namespace, period"),
        Part::SpareKeys => return spare_keys::export(),
    };
    let page = row(sql, &[&after.unwrap_or(START)], |row| {
        Ok(Page {
            rows: row.get::<LongText>(c"page")?.0,
            next: row.get::<Option<LongText>>(c"next")?.map(|last| last.0),
        })
    })?;
    Ok(page.unwrap_or(Page { rows: "[]".into(), next: None }))
}

/// The authority may have lost a period's mark whole. One that it still has takes away the margin that this asks for.
pub fn require_period_margins() -> Result<()> {
    write("UPDATE id_gen.id_segment SET stamp = '' WHERE period <> 0", &[]).map(drop)
}

/// Merges a page into this database's own rows. `their_stamp` is that of a row that is due no margin.
pub fn merge(table: Part, rows: &str, their_stamp: &str) -> Result<()> {
    let plain = |sql| write(sql, &[&rows]).map(drop);
    let stamped = |sql| write(sql, &[&rows, &their_stamp, &Tables.stamp()?]).map(drop);
    match table {
        Part::Claims => merge_claims(rows),
        Part::SpareKeys => spare_keys::import(rows),
        Part::Namespaces => plain(
            "UPDATE id_gen.id_namespace n
             SET (step, max_capacity, status, usage_role, audit, biz_domain, owner_team, cache)
               = (t.step, t.max_capacity, t.status, t.usage_role, t.audit, t.biz_domain, t.owner_team, t.cache)
             FROM json_populate_recordset(NULL::id_gen.id_namespace, $1::json) t
             WHERE n.namespace = t.namespace AND (t.updated_at > n.updated_at OR n.mirroring = 'MIRRORED')",
        ),
        Part::Events => plain(
            "INSERT INTO id_gen.id_consumed_event
             SELECT * FROM json_populate_recordset(NULL::id_gen.id_consumed_event, $1::json) ON CONFLICT DO NOTHING",
        ),
        Part::Counters => plain(
            "INSERT INTO id_gen.id_counter AS c SELECT * FROM json_populate_recordset(NULL::id_gen.id_counter, $1::json)
             ON CONFLICT (namespace, period, scope_hash) DO UPDATE SET last_value = excluded.last_value
             WHERE c.last_value < excluded.last_value",
        ),
        Part::LeaseHistory => plain(
            "INSERT INTO id_gen.id_worker_history
             SELECT * FROM json_populate_recordset(NULL::id_gen.id_worker_history, $1::json) ON CONFLICT DO NOTHING",
        ),
        // The authority's row names the holder, who goes on renewing it here.
        Part::Leases => stamped(
            "INSERT INTO id_gen.id_worker AS w (layout, datacenter_code, worker_id, instance_id, region_code, lease_token, status,
                                                lease_from, lease_until, last_used_at, heartbeat_at, generation, stamp)
             SELECT layout, datacenter_code, worker_id, instance_id, region_code, lease_token, status,
                    lease_from, lease_until, last_used_at, heartbeat_at, generation, CASE WHEN stamp = $2 THEN $3 ELSE 'restored' END
             FROM json_populate_recordset(NULL::id_gen.id_worker, $1::json)
             ON CONFLICT (layout, datacenter_code, worker_id) DO UPDATE
             SET (instance_id, region_code, lease_token, lease_from, last_used_at, heartbeat_at, generation, stamp)
               = (excluded.instance_id, excluded.region_code, excluded.lease_token, excluded.lease_from,
                  excluded.last_used_at, excluded.heartbeat_at, excluded.generation, excluded.stamp),
                 lease_until = greatest(w.lease_until, excluded.lease_until),
                 status = CASE WHEN w.status = 'DISABLED' THEN w.status ELSE excluded.status END",
).and_then(|()| client_workers::take(rows, their_stamp)),
        // A margin stays due if it was on the authority's mark, or on a greater one here.
        Part::Marks => stamped(
            "INSERT INTO id_gen.id_segment AS s (namespace, period, max_id, step, version, updated_at, skip_through, stamp)
             SELECT namespace, period, max_id, step, version, updated_at, skip_through, CASE WHEN stamp = $2 THEN $3 ELSE '' END
             FROM json_populate_recordset(NULL::id_gen.id_segment, $1::json)
             ON CONFLICT (namespace, period) DO UPDATE
             SET max_id = greatest(s.max_id, excluded.max_id), step = greatest(s.step, excluded.step),
                 version = greatest(s.version, excluded.version) + 1, updated_at = greatest(s.updated_at, excluded.updated_at),
                 skip_through = greatest(s.skip_through, excluded.skip_through),
                 stamp = CASE WHEN s.max_id > excluded.max_id AND s.stamp <> $3 THEN '' ELSE excluded.stamp END",
        )
        .and_then(|()| marks::take_history(rows)),
    }
}

/// No other transaction may be writing claims.
fn merge_claims(rows: &str) -> Result<()> {
    let sql = "WITH page AS MATERIALIZED (
                   SELECT t.*, (SELECT (c.id, c.value) IS NOT DISTINCT FROM (t.id, t.value) AND (c.request_hash = t.request_hash) IS NOT FALSE
                                FROM id_gen.id_claim_record c WHERE (c.namespace, c.key_hash) = (t.namespace, t.key_hash)) AS is_same
                   FROM json_populate_recordset(NULL::id_gen.id_claim_record, $1::json) t
               ), added AS (
                   INSERT INTO id_gen.id_claim_record (namespace, key, request_hash, id, value, created_at, key_hash)
                   SELECT namespace, key, request_hash, id, value, created_at, key_hash FROM page WHERE is_same IS NULL
               )
               SELECT namespace, key FROM page WHERE NOT is_same LIMIT 1";
    let conflict = row(sql, &[&rows], |row| Ok((row.get::<String>(c"namespace")?, row.get::<LongText>(c"key")?.0)))?;
    conflict.map_or(Ok(()), |(namespace, key)| {
        Err(Error::new(
            SqlState::WRONG_STATE,
            format!(
                "key {} of namespace {} was claimed differently here and on the coordinator",
                quoted(&key),
                quoted(&namespace)
            ),
            "Delete the row that is wrong from id_gen.id_claim_record on one of the two, and take over again.",
        ))
    })
}
