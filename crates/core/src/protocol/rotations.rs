//! How a member gets a namespace's further keys before any ID that needs them.
//!
//! A lease names no namespace, so the keys travel beside the replies: with each answer to a member that lacks them.

use super::{Identity, Request};
use crate::Layout;
use crate::lease::LeaseRequest;
use crate::text::Rotation;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;

/// No rotation commits sooner than this after an answer that lacks it.
pub const KEYS_LAST_MS: i64 = 100;

/// All of an authority's rotations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rotations {
    /// A call names the digest that its member has. It is empty if there are no rotations.
    pub digest: String,
    pub namespaces: BTreeMap<String, Rotated>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rotated {
    pub identity: Identity,
    /// In the order of their boundaries.
    pub rotations: Vec<Rotation>,
}

impl Rotations {
    pub fn new(rotated: Vec<Rotated>) -> Self {
        let namespaces: BTreeMap<_, _> =
            rotated.into_iter().map(|each| (each.identity.namespace.clone(), each)).collect();
        let digest = || hex::encode(&Sha256::digest(serde_json::json!(namespaces).to_string())[..16]);
        Self { digest: if namespaces.is_empty() { String::new() } else { digest() }, namespaces }
    }

    /// Those of a member's namespace. A namesake with another definition or key has none.
    pub fn of(&self, identity: &Identity) -> &[Rotation] {
        let rotated =
            self.namespaces.get(&identity.namespace).filter(|each| identity.require_same(&each.identity).is_ok());
        rotated.map_or(&[], |rotated| &rotated.rotations)
    }
}

impl Request {
    /// The namespace that it asks for IDs of, if it names one.
    pub fn namespace(&self) -> Option<&str> {
        match self {
            Self::Reserve(reservation) => Some(&reservation.identity.namespace),
            Self::Verify(identity) => Some(&identity.namespace),
            _ => None,
        }
    }

    /// Whether its reply could let a namespace with that layout issue IDs.
    pub fn leads_to(&self, namespace: &str, layout: Option<&Layout>) -> bool {
        match self {
            Self::Lease { request: LeaseRequest::Release(_), .. } => false,
            Self::Lease { ring, .. } => layout == Some(&ring.layout),
            _ => self.namespace() == Some(namespace),
        }
    }
}
