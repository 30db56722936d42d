//! Servers and namespaces that several folders start from.

pub mod copies;
pub mod followers;
pub mod members;
pub mod registry;
pub mod segments;
pub mod snowflakes;
