//! What a backend asks of its keeper through the mailbox.

use super::raise::Advance;
use crate::shmem::NamespaceKey;
use crate::store::log::{Caller, Entry};
use id_gen_core::lease::client::ClientRequest;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Message {
    Log(Entry),
    Advance(Advance),
    /// Compare the named namespace with the coordinator's.
    Verify(String),
    /// Reserve one counter of a period that no buffer serves. The reply is an `Option<i64>`.
    ReserveOne {
        key: NamespaceKey,
        period: i32,
    },
    /// The reply is the boundary, an `i64`.
    Rotate {
        key: NamespaceKey,
        caller: Caller,
        /// Only if the key is still a template's. Otherwise the reply is -1.
        if_inherited: bool,
    },
    /// The reply is a `ClientReply`.
    ClientLease(ClientRequest),
    /// Ask the coordinator for changes now, and for the named namespace.
    Follow(Option<String>),
}

/// For `Mailbox::collect`.
macro_rules! pick {
    ($message:pat => $contents:expr) => {
        |message: Message| if let $message = message { Some($contents) } else { None }
    };
}

pub(crate) use pick;
