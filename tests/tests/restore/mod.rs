//! Dumps, copies of the files and failovers: history that may be lost.

pub mod backups;
pub mod disposable;
pub mod dumps;
pub mod estimates;
pub mod failover;
pub mod file_copies;
pub mod keys;
pub mod lost_steps;
pub mod merging;
pub mod publication;
pub mod reset;
pub mod skip;
