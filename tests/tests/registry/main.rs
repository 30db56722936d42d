//! The registry, its rules, and what holds for every namespace in it.

mod backups;
mod columns;
mod definitions;
mod dumps;
mod errors;
mod failed_changes;
mod lifecycle;
mod migrations;
mod plans;
mod privileges;
mod refusals;
mod side_effects;
mod slots;

use id_gen_tests::{Cluster, Session};

/// A cluster with the SEGMENT `sku` and the SNOWFLAKE `flake`.
fn cluster_with_namespaces() -> (Cluster, Session) {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(REGISTER);
    (cluster, session)
}

const REGISTER: &str = "SELECT id_gen.register('sku', 'SEGMENT', step => 10), id_gen.register('flake', 'SNOWFLAKE')";

fn update(namespace: &str, assignments: &str) -> String {
    format!("UPDATE id_gen.id_namespace SET {assignments} WHERE namespace = '{namespace}'")
}

fn columns_of(session: &mut Session, namespace: &str, columns: &str) -> String {
    session.text(&format!("SELECT {columns} FROM id_gen.id_namespace WHERE namespace = '{namespace}'"))
}
