//! Whether this database has handed over or taken over, and the locks by which a hand-over waits for others.

use crate::registry::{self, derived::Derived};
use crate::settings::coordinator;
use id_gen_core::Result;
use id_gen_core::authority::cutover::HandOver;
use pgrx::pg_sys::{ExclusiveLock, RowShareLock};

#[derive(Clone, Default)]
pub struct Cutover {
    pub hand_over: Option<HandOver>,
    /// It has taken over, and `id_gen.coordinator` still names its predecessor. So it grants for itself.
    pub is_successor: bool,
    pub has_taken_over: bool,
    is_member: bool,
}

/// As it is committed now. Whoever changes it must announce a change of the registry.
pub fn current() -> Result<Cutover> {
    static CACHED: Derived<Cutover> = Derived::new();
    Ok(CACHED.get(|| registry::namespaces_table().ok(), load)?.unwrap_or_default())
}

fn load() -> Result<Cutover> {
    let rows = registry::scan(c"id_cutover", None, |row| {
        let hand_over = HandOver {
            id: row.get(c"hand_over_id")?,
            successor: row.get(c"successor")?,
            taken_by: row.get(c"taken_by")?,
        };
        Ok((row.get::<String>(c"state")? == "HANDED_OVER", hand_over, row.get::<Option<String>>(c"setting_hash")?))
    })?;
    let is_member = !rows.is_empty() && super::joined()?.is_some();
    let has_taken_over = !is_member && rows.iter().any(|(is_handed_over, ..)| !is_handed_over);
    let is_successor = has_taken_over && rows.iter().any(|(.., hash)| *hash == Some(coordinator::hash()));
    // Dumps can bring several. One that was taken must not be hidden by one that could be resumed.
    let hand_overs = rows.into_iter().filter_map(|(is_handed_over, row, _)| is_handed_over.then_some(row));
    Ok(Cutover {
        hand_over: hand_overs.max_by_key(|row| row.taken_by.is_some()),
        is_successor,
        has_taken_over,
        is_member,
    })
}

impl Cutover {
    /// After a hand-over, only a member of the successor may issue.
    pub fn allow_issuing(&self) -> Result<()> {
        let refusing = self.hand_over.as_ref().filter(|hand_over| hand_over.taken_by.is_none() || !self.is_member);
        refusing.map_or(Ok(()), |hand_over| Err(hand_over.refusal()))
    }

    pub fn allow_writing(&self) -> Result<()> {
        self.hand_over.as_ref().map_or(Ok(()), |hand_over| Err(hand_over.refusal()))
    }
}

/// For a caller's transaction that writes what a successor must get: a counter, a claim, an event or a new mark.
pub fn hold_off() -> Result<()> {
    held()?.allow_writing()
}

/// As `current`, and no step of a cutover begins until this transaction ends.
pub fn held() -> Result<Cutover> {
    registry::table(c"id_cutover")?.wait_for_lock(RowShareLock);
    current()
}

/// The same for a grant. It has a lock of its own, as the transactions that a hand-over waits for may need grants.
pub fn hold_off_for_grant() -> Result<Cutover> {
    registry::table(c"id_membership")?.wait_for_lock(RowShareLock);
    current()
}

/// Waits for the transactions that have called `hold_off`, and makes later ones wait.
pub fn wait_for_writers() -> Result<()> {
    registry::table(c"id_cutover").map(|table| table.wait_for_lock(ExclusiveLock))
}

pub fn wait_for_grants() -> Result<()> {
    registry::table(c"id_membership").map(|table| table.wait_for_lock(ExclusiveLock))
}
