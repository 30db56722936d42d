//! Throwaway PostgreSQL clusters, and sessions on them. Run under `scripts/with-postgres`.

mod checks;
mod citus;
mod clients;
mod cluster;
mod expectations;
mod faketime;
mod fleet;
mod initdb;
mod issuing;
mod process;
mod proxy;
mod released;
mod scenes;
mod session;
mod vectors;

pub use checks::{assert_ascending, assert_distinct, assert_next_code, eventually, lasting};
pub use clients::{Clients, Seen};
pub use cluster::{Builder, Cluster};
pub use fleet::{GRANTED, PASSING_STATES, Traffic, coordinator_among};
pub use issuing::GENERATORS;
pub use process::{Signal, free_port, project_root, run, server_command, signal};
pub use proxy::Proxy;
pub use released::{Host, Release};
pub use scenes::together;
pub use session::{Failure, IS_KEEPER, Session, literal};
pub use vectors::vectors;
