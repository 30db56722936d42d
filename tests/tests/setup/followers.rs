//! Coordinators, and members that follow them.

use id_gen_tests::{Builder, Cluster, Session, eventually, lasting};

pub const SETTING: &str = "id_gen.coordinator";
pub const FOLLOW: &str = "id_gen.follow_coordinator";
pub const PROBLEMS: &str = "SELECT check_name, namespace, status FROM id_gen.health WHERE status <> 'ok' ORDER BY 1, 2";

/// A server with a namespace of each kind that needs a grant, and a role for members.
pub fn coordinator(builder: Builder) -> Cluster {
    let cluster = builder.set("fsync", "off").start();
    cluster.session().register_granted().run("CREATE ROLE shard LOGIN; SELECT id_gen.grant_member('shard')");
    cluster
}

pub fn address(port: u16) -> String {
    format!("host=127.0.0.1 port={port} user=shard")
}

pub fn follower(builder: Builder, port: u16) -> Cluster {
    builder.set("fsync", "off").set(SETTING, &address(port)).set(FOLLOW, "on").start()
}

pub fn set_status(session: &mut Session, namespace: &str, status: &str) {
    session.run(&format!("UPDATE id_gen.id_namespace SET status = '{status}' WHERE namespace = '{namespace}'"));
}

/// The promise is 2 s. The rest is slack for a busy machine.
#[track_caller]
pub fn promptly(what: &str, condition: impl FnMut() -> bool) {
    lasting(0..4000, || eventually(what, condition));
}

#[track_caller]
pub fn is_refused_promptly(session: &mut Session, namespace: &str, state: &str) {
    promptly(&format!("{namespace} is refused"), || {
        session.try_next(namespace).is_err_and(|failure| failure.state == state)
    });
}
