//! What the monitoring views read, as JSON whose keys are their columns. Times are seconds since 1970.

pub mod api;
pub mod capacity;
pub mod disposable;
pub mod findings;
pub mod following;
mod horizons;
pub mod metrics;
pub mod stats;

pub use capacity::capacity;
pub use findings::findings;
pub use metrics::metrics;
pub use stats::{reset, stats};
