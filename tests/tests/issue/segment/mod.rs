//! The SEGMENT generator.

pub mod advance;
pub mod batches;
pub mod buffering;
pub mod cache;
pub mod capacity;
pub mod crashes;
pub mod order;
pub mod ranges;
