//! What a backend asks of its keeper through the mailbox.

use super::advance::Advance;
use crate::shmem::slots::NamespaceKey;
use crate::store::log::Entry;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Request {
    Log(Entry),
    Advance(Advance),
    /// Compare the named namespace with the coordinator's.
    Verify(String),
    /// Reserve one counter of a period that no buffer serves. The reply is an `Option<i64>`.
    ReserveOne {
        key: NamespaceKey,
        period: i32,
    },
    /// Ask the coordinator for changes now, and for the named namespace.
    Follow(Option<String>),
}
