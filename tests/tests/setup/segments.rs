//! SEGMENT namespaces.

use id_gen_tests::{Cluster, Session};

/// A cluster with the SEGMENT `sku`, registered with these further arguments.
pub fn cluster_with_sku(arguments: &str) -> (Cluster, Session) {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    register(&mut session, "sku", arguments);
    (cluster, session)
}

#[track_caller]
pub fn register(session: &mut Session, namespace: &str, arguments: &str) {
    let comma = if arguments.is_empty() { "" } else { ", " };
    session.confirm(&format!("SELECT id_gen.register('{namespace}', 'SEGMENT'{comma}{arguments})"));
}

/// A session whose open transaction holds the namespace's `id_segment` row.
pub fn hold_mark(cluster: &Cluster, namespace: &str) -> Session {
    let mut holder = cluster.session();
    holder.run(&format!("BEGIN; SELECT FROM id_gen.id_segment WHERE namespace = '{namespace}' FOR UPDATE"));
    holder
}
