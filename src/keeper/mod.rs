//! The keeper: one background process for each database in use. It commits what must not depend on
//! a caller's transaction: segments, leases and log rows.

pub mod advance;
mod batch;
pub mod client;
mod commit;
mod contact;
pub mod coordinator;
mod follow;
pub mod follower;
mod give_back;
mod grants;
pub mod key_check;
mod keys;
pub mod launch;
pub mod launcher;
pub mod leases;
mod link;
mod local_requests;
mod log_writer;
mod main_loop;
pub mod request;
mod retry;
pub mod rotate;
mod round;
mod segments;
pub mod sweep;
pub mod take_over;
mod watched;
