//! The log, the views and the metrics.

pub mod audit;
pub mod broken_setups;
pub mod failure_floods;
pub mod health;
pub mod log;
pub mod prometheus;
pub mod stats;
