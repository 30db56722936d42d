//! Merging another database's rows into this one's: a dump's one by one, or a predecessor's a page at a time.

mod rules;

pub use rules::{Origin, merge, require_period_margins};

use crate::keys::spare_keys;
use crate::pg::LongText;
use crate::store::row;
use id_gen_core::Result;
use id_gen_core::protocol::take_over::{Page, Part};

/// Each table with a query for a page in the order of its primary key, and for that page's last row.
macro_rules! tables {
    ($($part:ident: $table:literal by $key:literal;)*) => {[$((Part::$part, $table, concat!(
        "SELECT coalesce(array_to_json(rows), '[]')::text AS page, to_json(rows[4000])::text AS next FROM (SELECT ARRAY(
             SELECT t FROM id_gen.", $table, " t
             WHERE (", $key, ") > (SELECT ", $key, " FROM json_populate_record(NULL::id_gen.", $table, ", $1::json))
             ORDER BY ", $key, " LIMIT 4000) OFFSET 0) page (rows)"
    ))),*]};
}

/// The tables that travel, but for the keys. The keeper's come last, as a take-over locks their rows until its commit.
pub const TABLES: [(Part, &str, &str); 7] = tables! {
    Namespaces: "id_namespace" by "namespace";
    Claims: "id_claim_record" by "namespace, key_hash";
    Events: "id_consumed_event" by "event_hash";
    Counters: "id_counter" by "namespace, period, scope_hash";
    LeaseHistory: "id_worker_history" by "layout, datacenter_code, worker_id, generation, held_from";
    Leases: "id_worker" by "layout, datacenter_code, worker_id";
    Marks: "id_segment" by "namespace, period";
};

/// Below every table's first key.
const START: &str = r#"{"namespace": "", "period": 0, "key_hash": "", "scope_hash": "", "event_hash": "", "layout": "",
                        "datacenter_code": 0, "worker_id": 0, "generation": 0, "held_from": "epoch"}"#;

pub fn part_of(table: &str) -> Option<Part> {
    TABLES.iter().find(|(_, name, _)| *name == table).map(|(part, ..)| *part)
}

pub fn export(part: Part, after: Option<&str>) -> Result<Page> {
    let Some((.., sql)) = TABLES.iter().find(|(each, ..)| *each == part) else { return spare_keys::export() };
    let page = row(sql, &[&after.unwrap_or(START)], |row| {
        let next = row.get::<Option<LongText>>(c"next")?.map(|last| last.0);
        Ok(Page { rows: row.get::<LongText>(c"page")?.0, next })
    })?;
    Ok(page.unwrap_or(Page { rows: "[]".into(), next: None }))
}
