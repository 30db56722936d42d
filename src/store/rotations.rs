//! `id_key_rotation`. No statement here has a key as a parameter, which could reach a log line.

use super::{Tables, row, write};
use crate::pg::time::{self, Timestamp};
use crate::pg::transaction;
use crate::registry::{self, Registration, Status, rotations};
use crate::settings;
use id_gen_core::authority::storage::{Environment, Namespace};
use id_gen_core::error::quoted;
use id_gen_core::layout::Layout;
use id_gen_core::protocol::rotations::Rotations;
use id_gen_core::text::Rotation;
use id_gen_core::{Error, Result, SqlState};

/// After `rotations::lock_for_change`.
pub fn insert(name: &str, rotation: &Rotation) -> Result<()> {
    let now = Timestamp::from_unix_us(time::now_us());
    registry::table(c"id_key_rotation")?.insert_secretly([&name, &rotation.boundary, &rotation.key.to_vec(), &now]);
    Ok(())
}

/// Gives a member's namespace the rotations that its coordinator has. Once this has committed, no session prints an ID
/// without them. Returns the last boundary.
pub fn copy(registration: &Registration, coordinator: &Rotations) -> Result<Option<i64>> {
    let name = registration.name();
    if registration.is_own() || !registration.definition.is_hidden() {
        return Ok(None);
    }
    let (ours, theirs) = (rotations::of(name)?, coordinator.of(&registration.identity()?));
    if !theirs.starts_with(&ours) {
        let refusal = Error::new(
            SqlState::WRONG_STATE,
            format!("the key of namespace {} has a rotation here that the coordinator lacks", quoted(name)),
            "If the coordinator has lost it, copy its row of id_gen.id_key_rotation there. Or disable the namespace here.",
        );
        return if registration.status == Status::Disabled { Ok(None) } else { Err(refusal) };
    }
    if theirs.len() > ours.len() {
        if transaction::on_standby() {
            return Err(Error::passing(format!("this standby has not replayed the new key of {} yet", quoted(name))));
        }
        rotations::lock_for_change()?;
        // Again, as another transaction may have held the lock to copy them.
        theirs.iter().skip(rotations::of(name)?.len()).try_for_each(|rotation| insert(name, rotation))?;
    }
    rotations::wait_until_announced()?;
    Ok(theirs.last().map(|rotation| rotation.boundary))
}

/// `copy`, for each namespace that has rotations here or there.
pub fn copy_all(coordinator: &Rotations) -> Result<()> {
    let names = names_with(coordinator)?;
    names
        .iter()
        .filter_map(|name| registry::find(name).transpose())
        .try_for_each(|each| copy(&each?, coordinator).map(drop))
}

pub fn names_with(coordinator: &Rotations) -> Result<Vec<String>> {
    let mut names = rotations::rotated_names()?;
    names.extend(coordinator.namespaces.keys().cloned());
    Ok(names.into_iter().collect())
}

/// Whether this database has granted, by itself, IDs above a boundary that a dump brings.
pub fn has_granted_above(registration: &Registration, boundary: i64) -> Result<bool> {
    let sql = "SELECT FROM id_gen.id_segment WHERE namespace = $1 AND max_id > $2 AND stamp <> 'restored'
               UNION ALL
               SELECT FROM id_gen.id_worker WHERE layout = $3 AND lease_until > $4 AND stamp = $5";
    let layout = registration.definition.kind.layout();
    let at =
        layout.map(|layout| Timestamp::from_unix_ms(layout.next_tick_after(layout.time_of(boundary)))).transpose()?;
    write(sql, &[&registration.name(), &boundary, &layout.map(ToString::to_string), &at, &Tables.stamp()?])
}

/// Whether a lease of the layout may have been renewed in WAL that a promotion or a restore has lost.
pub fn has_lease_in_doubt(layout: &Layout) -> Result<bool> {
    let sql = "SELECT FROM id_gen.id_worker WHERE layout = $1 AND status = 'ACTIVE' AND stamp <> $2";
    write(sql, &[&layout.to_string(), &Tables.stamp()?])
}

/// A holder of the layout that runs 0.1.0, or may: such a member sends no heartbeat, and a renewal does not name it.
pub fn old_holder(layout: &Layout) -> Result<Option<String>> {
    let sql = "SELECT instance_id FROM id_gen.id_worker LEFT JOIN id_gen._member USING (instance_id)
               WHERE layout = $1 AND instance_id <> $2 AND lease_token <> ''
                 AND coalesce(version = '0.1.0', lease_until > clock_timestamp()) ORDER BY 1 LIMIT 1";
    row(sql, &[&layout.to_string(), &settings::instance_id()], |row| row.get(0))
}

pub(super) fn forget(name: &str) -> Result<()> {
    let sql = "DELETE FROM id_gen.id_key_rotation WHERE namespace = $1";
    if registry::has_current_tables() { write(sql, &[&name]).map(drop) } else { Ok(()) }
}
