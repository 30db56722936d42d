//! Issuing. `quick` serves a call from what is buffered; all else goes through `issue`, which may wait.

pub mod advance;
pub mod batch;
pub mod claim;
pub mod dated;
mod inputs;
mod issue;
mod private_lease;
pub mod quick;
mod row_lock;
mod segment;
pub mod snowflake;
pub mod uncommitted;

pub use issue::{compose, in_shard, int64, text, uuid};
