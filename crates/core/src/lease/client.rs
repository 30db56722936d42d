//! Leases of applications that make snowflakes themselves, under worker IDs that no server uses.

use super::Ring;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The longest window, and so how long clients wait after history may have been lost.
pub const DURATION_MS_MAX: i64 = 15 * 60_000;
pub const HOLDER_BYTES_MAX: usize = 128;
/// In a lease's `region_code`, before the namespace.
pub const LABEL: &str = "client of ";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lease {
    pub ring: Ring,
    pub namespace: String,
    pub holder: String,
    pub duration_ms: i64,
    /// Of the lease to renew.
    pub token: Option<Uuid>,
    /// For a new one. Asking again after a lost reply yields the same lease.
    pub new_token: Uuid,
    /// The times that the namespace's floor and capacity allow.
    pub allowed_ms: std::ops::Range<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum ClientRequest {
    Lease(Lease),
    Find(Uuid),
    End { token: Uuid, last_used_ms: i64 },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum ClientReply {
    Granted {
        token: Uuid,
        worker_id: i32,
        from_ms: i64,
        until_ms: i64,
    },
    /// Grants may have been lost, and could last for so much longer.
    InDoubt {
        for_ms: i64,
    },
    /// No worker ID is set aside, or all are leased.
    NoneFree,
    /// The lease's namespace; none for a token that holds nothing.
    Found(Option<String>),
}
