//! What a member and its coordinator must agree on, before they share a namespace's IDs.

use crate::definition::{Definition, Traits, differences};
use crate::keys::wrapping::key_hash;
use crate::{Error, Key, Result, quoted};
use serde::{Deserialize, Serialize};

/// A namespace, as one database knows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub namespace: String,
    pub traits: Traits,
}

impl Identity {
    pub fn new(definition: &Definition, key: Option<Key>) -> Self {
        let mut traits = definition.traits();
        traits.extend(key.map(|key| ("key hash".into(), hex::encode(key_hash(&key)).into())));
        Self { namespace: definition.name.clone(), traits }
    }

    /// Refuses a member's namespace unless it is the coordinator's. A trait that only one side has may change the
    /// IDs, and the other side cannot tell.
    pub fn require_same(&self, coordinator: &Self) -> Result<()> {
        let only_in = |one: &Self, other: &Self| {
            one.traits.keys().find(|name| !other.traits.contains_key(*name)).map(|name| quoted(name))
        };
        let (detail, hint) = if let Some(found) = differences(&coordinator.traits, &self.traits) {
            (
                format!("On the coordinator, its {found}."),
                "Use a namespace of another name. If this one has printed nothing here, disable and forget it, then \
                 call id_gen.sync_namespaces().",
            )
        } else if let Some(name) = only_in(self, coordinator) {
            (format!("Only the member knows its {name}."), "Upgrade id_gen on the coordinator.")
        } else if let Some(name) = only_in(coordinator, self) {
            (format!("Only the coordinator knows its {name}."), "Upgrade id_gen on the member.")
        } else {
            return Ok(());
        };
        let message = format!("namespace {} differs from the coordinator's", quoted(&self.namespace));
        Err(Error::wrong_state(message, hint).with_detail(detail))
    }
}
