//! A member's way to its coordinator, and a follower's copy of the registry.
//!
//! The keeper routes each batch of requests through a `link`. A follower's keeper also polls for changes, which
//! `follower` applies through `mirror`.

pub mod follower;
pub mod link;
pub mod members;
pub mod mirror;
