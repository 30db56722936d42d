//! `_member`: who takes grants from this database.

use crate::store::{Tables, changes, holders, write};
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

    fn add_holder(&mut self, namespace: &str, instance_id: &str) -> Result<()> {
        holders::add(namespace, instance_id)
    }

    fn give_up(&mut self, instance_id: &str, token: u32, kept: Option<&[String]>) -> Result<()> {
        let token = i64::from(token) + 1;
        kept.map_or_else(|| holders::offer(instance_id, token), |kept| holders::give_up(instance_id, token, kept))
    }

    fn export_changes(&mut self, since: Option<&Position>, names: &[String]) -> Result<Changes> {
        changes::export(since, names)
    }
}
