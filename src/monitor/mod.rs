//! What the monitoring views read, as JSON whose keys are their columns. Times are seconds since 1970.

mod capacity;
pub mod disposable;
mod findings;
mod following;
mod metrics;
mod stats;

pub use capacity::capacity;
pub use findings::findings;
pub use metrics::metrics;
pub use stats::{reset, stats};
