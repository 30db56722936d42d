//! One ID space across members and standbys.

pub mod access;
pub mod following;
pub mod host_names;
pub mod joining;
pub mod locks;
pub mod members;
pub mod outage;
pub mod protocol;
pub mod secrets;
pub mod shards;
pub mod shutdowns;
pub mod standby;
pub mod templates;
