//! Snowflakes, their layouts and their leases.

mod layouts;
mod leases;
mod shard_keys;
mod snowflakes;
