//! Throwaway PostgreSQL clusters, and sessions on them. Run under `scripts/with-postgres`.

mod checks;
mod clients;
mod cluster;
mod faketime;
mod fleet;
mod process;
mod proxy;
mod scenes;
mod session;
mod shorthand;

pub use checks::{assert_ascending, assert_distinct, eventually};
pub use clients::{Clients, Seen};
pub use cluster::{Builder, Cluster};
pub use fleet::{GRANTED, PASSING_STATES, Traffic, coordinator_among};
pub use process::{Signal, free_port, project_root, run, server_command, signal};
pub use proxy::Proxy;
pub use scenes::{GENERATORS, literal};
pub use session::{Failure, Session};
pub use shorthand::lasting;
