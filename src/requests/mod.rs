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
