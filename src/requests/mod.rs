//! How a backend asks its keeper or its coordinator, and what the keeper's features share: its transactions, its start.

pub mod catch_up;
pub mod client;
pub mod commit;
pub mod coordinator;
pub mod launch;
pub mod launcher;
pub mod message;
pub mod raise;
pub mod sweep;

pub use commit::{Durability, JOBS_MAX};
pub use coordinator::Peer;
pub use message::Message;
pub(crate) use message::pick;
pub use raise::skip_buffered;
