//! What a keeper asks of its authority: in its own database directly, or of a coordinator as JSON.
//!
//! Members and their coordinator upgrade at different times. So a released message never gains, loses or renames a
//! field: a new meaning is a new variant of `Request`, or a new `VERSION`. What a side does not know, it refuses.

pub mod fleet;
mod identity;
pub mod rotations;
pub mod take_over;
pub mod wire;

pub use identity::Identity;

use crate::lease::client::{ClientReply, ClientRequest};
use crate::lease::{LeaseReply, LeaseRequest, Ring};
use crate::log::Entry;
use crate::sizing::Order;
use crate::{Error, Key, Result, SqlState};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The version that this library's calls name.
pub const VERSION: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Request {
    #[serde(rename = "Claim")]
    Reserve(Reservation),
    Lease {
        ring: Ring,
        request: LeaseRequest,
    },
    ClientLease(ClientRequest),
    /// Compare a namespace with the authority's.
    Verify(Identity),
    /// An audited ID of a standby.
    Log(Entry),
    Namespaces,
    TakeOver {
        /// Tells the asking database from every other, copies of it included.
        taker: String,
        step: take_over::Step,
    },
    Heartbeat(fleet::Heartbeat),
    /// The namespaces that have changed, and those that it names.
    Follow {
        since: Option<fleet::Position>,
        names: Vec<String>,
    },
    /// A member has no more segments but of the namespaces that it has `kept`. It first sends the token without them.
    GiveUp {
        instance_id: String,
        token: u32,
        kept: Option<Vec<String>>,
    },
}

/// A request for a segment.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reservation {
    pub identity: Identity,
    pub period: i32,
    pub order: Order,
    pub instance_id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The first and last counter; none if the capacity is used up.
    Range(Option<(i64, i64)>),
    Lease(LeaseReply),
    ClientLease(ClientReply),
    Done,
    Namespaces(Vec<(RegistryRow, Option<Key>)>),
    Offer(take_over::Offer),
    Page(take_over::Page),
    /// To a heartbeat. The list is empty.
    #[serde(rename = "Duplicates")]
    Noted(Vec<String>),
    Changes(fleet::Changes),
}

/// The columns of `id_namespace` that a member copies. They are listed here, so that the table can change without
/// changing the protocol.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RegistryRow {
    pub namespace: Option<String>,
    pub generator_type: Option<String>,
    pub prefix: Option<String>,
    pub options: Option<Value>,
    pub expose_scope: Option<String>,
    pub id_type: Option<String>,
    pub start_value: Option<i64>,
    pub step: Option<i64>,
    pub max_capacity: Option<i64>,
    pub status: Option<String>,
    pub usage_role: Option<String>,
    pub audit: Option<bool>,
    pub biz_domain: Option<String>,
    pub owner_team: Option<String>,
    pub created_at: Option<String>,
    pub incarnation: Option<i64>,
    /// Sent only above 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache: Option<i64>,
}

/// One round trip's requests. On the coordinator, each is a `Result`, as it may be one that cannot be read there.
#[derive(Clone, Debug)]
pub struct Call<R = Request> {
    /// The authority that the member has joined, if any.
    pub authority_id: Option<String>,
    /// The digest of the rotations that the member knows.
    pub rotations: String,
    pub requests: Vec<R>,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub authority_id: String,
    /// Unless the call has named their digest.
    pub rotations: Option<rotations::Rotations>,
    /// One for each request, in the same order.
    pub replies: Vec<Result<Reply>>,
}

impl Request {
    /// Whether an authority could have replied so.
    pub fn admits(&self, reply: &Reply) -> bool {
        use LeaseReply::{ClockBehind, Granted, Lost, NoneFree, Released};
        match (self, reply) {
            (Self::Reserve(Reservation { order, .. }), Reply::Range(range)) => {
                range.is_none_or(|(first, last)| order.high_water < first && first <= last && last <= order.cap)
            }
            (Self::Lease { ring, request }, Reply::Lease(reply)) => match (request, *reply) {
                (LeaseRequest::Acquire(_), Granted { worker_id, .. }) => {
                    (0..ring.layout.worker_count()).contains(&worker_id.into())
                }
                (LeaseRequest::Renew(renew), Granted { worker_id, .. }) => worker_id == renew.worker_id,
                (LeaseRequest::Acquire(_), NoneFree | ClockBehind { .. })
                | (LeaseRequest::Renew(_), Lost)
                | (LeaseRequest::Release(_), Released) => true,
                _ => false,
            },
            (Self::Verify(_) | Self::Log(_) | Self::GiveUp { .. }, Reply::Done)
            | (Self::Namespaces, Reply::Namespaces(_)) => true,
            (Self::ClientLease(_), Reply::ClientLease(_)) => true,
            (Self::Heartbeat(_), Reply::Noted(_)) | (Self::Follow { .. }, Reply::Changes(_)) => true,
            (Self::TakeOver { step, .. }, reply) => matches!(
                (step, reply),
                (take_over::Step::Begin, Reply::Offer(_))
                    | (take_over::Step::Read { .. }, Reply::Page(_))
                    | (take_over::Step::Finish { .. }, Reply::Done)
            ),
            _ => false,
        }
    }
}

pub fn unexpected_reply() -> Error {
    Error::transient("the authority's reply does not fit the request")
}

pub fn unavailable(cause: &str) -> Error {
    let hint = "Check the coordinator and id_gen.coordinator, then retry.";
    Error::new(SqlState::NOT_IN_TIME, format!("the coordinator is unavailable: {cause}"), hint)
}
