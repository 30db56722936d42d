//! For applications that hold IDs in reserve, or make snowflakes themselves.
//!
//! The core's `authority::client_leases` decides each lease, over `store::client_workers`.

mod leases;
mod reserve;
