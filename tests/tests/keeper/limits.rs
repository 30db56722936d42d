//! Keepers leave worker slots for the rest of the server.

use crate::setup::segments::register;
use id_gen_tests::{Cluster, IS_KEEPER, Session, assert_ascending, eventually};
use std::thread;

/// The number of keepers that run at one instant. One reading alone could show a keeper and its successor.
fn keepers(session: &mut Session) -> usize {
    let [before, after] =
        [(); 2].map(|()| session.all::<i32>(&format!("SELECT pid FROM pg_stat_activity WHERE {IS_KEEPER}")));
    before.iter().filter(|pid| after.contains(pid)).count()
}

/// Issues in eight databases at once, and asserts that so many keepers run together, and never more.
fn assert_keepers_under_load(cluster: &Cluster, limit: usize) {
    let mut observer = cluster.session();
    // The capacity keeps the segments small, and so the keepers busy.
    register(&mut observer, "sku", "step => 5, max_capacity => 1000");
    observer.run("SELECT id_gen.register('flake', 'SNOWFLAKE'), id_gen.register('audited', 'SEGMENT', audit => true)");
    let open = |n| {
        observer.run(&format!("CREATE DATABASE shop{n} TEMPLATE postgres"));
        cluster.session_as("postgres", &format!("shop{n}"))
    };
    let sessions: Vec<Session> = (0..8).map(open).collect();
    let calls: Vec<_> = sessions
        .into_iter()
        .map(|mut session| {
            thread::spawn(move || {
                session.run("SET id_gen.wait_timeout = '50s'");
                assert_eq!(session.next_many("sku", 50), (1..=50).collect::<Vec<_>>());
                assert_ascending(&session.next_many("flake", 50), 50);
                session
            })
        })
        .collect();
    let mut most = 0;
    while !calls.iter().all(|call| call.is_finished()) {
        most = most.max(keepers(&mut observer));
    }
    let mut sessions: Vec<_> = calls.into_iter().map(|call| call.join().unwrap()).collect();
    // Keepers that take turns may never all be seen at once. Each audited call needs one, and the last ones stay.
    eventually("the keepers reach their limit", || {
        sessions.iter_mut().for_each(|session| _ = session.next("audited"));
        most = most.max(keepers(&mut observer));
        most >= limit
    });
    assert_eq!(most, limit);
}

#[test]
fn keepers_take_half_of_the_worker_slots_and_a_parallel_query_gets_one() {
    let cluster = Cluster::builder().set("fsync", "off").set("max_worker_processes", "8").start();
    assert_keepers_under_load(&cluster, 4);
    let plan = cluster.session().force_parallel_plans().text("EXPLAIN ANALYZE SELECT count(*) FROM pg_class");
    assert!(plan.contains("Workers Launched: 1"), "{plan}");
}

#[test]
fn a_reload_sets_the_number_of_keepers() {
    let cluster = Cluster::builder().set("fsync", "off").start();
    cluster.session().prints("SELECT context FROM pg_settings WHERE name = 'id_gen.max_keepers'", "sighup");
    cluster.configure("id_gen.max_keepers", "2");
    assert_keepers_under_load(&cluster, 2);
}

#[test]
fn a_single_worker_slot_serves_every_database() {
    let builder = Cluster::builder().set("max_worker_processes", "1").set("max_logical_replication_workers", "0");
    assert_keepers_under_load(&builder.set("fsync", "off").start(), 1);
}
