//! What id_gen knows about IDs, apart from PostgreSQL.
//!
//! Clock readings and random bits are always arguments, so a test can replay any schedule.
#![forbid(unsafe_code)]

pub mod authority;
pub mod definition;
pub mod error;
pub mod generator;
mod generators;
pub mod idempotency;
pub mod keys;
pub mod kind;
pub mod layout;
pub mod lease;
pub mod log;
pub mod occupancy;
pub mod options;
pub mod ordered;
pub mod period;
pub mod protocol;
mod run;
pub mod segment;
pub mod session_cache;
pub mod sizing;
pub mod snowflake;
pub mod text;

pub use error::{About, Error, Result, SqlState, quoted};
pub use kind::Kind;
pub use layout::Layout;
pub use period::{Day, Numbering};
pub use run::Run;
pub use text::{Key, Text};

/// Loom's atomics under `--cfg loom`, so that the model checker runs the shipped code.
mod atomic {
    #[cfg(loom)]
    pub use loom::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
    #[cfg(not(loom))]
    pub use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
}
