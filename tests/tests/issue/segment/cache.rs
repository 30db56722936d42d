//! The column `cache`: IDs that a session takes ahead of use.

use crate::setup::segments::cluster_with_sku;
use id_gen_tests::{Clients, Cluster, assert_ascending, assert_distinct};

#[test]
fn each_session_takes_its_own_run_and_stays_in_order() {
    let (cluster, mut first) = cluster_with_sku("cache => 100");
    let mut second = cluster.session();
    assert_eq!([first.next("sku"), second.next("sku"), first.next("sku"), second.next("sku")], [1, 101, 2, 102]);
    let mut ids = first.next_batch("sku", 10);
    ids.push(first.one("SELECT id FROM id_claim('sku', 'cart')"));
    ids.extend(first.next_batch("sku", 500));
    ids.extend(first.next_many("sku", 5000));
    assert_ascending(&ids, 5511);
    assert_eq!(ids[..11], (3..=13).collect::<Vec<_>>());
    first.prints("SELECT issued FROM id_gen.stats", "5515");
}

#[test]
fn every_change_applies_to_the_very_next_call() {
    let (cluster, mut admin) = cluster_with_sku("cache => 1000");
    let mut session = cluster.session();
    session.run("BEGIN").next_many("sku", 5);
    admin.run("SELECT id_gen.advance('sku', 500)");
    assert_eq!(session.next("sku"), 501);
    admin.run("SELECT id_gen.advance('sku', 70000)");
    assert_eq!(session.next("sku"), 70_001);
    session.run("COMMIT");

    for (change, state, undo) in [
        (
            "UPDATE id_gen.id_namespace SET status = 'DISABLED'",
            "55000",
            "UPDATE id_gen.id_namespace SET status = 'ENABLED'",
        ),
        (
            "UPDATE id_gen.id_namespace SET max_capacity = 10",
            "2200H",
            "UPDATE id_gen.id_namespace SET max_capacity = NULL",
        ),
        ("SELECT id_gen.hand_over()", "55000", "SELECT id_gen.resume()"),
    ] {
        session.run("BEGIN").next_many("sku", 2);
        admin.run(change);
        session.next_fails("sku", state);
        session.run("ROLLBACK");
        admin.run(undo);
    }
    session.next_many("sku", 2);
    admin.run("SET id_gen.disposable = on; SELECT id_gen.reset()");
    assert_eq!(session.next("sku"), 1);
}

#[test]
fn a_cache_reaches_the_last_id_and_no_further() {
    let (_cluster, mut session) = cluster_with_sku("cache => 1000, max_capacity => 30");
    assert_eq!(session.next("sku"), 1);
    session.fails("SELECT id_next_batch_int64('sku', 30)", "2200H");
    assert_eq!(session.next_batch("sku", 29).last(), Some(&30));
    session.next_fails("sku", "2200H");
}

#[test]
fn cached_ids_never_repeat_through_give_backs_and_a_crash() {
    let (cluster, mut session) = cluster_with_sku("cache => 50");
    let clients = Clients::start(&cluster, 4, "SELECT id_next_int64('sku') FROM generate_series(1, 7)");
    for _ in 0..5 {
        clients.wait_for_more(500);
        session.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'id_gen keeper'");
    }
    cluster.kill();
    let mut ids = clients.finish().ids;
    cluster.start_again();
    ids.extend(cluster.session().next_many("sku", 5000));
    assert_distinct(&ids, 7500);
}

#[test]
fn it_is_a_changeable_column_of_a_plain_counter() {
    let (cluster, mut session) = cluster_with_sku("");
    session.run("CREATE ROLE admin; SELECT id_gen.grant_admin('admin'); SET ROLE admin");
    session.prints("SELECT id_gen.register('sku', 'SEGMENT', cache => 20)", "f");
    session.prints("SELECT id_gen.register('sku', 'SEGMENT'), (SELECT cache FROM id_gen.id_namespace)", "f|20");
    session.confirm(
        "SELECT id_gen.register('full', 'SEGMENT', 'f', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 5)",
    );
    session.confirm("SELECT id_gen.definitions() ~ 'cache => 20'");
    for arguments in ["'a', 'SEGMENT', cache => 0", "'a', 'SEGMENT', cache => 1000001", "'a', 'CODE', cache => 2"] {
        session.fails(&format!("SELECT id_gen.register({arguments})"), "22023").says("cache");
    }

    let follower = Cluster::builder()
        .set("id_gen.coordinator", &cluster.conninfo())
        .set("id_gen.follow_coordinator", "on")
        .start();
    let mut cached = follower.session();
    assert_eq!([cached.next("sku"), follower.session().next("sku")], [1, 21]);
    session.run("SELECT id_gen.advance('sku', 10), id_gen.register('later', 'ULID')");
    cached.run("SELECT id_next_uuid('later')");
    assert!(cached.next("sku") > 10);
}
