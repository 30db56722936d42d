//! Throwaway PostgreSQL clusters, and sessions on them. Run under `scripts/with-postgres`.

mod checks;
mod cluster;
mod process;
mod session;

pub use checks::{assert_ascending, assert_distinct, eventually};
pub use cluster::{Builder, Cluster};
pub use process::{Signal, free_port, project_root, run, server_command, signal};
pub use session::{Failure, Session};
