//! Whether this database mirrors a coordinator's registry, and what it may then not do by itself.

use super::{citus, hand_over};
use crate::pg::{Table, transaction};
use crate::registry::derived::Derived;
use crate::registry::{self, Mirroring, Registration};
use crate::settings::coordinator;
use id_gen_core::{Error, Result, quoted};

#[derive(Clone, Copy, Default)]
pub struct Following {
    /// Also where `id_gen.coordinator` turns out to name this very database.
    pub is_on: bool,
    pub(super) is_citus_worker: bool,
}

pub fn current() -> Result<Following> {
    if !coordinator::is_followed() && !citus::is_loaded() {
        return Ok(Following::default());
    }
    static CACHED: Derived<Following> = Derived::new();
    // The keeper cannot see an extension that this transaction has created.
    let is_usable = |table: &Table| !table.is_uncommitted();
    Ok(CACHED.get(|| registry::namespaces_table().ok().filter(is_usable), load)?.unwrap_or_default())
}

fn load() -> Result<Following> {
    let is_citus_worker = citus::is_worker()?;
    let is_on = match coordinator::is_set() {
        true => coordinator::is_followed() && (!hand_over::current()?.is_successor || transaction::on_standby()),
        false => is_citus_worker,
    };
    Ok(Following { is_on, is_citus_worker })
}

impl Following {
    pub(super) fn is_citus_follower(self) -> bool {
        self.is_on && self.is_citus_worker
    }
}

pub fn refuse_local_change(registration: &Registration) -> Result<()> {
    let hint = match registration.row.mirroring {
        Some(Mirroring::Mirrored) => "Make the change on the coordinator.",
        Some(Mirroring::Forgotten) => "The coordinator has forgotten it. To remove it here too, call id_gen.forget.",
        _ => return Ok(()),
    };
    let message = format!("namespace {} is mirrored from the coordinator", quoted(registration.name()));
    if current()?.is_on { Err(Error::wrong_state(message, hint)) } else { Ok(()) }
}

/// A Citus worker's own namespace has IDs that its coordinator does not know of.
pub fn refuse_unmoved(registration: &Registration) -> Result<()> {
    if registration.row.mirroring != Some(Mirroring::Own) || !current()?.is_on {
        return Ok(());
    }
    let hint = "Register it on Citus's coordinator, and advance it there past this worker's IDs. Then disable and forget it here.";
    Err(Error::wrong_state("it is this Citus worker's own, and has not been moved", hint))
}
