//! The SNOWFLAKE generator: its layouts, its leases, and clocks that misbehave.

pub mod client_leases;
pub mod clock_steps;
pub mod conversion;
pub mod databases;
pub mod issuing;
pub mod layouts;
pub mod leases;
pub mod restarts;
pub mod shard_keys;
