//! The keeper: one background process for each database in use. It commits what must not depend on
//! a caller's transaction: segments, leases and log rows.

pub mod batch;
pub mod contact;
pub mod give_back;
pub mod jobs;
pub mod leases;
pub mod local_requests;
pub mod log_writer;
pub mod main_loop;
pub mod retry;
pub mod round;
pub mod segments;
pub mod watched;
