//! Coordinators and members, ready to issue.

use id_gen_tests::{Builder, Cluster, Failure, Session, coordinator_among, eventually, free_port};

pub const SETTING: &str = "id_gen.coordinator";
pub const COORDINATOR_STATUS: &str = "SELECT status FROM id_gen.health WHERE check_name = 'coordinator'";
pub const SYNC: &str = "SELECT id_gen.sync_namespaces()";

/// A server with a namespace of each kind that needs a grant.
pub fn authority(builder: Builder) -> Cluster {
    // Its standbys and clones inherit this, and would else sync every file as they start.
    let cluster = builder.set("fsync", "off").start();
    cluster.session().register_granted();
    cluster
}

/// A new server with the namespaces of the coordinator that `conninfo` names.
pub fn member(builder: Builder, conninfo: &str) -> Cluster {
    let cluster = builder.set("fsync", "off").set(SETTING, conninfo).start();
    cluster.session().confirm(SYNC);
    cluster
}

/// A primary and its standby, with one setting that lists them both, after a host that is down.
pub fn primary_and_standby() -> (Cluster, Cluster) {
    let primary = authority(Cluster::builder());
    let standby = Cluster::builder().standby_of(&primary);
    let setting = coordinator_among(&[free_port(), standby.port(), primary.port()]);
    primary.configure(SETTING, &setting);
    standby.configure(SETTING, &setting);
    (primary, standby)
}

pub fn wait_for_replay(primary: &Cluster, standby: &Cluster) {
    let position = primary.session().text("SELECT pg_current_wal_flush_lsn()");
    standby.session().poll(&format!("SELECT pg_last_wal_replay_lsn() >= '{position}'"));
}

/// A session that soon gives up waiting for a grant.
pub fn impatient(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    session.run("SET id_gen.wait_timeout = '500ms'");
    session
}

/// Issues until a failure tells of `cause`, and returns it with the IDs that came before.
#[track_caller]
pub fn issue_until_refused(session: &mut Session, namespace: &str, cause: &str) -> (Vec<i64>, Failure) {
    let (mut ids, mut refusal) = (Vec::new(), None);
    eventually(&format!("{namespace} is refused with {cause:?}"), || {
        for _ in 0..500 {
            match session.try_next(namespace) {
                Ok(id) => ids.push(id),
                Err(failure) => {
                    eprintln!("{failure:?}");
                    refusal = Some(failure).filter(|failure| format!("{failure:?}").contains(cause));
                    break;
                }
            }
        }
        refusal.is_some()
    });
    (ids, refusal.unwrap())
}

/// A margin is its least size, and by chance up to a hundred times as much again.
#[track_caller]
pub fn assert_margin(what: &str, margin: i64, least: i64) {
    assert!((least..=101 * least).contains(&margin), "{what} skipped {margin} IDs, and the least margin is {least}");
}
