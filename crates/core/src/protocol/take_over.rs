//! The steps by which a member takes over from its coordinator.

use super::RegistryRow;
use crate::Key;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Step {
    Begin,
    Read {
        hand_over_id: String,
        table: Part,
        /// The last page's `next`.
        after: Option<String>,
    },
    /// From here on, no other database can take over, and the coordinator cannot resume.
    Finish {
        hand_over_id: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Namespaces,
    Claims,
    Events,
    Counters,
    LeaseHistory,
    Leases,
    Marks,
    /// Its page holds `SpareKey`s. A coordinator of 0.2.0 refuses it.
    SpareKeys,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpareKey {
    pub namespace: String,
    pub key: Key,
    pub set_aside_at_us: i64,
}

/// The reply to `Begin`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offer {
    pub hand_over_id: String,
    /// What the coordinator's members know it by.
    pub names: Vec<String>,
    /// A mark or lease with another stamp is still due its margin.
    pub stamp: String,
    pub namespaces: Vec<(RegistryRow, Option<Key>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// A JSON array of objects, by column name.
    pub rows: String,
    /// None on the last page.
    pub next: Option<String>,
}
