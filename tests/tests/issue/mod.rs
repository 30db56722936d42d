//! Issuing.

pub mod claims;
pub mod compose_audit;
pub mod dated;
pub mod errors;
pub mod gapless;
pub mod gapless_runs;
pub mod generators;
pub mod horizon;
pub mod idempotency_keys;
pub mod nanoid;
pub mod ordered;
pub mod rewind;
pub mod segment;
pub mod serial;
pub mod shop;
pub mod snowflake;
pub mod uncommitted;
