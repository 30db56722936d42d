//! Who grants to whom. A database that has taken a coordinator's grants takes no others, since its own marks, and any
//! other authority's, are lower than the IDs in use.

use super::storage::MembershipStorage;
use crate::{Error, Result, SqlState};

/// What `id_gen.coordinator` leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Unset,
    Itself,
    Other,
}

/// Where a keeper's requests go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Local,
    Remote,
}

/// A database's OID, and its cluster's system identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Home {
    pub database: u32,
    pub system: i64,
}

pub fn route(target: Target, is_member: bool, is_standby: bool) -> Result<Route> {
    match target {
        Target::Other => Ok(Route::Remote),
        // Only a primary can reach itself.
        Target::Itself if is_standby => Err(Error::transient("this standby has just been promoted")),
        Target::Unset if is_standby => Err(standby_without_coordinator()),
        Target::Itself if is_member => Err(wrong_authority("id_gen.coordinator names the database itself")),
        Target::Unset if is_member => Err(wrong_authority("id_gen.coordinator is not set")),
        Target::Itself | Target::Unset => Ok(Route::Local),
    }
}

/// The name under which this database answers a caller that has joined `joined`, or nobody yet.
pub(super) fn admit(storage: &mut impl MembershipStorage, joined: Option<&str>) -> Result<String> {
    if storage.joined()?.is_some() {
        let hint = "Point id_gen.coordinator at that database's own coordinator.";
        return Err(Error::wrong_state("the coordinator is itself a member of another", hint));
    }
    name_copy(storage)?;
    let name = storage.own_names()?.into_iter().find(|name| joined.is_none_or(|joined| joined == name));
    name.ok_or_else(names_another)
}

/// The authority that a call from this database must find; none if any will do.
pub fn expected_authority(storage: &mut impl MembershipStorage, is_standby: bool) -> Result<Option<String>> {
    match storage.joined()? {
        // A standby cannot join. It shares its primary's IDs, so it must share its primary's authority.
        None if is_standby => Ok(storage.own_names()?.pop()),
        joined => Ok(joined),
    }
}

/// Binds this database to the authority that has answered it.
pub fn join(storage: &mut impl MembershipStorage, authority_id: &str) -> Result<()> {
    match storage.joined()? {
        None => storage.insert_joined(authority_id),
        Some(joined) if joined == authority_id => Ok(()),
        Some(_) => Err(names_another()),
    }
}

/// Whether this database was made from a template, and still has that one's names.
pub fn is_unnamed_copy(storage: &mut impl MembershipStorage) -> Result<bool> {
    Ok(storage.home()?.is_some_and(|home| is_template(storage, home)))
}

/// Gives a template's copy a name of its own: the two grant apart, so one's members must not turn to the other.
pub fn name_copy(storage: &mut impl MembershipStorage) -> Result<()> {
    let Some(home) = storage.home()?.filter(|home| *home != storage.location()) else { return Ok(()) };
    if storage.move_home(home)? && is_template(storage, home) { storage.replace_own_names() } else { Ok(()) }
}

/// Whether `home` is a template of this database. Only `pg_upgrade` takes the files to another cluster.
fn is_template<S: MembershipStorage>(storage: &S, home: Home) -> bool {
    let here = storage.location();
    home.database != here.database && (home.system == here.system || S::UPGRADE_KEEPS_OID)
}

fn names_another() -> Error {
    wrong_authority("id_gen.coordinator names another")
}

/// The refusal of a member to take grants from anyone but its authority, itself included.
pub fn wrong_authority(cause: &str) -> Error {
    Error::wrong_state(
        format!("this database is bound to one coordinator, and {cause}"),
        "Point id_gen.coordinator at that coordinator. To leave it, and risk collisions with its members, call id_gen.detach().",
    )
}

pub fn standby_without_coordinator() -> Error {
    Error::new(
        SqlState::STANDBY,
        "a standby cannot make the write that this needs",
        "Call it on the primary, or point id_gen.coordinator at the primary.",
    )
}
