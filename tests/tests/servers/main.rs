//! One ID space across shards, standbys and failovers.

mod access;
mod estimates;
mod failover;
mod file_copies;
mod give_back;
mod host_names;
mod joining;
mod local_commits;
mod locks;
mod lost_steps;
mod outage;
mod protocol;
mod publication;
mod secrets;
mod setup;
mod shards;
mod shutdowns;
mod skip;
mod standby;
mod templates;
