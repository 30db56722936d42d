//! What this database is to the IDs that it issues. `Role` sums up what its settings, its tables and Citus's metadata say.

pub mod citus;
pub mod following;
pub mod hand_over;

use crate::pg::transaction;
use crate::registry;
use crate::settings::coordinator;
use id_gen_core::authority::cutover::HandOver;
use id_gen_core::authority::membership::standby_without_coordinator;
use id_gen_core::{Error, Result};
use std::fmt::Display;

#[derive(Clone, PartialEq, Eq)]
pub enum Role {
    /// It grants to itself, and knows of no other server.
    Standalone,
    /// It grants to members or standbys, too.
    Coordinator,
    /// It has joined a coordinator. One that is set to, and has not asked for a grant yet, is still `Standalone`.
    Member,
    CitusWorker,
    Standby,
    /// And it has not joined its successor.
    HandedOver(HandOver),
}

impl Role {
    /// As it is committed now. Where several apply, the first of these counts.
    pub fn current() -> Result<Self> {
        Ok(if transaction::on_standby() {
            Self::Standby
        } else if following::current()?.is_citus_follower() {
            Self::CitusWorker
        } else if joined()?.is_some() {
            Self::Member
        } else if let Some(hand_over) = hand_over::current()?.hand_over {
            Self::HandedOver(hand_over)
        } else if registry::scan(c"_member", None, |_| Ok(()))?.is_empty() {
            Self::Standalone
        } else {
            Self::Coordinator
        })
    }

    /// Whether its marks and keys are another database's to decide.
    pub fn is_dependent(&self) -> bool {
        matches!(self, Self::Member | Self::CitusWorker | Self::Standby)
    }
}

/// The authority that this database has joined, as it is committed now.
pub fn joined() -> Result<Option<String>> {
    Ok(registry::scan(c"id_membership", Some("member"), |row| row.get(c"authority_id"))?.pop())
}

/// Whether the setting or Citus's metadata names one, which may turn out to be this very database.
pub fn has_coordinator() -> Result<bool> {
    Ok(coordinator::is_set() || following::current()?.is_citus_worker)
}

/// Only a coordinator can grant to a standby.
pub fn require_authority_in_reach() -> Result<()> {
    if transaction::on_standby() && !has_coordinator()? { Err(standby_without_coordinator()) } else { Ok(()) }
}

/// For what must have one truth in a Citus cluster.
pub fn refuse_on_citus_worker(action: impl Display) -> Result<()> {
    if !following::current()?.is_citus_follower() {
        return Ok(());
    }
    let hint = "Call it on Citus's coordinator, in a statement that is not pushed down to the workers.";
    Err(Error::wrong_state(format!("cannot {action} on a Citus worker"), hint))
}

/// For a transaction that writes this database's own counters or events. No hand-over begins until it ends.
pub fn allow_own_write(action: impl Display + Copy) -> Result<()> {
    refuse_on_citus_worker(action)?;
    transaction::require_writable(action)?;
    hand_over::hold_off()
}
