//! `_member`: who takes grants from this database.

use super::{Tables, changes, rows, write};
use crate::registry;
use id_gen_core::authority::storage::FleetStorage;
use id_gen_core::protocol::fleet::{Changes, Heartbeat, Position};
use id_gen_core::{Error, Result, SqlState};
use serde_json::json;

impl FleetStorage for Tables {
    fn note_member(&mut self, heartbeat: &Heartbeat) -> Result<Vec<String>> {
        require_tables()?;
        let Heartbeat { instance_id, version, datacenter_code, region_code, follows, own_namespaces } = heartbeat;
        let sql =
            "INSERT INTO id_gen._member (instance_id, version, datacenter_code, region_code, follows, own_namespaces)
                   VALUES ($1, $2, $3, $4, $5, ARRAY(SELECT json_array_elements_text($6::json)))
                   ON CONFLICT (instance_id) DO UPDATE
                   SET (version, datacenter_code, region_code, follows, own_namespaces, last_seen_at)
                     = ($2, $3, $4, $5, excluded.own_namespaces, excluded.last_seen_at)";
        let own = json!(own_namespaces).to_string();
        write(sql, &[instance_id, version, datacenter_code, region_code, follows, &own])?;
        if own_namespaces.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT name FROM json_array_elements_text($2::json) name
                   WHERE EXISTS (SELECT FROM id_gen.id_namespace WHERE namespace = name)
                      OR name IN (SELECT unnest(own_namespaces) FROM id_gen._member WHERE instance_id <> $1)";
        rows(sql, &[instance_id, &own], |row| row.get(0))
    }

    fn export_changes(&mut self, since: Option<&Position>, names: &[String]) -> Result<Changes> {
        require_tables().and_then(|()| changes::export(since, names))
    }
}

fn require_tables() -> Result<()> {
    let hint = "Run ALTER EXTENSION id_gen UPDATE on the coordinator.";
    let refusal = || Error::new(SqlState::WRONG_STATE, "the coordinator's extension is still at version 0.1.0", hint);
    registry::has_current_tables().then_some(()).ok_or_else(refusal)
}

/// For a member that sends no heartbeats, and has just asked for a grant.
pub fn note_unversioned(instance_id: &str) -> Result<()> {
    let sql = "INSERT INTO id_gen._member (instance_id, version) VALUES ($1, '0.1.0')
               ON CONFLICT (instance_id) DO UPDATE
               SET (version, follows, last_seen_at) = (excluded.version, false, excluded.last_seen_at)";
    require_tables().and_then(|()| write(sql, &[&instance_id])).map(drop)
}
