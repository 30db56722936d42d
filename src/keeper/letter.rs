//! What a backend asks of its keeper through the mailbox.

use crate::registry::Registration;
use crate::store::log::{self, Caller, Entry};
use crate::store::{counters, marks};
use id_gen_core::Result;
use id_gen_core::generator::Source;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Serialize, Deserialize)]
pub enum Letter {
    Log(Entry),
    Advance(Advance),
    /// Compare the named namespace with the coordinator's.
    Verify(String),
}

#[derive(Serialize, Deserialize)]
pub struct Advance {
    pub namespace: String,
    pub period: i32,
    pub past: i64,
    pub scope: String,
    pub caller: Caller,
}

impl Advance {
    /// Raises the stored mark or counter, in the current transaction. True if it was lower.
    pub fn write(&self, registration: &Registration) -> Result<bool> {
        let Self { period, past, ref scope, .. } = *self;
        let (old, changed) = match registration.definition.kind.source() {
            Source::RowLock(_) => {
                (counters::read(registration, scope, period)?, counters::lift(registration, scope, period, past)?)
            }
            _ => (marks::read(registration, period)?, marks::lift(registration, period, past)?),
        };
        if changed && registration.lease_key().is_some() {
            // Backends cache a snowflake's floor with its definition.
            registration.registry.announce_change();
        }
        let id_of = |counter| registration.id_of(period, counter);
        let change = json!({
            "action": "advance", "past": id_of(past), "scope": Some(scope).filter(|scope| !scope.is_empty()),
            "old": old.map(id_of), "new": id_of(past.max(old.unwrap_or(past))),
        });
        log::write(&Entry::admin(self.caller.clone(), Some(&self.namespace), &change))?;
        Ok(changed)
    }
}
