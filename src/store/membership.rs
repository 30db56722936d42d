//! `id_membership`: the names that this database grants under, and the authority that it has joined.

use super::{row, rows, write};
use id_gen_core::{Error, Result, SqlState};

/// The oldest first. CREATE EXTENSION makes one, and a restore adds those of the dumped database.
pub fn own_names() -> Result<Vec<String>> {
    rows("SELECT authority_id FROM id_gen.id_membership WHERE role = 'authority' ORDER BY since", &[], |row| row.get(0))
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
