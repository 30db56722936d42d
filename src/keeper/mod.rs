//! The keeper: one background worker for each database in use. It commits what must not depend on
//! a caller's transaction: segments, leases and log rows.

mod batch;
pub mod client;
mod commit;
pub mod coordinator;
mod errands;
mod grants;
pub mod launch;
pub mod leases;
pub mod letter;
mod link;
mod retry;
mod segments;
pub mod sweep;
mod worker;
