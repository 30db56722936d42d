//! Connections to other servers.

pub mod host_name;
pub mod libpq;
