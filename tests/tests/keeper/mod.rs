//! The keeper, and the waits for it.

pub mod databases;
pub mod give_back;
pub mod give_back_in_fleet;
pub mod idleness;
pub mod limits;
pub mod local_commits;
pub mod replication;
pub mod signals;
pub mod sizing;
pub mod synchronous_migrations;
pub mod wait_events;
pub mod waits;
