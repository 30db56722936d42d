//! Raising a mark or a GAPLESS counter for `advance`, and dropping the buffered IDs below it.

use crate::registry::Registration;
use crate::shmem::{Attached, NamespaceKey};
use crate::store::log::Caller;
use crate::store::{Tables, changes, counters, log, rewinds};
use id_gen_core::Result;
use id_gen_core::authority::marks;
use id_gen_core::authority::storage::MarkStorage;
use id_gen_core::generator::Source;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Serialize, Deserialize)]
pub struct Advance {
    pub namespace: String,
    pub period: i32,
    pub past: i64,
    pub scope: String,
    /// A column holds that ID, so no rewind may go below it.
    pub is_issued: bool,
    pub caller: Caller,
}

impl Advance {
    /// Raises the stored mark or counter, in the current transaction. True if it was lower.
    pub fn write(&self, registration: &Registration) -> Result<bool> {
        let Self { period, past, ref scope, .. } = *self;
        let (old, changed) = match registration.definition.kind.source() {
            Source::RowLock(_) => {
                let counter = rewinds::Counter { registration, scope, period };
                (counters::read(registration, scope, period)?, counter.advance(past, self.is_issued)?)
            }
            _ => (Tables.read_mark(registration, period)?, marks::lift(&mut Tables, registration, period, past)?),
        };
        if !registration.definition.kind.locks_row() {
            changes::note_advance(&self.namespace, period, past)?;
        }
        if changed && registration.lease_key().is_some() {
            // Backends cache a snowflake's floor with its definition.
            registration.registry.announce_change();
        }
        let id_of = |counter| registration.id_of(period, counter);
        let change = json!({
            "action": "advance", "past": id_of(past), "scope": Some(scope).filter(|scope| !scope.is_empty()),
            "old": old.map(id_of), "new": id_of(past.max(old.unwrap_or(past))),
        });
        log::write(&log::admin_entry(self.caller.clone(), Some(&self.namespace), &change))?;
        Ok(changed)
    }
}

/// Once an advance is durable. True if buffered IDs were passed over.
pub fn skip_buffered(database: &Attached, key: &NamespaceKey, period: i32, past: i64) -> bool {
    let Some(slot) = database.used_namespace(key) else { return false };
    let view = slot.view.read().filter(|view| view.period == period);
    view.is_some_and(|view| slot.view.skip_past(&slot.buffer, past.saturating_add(view.offset)))
}
