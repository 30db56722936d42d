//! `id_membership`: the names that this database grants under, and the authority that it has joined.

use super::{row, rows, write};
use crate::pg::{Oid, process};
use crate::registry;
use id_gen_core::{Error, Result, SqlState};

/// The oldest first. CREATE EXTENSION makes one, and a restore adds those of the dumped database.
pub fn own_names() -> Result<Vec<String>> {
    rows("SELECT authority_id FROM id_gen.id_membership WHERE role = 'authority' ORDER BY since", &[], |row| row.get(0))
}

/// The database and the cluster that the names were given to, if those are not this one's. 0.1.0 has no such table.
fn former_home() -> Result<Option<(Oid, i64)>> {
    if registry::table(c"_home").is_err() {
        return Ok(None);
    }
    let home = row("SELECT database, system FROM id_gen._home ORDER BY 1", &[], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(home.filter(|home| *home != (process::database(), process::system_identifier())))
}

/// Only `pg_upgrade` takes the files to another cluster, and from PostgreSQL 15 on it keeps a database's OID.
fn is_template((database, system): (Oid, i64)) -> bool {
    database != process::database() && (system == process::system_identifier() || cfg!(not(feature = "pg14")))
}

/// Whether this database was made from a template, and still has that one's names.
pub fn is_unnamed_copy() -> Result<bool> {
    Ok(former_home()?.is_some_and(is_template))
}

/// Gives a template's copy a name of its own: the two grant apart, so one's members must not turn to the other.
pub fn name_copy() -> Result<()> {
    let Some(home) = former_home()? else { return Ok(()) };
    let sql = "UPDATE id_gen._home SET database = $3, system = $4 WHERE database = $1 AND system = $2";
    if write(sql, &[&home.0, &home.1, &process::database(), &process::system_identifier()])? && is_template(home) {
        write("DELETE FROM id_gen.id_membership WHERE role = 'authority'", &[])?;
        write("INSERT INTO id_gen.id_membership (role, authority_id) VALUES ('authority', gen_random_uuid())", &[])?;
    }
    Ok(())
}

pub fn has(role: &str, authority_id: &str) -> Result<bool> {
    write("SELECT FROM id_gen.id_membership WHERE role = $1 AND authority_id = $2", &[&role, &authority_id])
}

pub fn joined() -> Result<Option<String>> {
    row("SELECT authority_id FROM id_gen.id_membership WHERE role = 'member'", &[], |row| row.get(0))
}

pub fn join(authority_id: &str) -> Result<()> {
    let sql = "INSERT INTO id_gen.id_membership (role, authority_id) VALUES ('member', $1) ON CONFLICT DO NOTHING";
    write(sql, &[&authority_id]).map(drop)
}

/// True if it was a member.
pub fn leave() -> Result<bool> {
    write("DELETE FROM id_gen.id_membership WHERE role = 'member'", &[])
}

/// The refusal of a member to claim from anyone but its authority, itself included.
pub fn wrong_authority(cause: &str) -> Error {
    Error::new(
        SqlState::WRONG_STATE,
        format!("this database is bound to one coordinator, and {cause}"),
        "Point id_gen.coordinator at that coordinator. To leave it, and risk collisions with its members, call id_gen.detach().",
    )
}
