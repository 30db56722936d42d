//! `id_membership` and `_home`: the names that this database grants under, and the authority that it has joined.

use super::{Tables, exists, template_keys, write};
use crate::pg::spi::Row;
use crate::pg::{Oid, Timestamp, process};
pub use crate::registry::role::joined;
use crate::registry::{self, hand_over};
use crate::shmem::database;
use id_gen_core::Result;
use id_gen_core::authority::membership::Home;
use id_gen_core::authority::stamp::Doubt;
use id_gen_core::authority::storage::MembershipStorage;

impl MembershipStorage for Tables {
    const UPGRADE_KEEPS_OID: bool = cfg!(not(feature = "pg14"));

    fn own_names(&mut self) -> Result<Vec<String>> {
        let read = |row: &Row| Ok((row.get::<Timestamp>(c"since")?.unix_us(), row.get(c"authority_id")?));
        let mut names = registry::scan(c"id_membership", Some("authority"), read)?;
        names.sort();
        Ok(names.into_iter().map(|(_, name)| name).collect())
    }

    fn joined(&mut self) -> Result<Option<String>> {
        joined()
    }

    fn insert_joined(&mut self, authority_id: &str) -> Result<()> {
        let sql = "INSERT INTO id_gen.id_membership (role, authority_id) VALUES ('member', $1) ON CONFLICT DO NOTHING";
        // What it has granted to itself is the coordinator's to grant, too.
        database::attach()?.drop_buffers();
        write(sql, &[&authority_id]).map(drop)
    }

    fn location(&self) -> Home {
        Home { database: process::database().to_u32(), system: process::system_identifier() }
    }

    fn home(&mut self) -> Result<Option<Home>> {
        let read =
            |row: &Row| Ok(Home { database: row.get::<Oid>(c"database")?.to_u32(), system: row.get(c"system")? });
        Ok(registry::scan(c"_home", None, read)?.into_iter().min_by_key(|home| home.database))
    }

    fn move_home(&mut self, former: Home) -> Result<bool> {
        let sql = "UPDATE id_gen._home SET database = $3, system = $4 WHERE database = $1 AND system = $2";
        let here = self.location();
        write(sql, &[&Oid::from(former.database), &former.system, &Oid::from(here.database), &here.system])
    }

    fn replace_own_names(&mut self) -> Result<()> {
        template_keys::note_inherited()?;
        write("DELETE FROM id_gen.id_membership WHERE role = 'authority'", &[])?;
        let sql = "INSERT INTO id_gen.id_membership (role, authority_id) VALUES ('authority', gen_random_uuid())";
        write(sql, &[]).map(drop)
    }
}

pub fn has(role: &str, authority_id: &str) -> Result<bool> {
    exists("SELECT FROM id_gen.id_membership WHERE role = $1 AND authority_id = $2", &[&role, &authority_id])
}

/// True if it was a member.
pub fn leave() -> Result<bool> {
    write("UPDATE id_gen.id_namespace SET mirroring = NULL WHERE mirroring IN ('MIRRORED', 'FORGOTTEN')", &[])?;
    write("DELETE FROM id_gen.id_membership WHERE role = 'member'", &[])
}

/// Makes every mark and live lease get the margin of a failover.
pub fn require_margins() -> Result<()> {
    write("UPDATE id_gen.id_segment SET stamp = $1, version = version + 1", &[&Doubt::Inherited.stamp()])?;
    write("UPDATE id_gen.id_worker SET stamp = $1 WHERE status = 'ACTIVE'", &[&Doubt::Detached.stamp()]).map(drop)
}

/// The name that a coordinator must have. One that has handed over shares its IDs with its successor, and no other.
pub fn coordinator_name() -> Result<Option<String>> {
    match joined()? {
        None if hand_over::current()?.hand_over.is_some() => Ok(Tables.own_names()?.into_iter().next()),
        joined => Ok(joined),
    }
}
