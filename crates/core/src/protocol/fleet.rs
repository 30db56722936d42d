//! How a member makes itself known, and how a follower learns of changes to its coordinator's registry.

use super::RegistryRow;
use crate::Key;
use serde::{Deserialize, Serialize};

/// What a member says of itself, every few seconds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Heartbeat {
    pub instance_id: String,
    pub version: String,
    pub datacenter_code: i32,
    pub region_code: String,
    pub follows: bool,
    /// Not used. A released message keeps its fields.
    pub own_namespaces: Vec<String>,
}

/// How far a follower has read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Position {
    /// Under another stamp, the coordinator may have lost its record of advances.
    pub stamp: String,
    /// When its server last started or recovered. A crash can hand out a transaction ID again.
    pub started_at_us: i64,
    /// A `pg_snapshot`.
    pub snapshot: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    pub position: Position,
    pub namespaces: Vec<Changed>,
    /// The changed or asked-for names that the coordinator lacks. None if `namespaces` is its whole registry.
    pub absent: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Changed {
    pub row: RegistryRow,
    pub key: Option<Key>,
    /// Each period that was advanced, with the counter that its IDs must exceed.
    pub floors: Vec<(i32, i64)>,
}
