//! Tests on throwaway clusters, in the folders of `src`. They are one program, so that no core waits for an area's last test.

mod api;
mod citus;
mod clients;
mod columns;
mod cutover;
mod docs;
mod fleet;
mod issue;
mod keeper;
mod keys;
mod monitor;
mod patroni;
mod pg;
mod pg_upgrade;
mod registry;
mod release;
mod restore;
mod setup;
