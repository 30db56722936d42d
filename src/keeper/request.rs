//! What a backend asks of its keeper through the mailbox.

use super::advance::Advance;
use crate::store::log::Entry;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Request {
    Log(Entry),
    Advance(Advance),
    /// Compare the named namespace with the coordinator's.
    Verify(String),
    /// Ask the coordinator for changes now, and for the named namespace.
    Follow(Option<String>),
}
