//! A follower's writes to its own registry. None of them deletes anything, or replaces a key.

use crate::keys::rotations;
use crate::registry::{self, Mirroring, Registration};
use crate::store::{Tables, key_rows, namespaces, rows, write};
use id_gen_core::authority::marks;
use id_gen_core::authority::storage::Namespace;
use id_gen_core::protocol::Identity;
use id_gen_core::protocol::fleet::Changed;
use id_gen_core::protocol::rotations::Rotations;
use id_gen_core::{Error, Result, SqlState, quoted};
use serde_json::json;

fn read(changed: &Changed) -> Result<(Registration, Identity)> {
    let theirs = Registration::new(registry::namespaces_table()?, namespaces::imported(changed.row.clone())).map_err(
        |error| Error { state: SqlState::WRONG_STATE, hint: "Upgrade id_gen on the member.".into(), ..error },
    )?;
    if theirs.definition.is_hidden() && changed.key.is_none() {
        let message = format!("namespace {} has lost its key on the coordinator", quoted(theirs.name()));
        return Err(Error::wrong_state(message, "Restore table id_gen.id_key there."));
    }
    let identity = Identity::new(&theirs.definition, changed.key);
    Ok((theirs, identity))
}

/// Makes one namespace here what it is on the coordinator, and returns it. None for a Citus worker's own.
pub fn apply(changed: &Changed, rotations: &Rotations) -> Result<Option<Registration>> {
    let name = changed.row.namespace.as_deref().unwrap_or_default();
    let standing = registry::find(name)?;
    if standing.as_ref().is_some_and(|ours| ours.row.mirroring == Some(Mirroring::Own)) {
        return Ok(None);
    }
    let (theirs, identity) = read(changed)?;
    match standing {
        None => drop(namespaces::import(changed.row.clone(), changed.key, Some(Mirroring::Mirrored))?),
        Some(ours) => {
            if ours.key().is_err() {
                key_rows::supply(name, changed.key)?;
            }
            let may_become = ours.definition.kind.description().may_become;
            if ours.row.mirroring == Some(Mirroring::Mirrored) && may_become == Some(theirs.definition.generator_type) {
                let sql = "UPDATE id_gen.id_namespace SET (generator_type, options, max_capacity, cache) = ($2, $3::jsonb, $4, 1)
                           WHERE namespace = $1";
                let options = json!(theirs.row.frozen.options).to_string();
                write(sql, &[&name, &theirs.definition.generator_type, &options, &theirs.row.max_capacity])?;
                registry::get(name)?.identity()?.require_same(&identity)?;
            } else {
                ours.identity()?.require_same(&identity)?;
            }
            namespaces::update_exactly(&theirs)?;
            set(name, Mirroring::Mirrored)?;
        }
    }
    // Under the coordinator's incarnation, the buffer of a namespace that it has forgotten is never met again.
    let sql = "UPDATE id_gen.id_namespace SET incarnation = $2 WHERE namespace = $1 AND incarnation <> $2";
    write(sql, &[&name, &changed.row.incarnation])?;
    let ours = registry::get(name)?;
    rotations::copy(&ours, rotations)?;
    if let (Some(_), [(_, floor)]) = (ours.lease_key(), &changed.floors[..])
        && *floor > ours.latest_mark()?
    {
        marks::lift(&mut Tables, &ours, 0, *floor)?;
        ours.registry.announce_change();
    }
    Ok(Some(ours))
}

fn set(name: &str, mirroring: Mirroring) -> Result<()> {
    let sql = "UPDATE id_gen.id_namespace SET mirroring = $2::json #>> '{}'
               WHERE namespace = $1 AND mirroring IS DISTINCT FROM $2::json #>> '{}'";
    write(sql, &[&name, &json!(mirroring).to_string()]).map(drop)
}

/// For a namespace that the coordinator lacks, or has in another form.
pub fn disable(name: &str) -> Result<()> {
    let sql = "UPDATE id_gen.id_namespace SET (status, mirroring) = ('DISABLED', 'FORGOTTEN')
               WHERE namespace = $1 AND mirroring = 'MIRRORED'";
    write(sql, &[&name]).map(drop)
}

pub fn mirrored_names() -> Result<Vec<String>> {
    rows("SELECT namespace FROM id_gen.id_namespace WHERE mirroring = 'MIRRORED'", &[], |row| row.value())
}
