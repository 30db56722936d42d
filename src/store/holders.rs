//! `id_segment.holders`: the other servers that may hold a segment of a counter.
//!
//! Each has a number: when it was listed, in seconds; or, below zero, the token with which it is about to give up. A grant
//! undoes that, so a request that arrives late gives up nothing. The update from 0.2.0 lists every member that it finds.

use super::write_if_updated;

use crate::pg::{Jsonb, Timestamp};
use crate::registry::Registration;
use crate::{registry, settings};
use id_gen_core::Result;

/// The mark and its holders, as they are committed now. A promoted standby was once a holder here.
pub fn read(namespace: &Registration) -> Result<(i64, Vec<String>)> {
    let marks = registry::scan(c"id_segment", Some(namespace.name()), |row| {
        let holders = row.get::<Option<Jsonb>>(c"holders")?.and_then(|holders| holders.0.as_object().cloned());
        let others =
            holders.into_iter().flatten().map(|(name, _)| name).filter(|name| *name != settings::instance_id());
        Ok((row.get(c"max_id")?, others.collect()))
    })?;
    Ok(marks.into_iter().next().unwrap_or((-1, Vec::new())))
}

/// A copy of this server may have its `id_gen.instance_id`, and must not be taken for it.
fn name_of(instance_id: &str) -> String {
    if instance_id == settings::instance_id() { format!("{instance_id} (a namesake)") } else { instance_id.into() }
}

pub fn add(namespace: &str, instance_id: &str) -> Result<()> {
    let sql = "UPDATE id_gen.id_segment SET holders = coalesce(holders, '{}') || jsonb_build_object($2, extract(epoch FROM now()))
               WHERE (namespace, period) = ($1, 0) AND coalesce((holders -> $2)::numeric < 0, true)";
    write_if_updated(sql, &[&namespace, &name_of(instance_id)])
}

pub fn offer(instance_id: &str, token: i64) -> Result<()> {
    let sql = "UPDATE id_gen.id_segment SET holders = holders || jsonb_build_object($1, -$2) WHERE holders ? $1";
    write_if_updated(sql, &[&name_of(instance_id), &token])
}

pub fn give_up(instance_id: &str, token: i64, kept: &[String]) -> Result<()> {
    let sql = "UPDATE id_gen.id_segment SET holders = nullif(holders - $1, '{}')
               WHERE (holders -> $1)::numeric = -$2 AND NOT $3::jsonb ? namespace";
    write_if_updated(sql, &[&name_of(instance_id), &token, &serde_json::json!(kept).to_string()])
}

/// Those that were listed before then, and are no members any more.
pub fn forget(before: Timestamp) -> Result<()> {
    let sql = "UPDATE id_gen.id_segment
               SET holders = (SELECT jsonb_object_agg(key, value) FROM jsonb_each(holders)
                              WHERE value::numeric >= extract(epoch FROM $1) OR key IN (SELECT unnest(ARRAY[instance_id, instance_id || ' (a namesake)']) FROM id_gen._member))
               WHERE holders IS NOT NULL";
    write_if_updated(sql, &[&before])
}
