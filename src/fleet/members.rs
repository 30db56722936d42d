//! `_member`: who takes grants from this database.

use crate::store::{Tables, changes, write};
use id_gen_core::Result;
use id_gen_core::authority::storage::FleetStorage;
use id_gen_core::protocol::fleet::{Changes, Heartbeat, Position};

impl FleetStorage for Tables {
    fn note_member(&mut self, heartbeat: &Heartbeat) -> Result<()> {
        let Heartbeat { instance_id, version, datacenter_code, region_code, follows, .. } = heartbeat;
        let sql = "INSERT INTO id_gen._member (instance_id, version, datacenter_code, region_code, follows)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT (instance_id) DO UPDATE
             SET (version, datacenter_code, region_code, follows, last_seen_at) = ($2, $3, $4, $5, excluded.last_seen_at)";
        write(sql, &[instance_id, version, datacenter_code, region_code, follows]).map(drop)
    }

    fn export_changes(&mut self, since: Option<&Position>, names: &[String]) -> Result<Changes> {
        changes::export(since, names)
    }
}
