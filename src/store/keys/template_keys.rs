//! Which keys a database made from a template still shares with that one's other copies.
//!
//! Until the copy has a name of its own, that is each key but those noted as its own. From then on, it is those noted as
//! inherited. So any other database needs no notes.

use crate::pg::process;
use crate::registry;
use crate::store::{Tables, key_notes, write};
use id_gen_core::Result;
use id_gen_core::authority::membership::is_unnamed_copy;

const INHERITED: &str = "key inherited";

fn own() -> String {
    key_notes::with_id("key of database", process::database().to_u32().into())
}

/// As it is committed now, and without a lock that would hold up the rotation.
pub fn is_inherited(name: &str) -> Result<bool> {
    let facts: Vec<String> = registry::scan(c"_key_note", Some(name), |row| row.get(c"fact"))?;
    Ok(!facts.contains(&own()) && (is_unnamed_copy(&mut Tables)? || facts.iter().any(|fact| fact == INHERITED)))
}

/// For a key that this database has made, loaded from a dump, or got from its coordinator.
pub fn note_own(name: &str) -> Result<()> {
    if is_inherited(name)? { key_notes::add(name, &own()) } else { Ok(()) }
}

/// When the copy gets its name.
pub fn note_inherited() -> Result<()> {
    write("INSERT INTO id_gen._key_note SELECT namespace, $1 FROM id_gen.id_key", &[&INHERITED]).map(drop)
}
