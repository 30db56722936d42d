//! `id_key_rotation`. No statement here has a key as a parameter, which could reach a log line.

use crate::pg::db::spi::Row;
use crate::pg::{Timestamp, transaction};
use crate::registry::{self, Mirroring, Registration, Status, StoredKey, stored_rotations};
use crate::store::key_notes::GRANTED;
use crate::store::{Tables, exists, key_notes, key_rows, lock, row};
use id_gen_core::authority::stamp::Doubt;
use id_gen_core::authority::storage::{Environment, Namespace};
use id_gen_core::protocol::rotations::Rotations;
use id_gen_core::text::Rotation;
use id_gen_core::{Error, Layout, Result, quoted};

/// After `rotations::lock_for_change`.
pub fn insert(name: &str, rotation: &Rotation) -> Result<()> {
    let table = registry::table(c"id_key_rotation")?;
    let key = key_rows::for_row_of(table, StoredKey::Usable(rotation.key))?;
    table.insert_secretly(&[&name, &rotation.boundary, &key, &Timestamp::now()]);
    Ok(())
}

/// Gives a member's namespace the rotations that its coordinator has. Once this has committed, no session prints an ID
/// without them. Returns the last boundary.
pub fn copy(registration: &Registration, coordinator: &Rotations) -> Result<Option<i64>> {
    let name = registration.name();
    if registration.row.mirroring == Some(Mirroring::Own) || !registration.definition.is_hidden() {
        return Ok(None);
    }
    let theirs = coordinator.of(&registration.identity()?);
    if !transaction::on_standby() && stored_rotations::of(name).is_err() {
        theirs.iter().try_for_each(|rotation| key_rows::supply(name, Some(rotation.key)).map(drop))?;
    }
    let ours = stored_rotations::of(name)?;
    if !theirs.starts_with(&ours) {
        return refuse(registration, "a rotation here that the coordinator lacks");
    }
    if theirs.len() > ours.len() {
        if transaction::on_standby() {
            return Err(Error::transient(format!("this standby has not replayed the new key of {} yet", quoted(name))));
        }
        // The coordinator has lost WAL, and rotated before it heard of this member's IDs.
        if registration.definition.kind.has_segments() && registration.latest_mark()? > theirs[ours.len()].boundary {
            return refuse(registration, "a rotation on the coordinator below IDs that this member has had");
        }
        stored_rotations::lock_for_change()?;
        // Again, as another transaction may have held the lock to copy them.
        theirs.iter().skip(stored_rotations::of(name)?.len()).try_for_each(|rotation| insert(name, rotation))?;
    }
    stored_rotations::wait_until_announced()?;
    Ok(theirs.last().map(|rotation| rotation.boundary))
}

/// The two would print one ID differently. A DISABLED namespace holds up no other.
fn refuse(registration: &Registration, what: &str) -> Result<Option<i64>> {
    let message = format!("the key of namespace {} has {what}", quoted(registration.name()));
    let hint = "Disable the namespace here, or on the coordinator if this member follows, and move to a new one. It still decodes.";
    if registration.status == Status::Disabled { Ok(None) } else { Err(Error::wrong_state(message, hint)) }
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
    let mut names = stored_rotations::rotated_names()?;
    names.extend(coordinator.namespaces.keys().cloned());
    Ok(names.into_iter().collect())
}

/// The greatest ID that this database has granted by itself, as far as its marks and leases still show.
fn own_grant_max(registration: &Registration) -> Result<Option<i64>> {
    let sql = "SELECT (SELECT max(max_id) FROM id_gen.id_segment WHERE namespace = $1 AND stamp <> $4) AS mark,
                      (SELECT max(lease_until) FROM id_gen.id_worker
                       WHERE layout = $2 AND split_part(stamp, ' ', 1) = split_part($3, ' ', 1)) AS leased_until";
    let layout = registration.definition.kind.layout();
    let read = |row: &Row| {
        let leased = row
            .get::<Option<Timestamp>>(c"leased_until")?
            .zip(layout)
            .map(|(until, layout)| layout.greatest_id_at(until.unix_ms() - 1));
        Ok(row.get::<Option<i64>>(c"mark")?.max(leased))
    };
    let (layout, restored) = (layout.map(ToString::to_string), Doubt::Restored.stamp());
    Ok(row(sql, &[&registration.name(), &layout, &Tables.stamp()?, &restored], read)?.flatten())
}

/// Before a dump's mark or lease hides that.
pub fn note_own_grants(registration: &Registration) -> Result<()> {
    let granted = if registration.definition.is_hidden() { own_grant_max(registration)? } else { None };
    let granted = granted.filter(|granted| *granted > registration.first_mark());
    granted.map_or(Ok(()), |granted| key_notes::add(registration.name(), &key_notes::with_id(GRANTED, granted)))
}

/// Whether this database has granted, by itself, IDs above a boundary that a dump brings.
pub fn has_granted_above(registration: &Registration, boundary: i64) -> Result<bool> {
    Ok(own_grant_max(registration)?.max(key_notes::greatest_id(registration.name(), GRANTED)?) > Some(boundary))
}

/// Keeps the namespace's row as it is until the transaction ends.
pub fn hold_registration(name: &str) -> Result<()> {
    lock("SELECT FROM id_gen.id_namespace WHERE namespace = $1 FOR SHARE", &[&name])
}

/// Whether a lease of the layout may have been renewed in history that is lost.
pub fn has_lease_in_doubt(layout: &Layout) -> Result<bool> {
    let sql = "SELECT FROM id_gen.id_worker WHERE layout = $1 AND status = 'ACTIVE' AND stamp <> $2";
    exists(sql, &[&layout.to_string(), &Tables.stamp()?])
}
