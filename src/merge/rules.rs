//! What wins where both databases have a row. Each statement gets the rows as a JSON array, the stamp under which they
//! are in no doubt, this database's stamp, and the stamp for a row that is in doubt.

use crate::pg::LongText;
use crate::pg::db::spi::{Parameter, Row};
use crate::store::{Tables, authority, row, write, write_if_updated};
use id_gen_core::authority::stamp::Doubt;
use id_gen_core::authority::storage::Environment;
use id_gen_core::protocol::take_over::Part;
use id_gen_core::{Error, Result, quoted};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin<'a> {
    Dump,
    Predecessor { stamp: &'a str },
}

const NAMESPACES: &str = "UPDATE id_gen.id_namespace n
    SET (step, max_capacity, status, usage_role, audit, biz_domain, owner_team, cache)
      = (t.step, t.max_capacity, t.status, t.usage_role, t.audit, t.biz_domain, t.owner_team, t.cache)
    FROM json_populate_recordset(NULL::id_gen.id_namespace, $1::json) t
    WHERE n.namespace = t.namespace AND (t.updated_at > n.updated_at OR n.mirroring = 'MIRRORED')";

const EVENTS: &str = "INSERT INTO id_gen.id_consumed_event
    SELECT * FROM json_populate_recordset(NULL::id_gen.id_consumed_event, $1::json) ON CONFLICT DO NOTHING";

const COUNTERS: &str =
    "INSERT INTO id_gen.id_counter AS c SELECT * FROM json_populate_recordset(NULL::id_gen.id_counter, $1::json)
    ON CONFLICT (namespace, period, scope_hash) DO UPDATE SET last_value = greatest(c.last_value, excluded.last_value)";

const ENDED_LEASES: &str = "INSERT INTO id_gen.id_worker_history AS h
    SELECT * FROM json_populate_recordset(NULL::id_gen.id_worker_history, $1::json)
    ON CONFLICT ON CONSTRAINT id_worker_history_pkey DO UPDATE SET held_until = greatest(h.held_until, excluded.held_until)";

/// It selects a claim that differs.
const CLAIMS: &str = "WITH page AS MATERIALIZED (
        SELECT t.*, (SELECT (c.id, c.value) IS NOT DISTINCT FROM (t.id, t.value) AND (c.request_hash = t.request_hash) IS NOT FALSE
                     FROM id_gen.id_claim_record c WHERE (c.namespace, c.key_hash) = (t.namespace, t.key_hash)) AS is_same
        FROM json_populate_recordset(NULL::id_gen.id_claim_record, $1::json) t
    ), added AS (
        INSERT INTO id_gen.id_claim_record (namespace, key, request_hash, id, value, created_at, key_hash)
        SELECT namespace, key, request_hash, id, value, created_at, key_hash FROM page WHERE is_same IS NULL)
    SELECT namespace, key FROM page WHERE NOT is_same LIMIT 1";

/// A margin stays due if it was on their mark, or on a greater one here. A dump may be older than a period's first number, so it puts
/// every period in doubt.
const MARKS: &str = "WITH page AS (SELECT * FROM json_populate_recordset(NULL::id_gen.id_segment, $1::json)),
         periods AS (UPDATE id_gen.id_segment s SET stamp = $4 FROM page
                     WHERE $2 IS NULL AND page.period = 0 AND s.namespace = page.namespace AND s.period <> 0 AND s.stamp <> $4)
    INSERT INTO id_gen.id_segment AS s (namespace, period, max_id, step, version, updated_at, skip_through, stamp)
    SELECT namespace, period, max_id, step, version, updated_at, skip_through, CASE WHEN stamp = $2 THEN $3 ELSE $4 END FROM page
    ON CONFLICT (namespace, period) DO UPDATE
    SET max_id = greatest(s.max_id, excluded.max_id), step = greatest(s.step, excluded.step),
        version = greatest(s.version, excluded.version) + 1, updated_at = greatest(s.updated_at, excluded.updated_at),
        skip_through = greatest(s.skip_through, excluded.skip_through),
        stamp = CASE WHEN s.max_id > excluded.max_id AND s.stamp <> $3 THEN $4 ELSE excluded.stamp END";

/// A mark that stands where theirs does has its pace. Each gains their holders.
const HISTORIES: &str = "UPDATE id_gen.id_segment s
    SET pace = CASE WHEN s.max_id = l.max_id THEN l.pace ELSE s.pace END, holders = coalesce(l.holders || s.holders, l.holders, s.holders)
    FROM json_populate_recordset(NULL::id_gen.id_segment, $1::json) l WHERE (s.namespace, s.period) = (l.namespace, l.period)";

/// The authority's row names the holder, who goes on renewing it here.
const GRANTED_LEASES: &str =
    "INSERT INTO id_gen.id_worker AS w (layout, datacenter_code, worker_id, instance_id, region_code, lease_token,
        status, lease_from, lease_until, last_used_at, heartbeat_at, generation, stamp)
    SELECT layout, datacenter_code, worker_id, instance_id, region_code, lease_token, status,
           lease_from, lease_until, last_used_at, heartbeat_at, generation, CASE WHEN stamp = $2 THEN $3 ELSE $4 END
    FROM json_populate_recordset(NULL::id_gen.id_worker, $1::json)
    ON CONFLICT (layout, datacenter_code, worker_id) DO UPDATE
    SET (instance_id, region_code, lease_token, lease_from, last_used_at, heartbeat_at, generation, stamp)
      = (excluded.instance_id, excluded.region_code, excluded.lease_token, excluded.lease_from,
         excluded.last_used_at, excluded.heartbeat_at, excluded.generation, excluded.stamp),
        lease_until = greatest(w.lease_until, excluded.lease_until),
        status = CASE WHEN w.status = 'DISABLED' THEN w.status ELSE excluded.status END";

/// Two authorities may have granted these. The one that ends later keeps the row, and the other goes to the history. Where they
/// overlap, both holders lose their token: either could otherwise give back time that the other has used.
const RIVAL_LEASES: &str = "WITH pair AS (
             SELECT CASE WHEN l.lease_until > w.lease_until THEN l ELSE w END AS later,
                    CASE WHEN l.lease_until > w.lease_until THEN w ELSE l END AS earlier
             FROM json_populate_recordset(NULL::id_gen.id_worker, $1::json) l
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
          = ((later).region_code, (later).instance_id, (later).lease_from, (later).lease_until, (later).last_used_at, $4),
        lease_token = CASE WHEN (earlier).lease_until <= (later).lease_from OR (earlier).lease_token = (later).lease_token
                           THEN (later).lease_token END,
        status = CASE WHEN 'DISABLED' IN ((later).status, (earlier).status) THEN 'DISABLED'
                      WHEN 'ACTIVE' IN ((later).status, (earlier).status) THEN 'ACTIVE' ELSE 'EXPIRED' END,
        heartbeat_at = greatest((later).heartbeat_at, (earlier).heartbeat_at),
        generation = greatest((later).generation, (earlier).generation)
    FROM pair
    WHERE (w.layout, w.datacenter_code, w.worker_id) = ((later).layout, (later).datacenter_code, (later).worker_id)";

const SET_ASIDE: &str = "UPDATE id_gen.id_worker w SET clients_wait_until = greatest(w.clients_wait_until, l.clients_wait_until),
        set_aside_stamp = CASE WHEN l.set_aside_stamp = $2 THEN $3 ELSE $4 END
    FROM json_populate_recordset(NULL::id_gen.id_worker, $1::json) l
    WHERE (w.layout, w.datacenter_code, w.worker_id) = (l.layout, l.datacenter_code, l.worker_id) AND l.set_aside_stamp IS NOT NULL";

/// A predecessor may have lost a period's mark whole. One that it still has takes away the margin that this asks for.
pub fn require_period_margins() -> Result<()> {
    write("UPDATE id_gen.id_segment SET stamp = $1 WHERE period <> 0", &[&Doubt::Inherited.stamp()]).map(drop)
}

/// False for a dump's lease that has no rival, and is still to be inserted.
pub fn merge(part: Part, rows: &dyn Parameter, origin: Origin) -> Result<bool> {
    let theirs = if let Origin::Predecessor { stamp } = origin { Some(stamp) } else { None };
    let doubt = if part == Part::Marks && theirs.is_some() { Doubt::Inherited } else { Doubt::Restored }.stamp();
    let run = |sql| write(sql, &[rows, &theirs, &Tables.stamp()?, &doubt]);
    match part {
        Part::Namespaces => run(NAMESPACES).map(drop),
        Part::Events => run(EVENTS).map(drop),
        Part::Counters => run(COUNTERS).map(drop),
        Part::LeaseHistory => run(ENDED_LEASES).map(drop),
        Part::Claims => merge_claims(rows, origin),
        Part::Marks => run(MARKS).and_then(|_| write_if_updated(HISTORIES, &[rows])),
        Part::Leases => {
            let is_merged = run(if origin == Origin::Dump { RIVAL_LEASES } else { GRANTED_LEASES })?;
            let across_crashes = theirs.map(|stamp| stamp.split(' ').take(2).collect::<Vec<_>>().join(" "));
            let theirs = across_crashes.as_deref().map(str::trim_end);
            write_if_updated(SET_ASIDE, &[rows, &theirs, &authority::stamp_across_crashes()?, &doubt])?;
            return Ok(is_merged);
        }
        // No statement may have a key as its parameter.
        Part::SpareKeys => return Ok(false),
    }
    .map(|()| true)
}

fn merge_claims(rows: &dyn Parameter, origin: Origin) -> Result<()> {
    let read = |row: &Row| Ok([row.get::<LongText>(c"namespace")?.0, row.get::<LongText>(c"key")?.0]);
    let Some([namespace, key]) = row(CLAIMS, &[rows], read)?.map(|texts| texts.map(|text| quoted(&text))) else {
        return Ok(());
    };
    let place = if origin == Origin::Dump { "in the dump" } else { "on the coordinator" };
    let hint = "Delete the row that is wrong from id_gen.id_claim_record on one of the two, and try again.";
    Err(Error::wrong_state(format!("key {key} of namespace {namespace} is claimed differently here and {place}"), hint))
}
