//! Members that mirror their coordinator's registry.

pub mod citus_metadata;
pub mod crossings;
pub mod mirror;
pub mod outage;
