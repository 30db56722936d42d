//! Many databases share the worker slots, and none meets the state of another.

use crate::setup::segments::register;
use id_gen_tests::{Builder, Cluster, Session, assert_ascending};
use std::thread;

/// A cluster with the database `seed`, which has the unused namespaces `sku` and `flake`.
fn with_seed(builder: Builder) -> Cluster {
    // Before version 15, each CREATE DATABASE syncs all of its files.
    let cluster = builder.set("fsync", "off").without_extension().start();
    cluster.new_database("seed", "").run(INSTALL);
    cluster
}

const INSTALL: &str = "CREATE EXTENSION id_gen; SELECT id_gen.register('sku', 'SEGMENT', step => 10), id_gen.register('flake', 'SNOWFLAKE')";

/// An ID of each kind, both covered by a grant in this database's own tables. Returns the SEGMENT's.
#[track_caller]
fn issue_both(session: &mut Session) -> i64 {
    let (id, flake) = (session.next("sku"), session.next("flake"));
    assert!(id <= session.mark("sku"), "{id} is above the mark");
    session.confirm(&format!("SELECT count(*) = 1 FROM id_gen.explain('flake', {flake})"));
    id
}

#[test]
fn thirty_databases_share_eight_worker_slots() {
    let cluster = with_seed(Cluster::builder());
    assert_eq!(cluster.session().text("SHOW max_worker_processes"), "8");
    let mut sessions: Vec<Session> =
        (0..30).map(|n| cluster.new_database(&format!("shop{n}"), "TEMPLATE seed")).collect();
    for session in &mut sessions {
        assert_eq!(issue_both(session), 1);
    }
    thread::scope(|scope| {
        for session in &mut sessions {
            scope.spawn(|| {
                assert_eq!(session.next_many("sku", 200), (2..=201).collect::<Vec<_>>());
                assert_ascending(&session.next_many("flake", 200), 200);
            });
        }
    });
}

#[test]
fn a_database_in_use_can_be_copied_renamed_and_dropped() {
    let cluster = with_seed(Cluster::builder());
    let mut admin = cluster.session();
    let issue_in = |database| issue_both(&mut cluster.session_as("postgres", database));
    assert_eq!(issue_in("seed"), 1);

    admin.run("CREATE DATABASE copy TEMPLATE seed");
    assert_eq!(issue_in("copy"), 2, "the keeper gave its buffer back before the copy");
    assert_eq!(issue_in("seed"), 2);

    let last = issue_in("copy");
    admin.run("ALTER DATABASE copy RENAME TO renamed");
    assert!(issue_in("renamed") > last);
    admin.run("DROP DATABASE renamed");

    let mut evicted = cluster.session_as("postgres", "seed");
    assert_eq!(issue_both(&mut evicted), 3);
    admin.run("DROP DATABASE seed WITH (FORCE)");
    assert_eq!(issue_both(cluster.new_database("seed", "").run(INSTALL)), 1);
}

#[test]
fn a_database_whose_oid_comes_back_starts_afresh() {
    let cluster = with_seed(Cluster::builder());

    for _ in 0..3 {
        let mut session = cluster.new_database("reborn", "TEMPLATE seed OID 50000");
        assert_eq!([issue_both(&mut session), issue_both(&mut session)], [1, 2]);
        drop(session);
        cluster.session().run("DROP DATABASE reborn");
    }
}

#[test]
fn a_new_extension_meets_no_stale_state() {
    let cluster = with_seed(Cluster::builder());
    let [mut admin, mut issuer] = [(); 2].map(|()| cluster.session_as("postgres", "seed"));
    assert_eq!([issue_both(&mut issuer), issue_both(&mut admin)], [1, 2]);

    admin.run("BEGIN; DROP EXTENSION id_gen; ROLLBACK");
    assert_eq!(issue_both(&mut issuer), 3);

    admin.run("DROP EXTENSION id_gen").run("CREATE EXTENSION id_gen");
    issuer.next_fails("sku", "42704");
    admin.run("DROP EXTENSION id_gen").run(INSTALL);
    assert_eq!([issue_both(&mut issuer), issue_both(&mut admin)], [1, 2]);

    admin.run("BEGIN; DROP EXTENSION id_gen").run(INSTALL);
    assert_eq!(admin.next("sku"), 1);
    admin.run("ROLLBACK");
    assert_eq!([issue_both(&mut issuer), issue_both(&mut admin)], [3, 4]);
}

#[test]
fn max_namespaces_counts_the_databases_that_exist() {
    let cluster = with_seed(Cluster::builder().set("id_gen.max_namespaces", "16"));
    let names: Vec<String> = (0..17).map(|n| format!("n{n}")).collect();
    names.iter().for_each(|name| register(&mut cluster.session_as("postgres", "seed"), name, "step => 5"));
    for _ in 0..3 {
        let mut session = cluster.new_database("crowded", "TEMPLATE seed");
        names[..16].iter().for_each(|name| assert_eq!(session.next(name), 1));
        session.next_fails("n16", "53400").says("n16").says("id_gen.max_namespaces");
        names[..16].iter().for_each(|name| assert_ascending(&session.next_many(name, 20), 20));
        drop(session);
        cluster.session().run("DROP DATABASE crowded");
    }
}
