//! Two namespaces, and changes to them.

use id_gen_tests::{Cluster, Session};

/// A cluster with the SEGMENT `sku` and the SNOWFLAKE `flake`.
pub fn cluster_with_namespaces() -> (Cluster, Session) {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(REGISTER);
    (cluster, session)
}

pub const REGISTER: &str =
    "SELECT id_gen.register('sku', 'SEGMENT', step => 10), id_gen.register('flake', 'SNOWFLAKE')";

pub fn update(namespace: &str, assignments: &str) -> String {
    format!("UPDATE id_gen.id_namespace SET {assignments} WHERE namespace = '{namespace}'")
}

pub fn columns_of(session: &mut Session, namespace: &str, columns: &str) -> String {
    session.text(&format!("SELECT {columns} FROM id_gen.id_namespace WHERE namespace = '{namespace}'"))
}
