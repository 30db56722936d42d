//! What a keeper asks of its authority: in its own database directly, or of a coordinator as JSON.
//!
//! Members and their coordinator upgrade at different times, so fields may be added and never changed.

use super::log::Entry;
use crate::registry::Row;
use id_gen_core::definition::Traits;
use id_gen_core::sizing::Order;
use id_gen_core::text::Key;
use id_gen_core::{Error, Result, lease};
use serde::{Deserialize, Serialize};

/// A namespace, as the asker knows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    pub namespace: String,
    pub traits: Traits,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Claim {
        identity: Identity,
        period: i32,
        order: Order,
        instance_id: String,
    },
    Lease {
        ring: lease::Ring,
        request: lease::Request,
    },
    Verify(Identity),
    /// An audited ID of a standby.
    Log(Entry),
    Namespaces,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The first and last counter; none if the capacity is used up.
    Range(Option<(i64, i64)>),
    Lease(lease::Reply),
    Done,
    Namespaces(Vec<(Row, Option<Key>)>),
}

pub fn misfit() -> Error {
    Error::passing("the authority's reply does not fit the request")
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    /// The authority that the member has joined, if any.
    pub authority_id: Option<String>,
    pub requests: Vec<Request>,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub authority_id: String,
    pub replies: Vec<Result<Reply>>,
}
