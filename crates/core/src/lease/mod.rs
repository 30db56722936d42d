//! Worker leases. A lease is a window of ID times, and the next holder's window starts where the
//! last one ended. So no clock, pause or lost message can make two servers issue the same snowflake.

pub mod client;
pub mod holder;

use crate::Layout;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// What to do when the clock is behind the last ID issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClockPolicy {
    Wait,
    SwitchWorker,
    Monotonic,
}

/// The worker IDs of one layout in one datacenter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ring {
    pub layout: Layout,
    pub datacenter_code: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acquire {
    /// The holder picks it, so that asking again after a lost reply yields the same lease.
    pub token: Uuid,
    pub instance_id: String,
    pub region_code: String,
    pub clock_ms: i64,
    pub ttl_ms: i64,
    pub policy: ClockPolicy,
    /// The time of the holder's last ID, as far as it remembers.
    pub last_used_ms: i64,
    /// Take a worker ID other than the instance's last, whatever the clock says.
    pub switch: bool,
    /// Worker IDs, each with a time that the holder knows to be spent and the authority may not.
    pub spent: Vec<(i32, i64)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Renew {
    pub worker_id: i32,
    pub token: Uuid,
    pub clock_ms: i64,
    pub ttl_ms: i64,
    pub last_used_ms: i64,
}

/// Sent only after the counter is sealed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub worker_id: i32,
    pub token: Uuid,
    pub last_used_ms: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum LeaseRequest {
    Acquire(Acquire),
    Renew(Renew),
    Release(Release),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum LeaseReply {
    Granted { worker_id: i32, from_ms: i64, until_ms: i64 },
    NoneFree,
    ClockBehind { by_ms: i64 },
    Lost,
    Released,
}
