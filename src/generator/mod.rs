//! Issuing. `quick` serves a call from what is buffered; all else goes through `issue`, which may wait.

pub mod advance;
pub mod claim;
mod gapless;
mod issue;
pub mod newborn;
mod private_lease;
pub mod quick;
mod segment;
pub mod snowflake;
mod wide;

pub use issue::{batch, compose, int64, text, uuid};
