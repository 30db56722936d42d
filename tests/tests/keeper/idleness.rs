//! A keeper with nothing to do gives its leases back and leaves.

use crate::setup::snowflakes::with_flake;
use id_gen_tests::{Builder, Cluster, assert_ascending, eventually};
use std::thread::sleep;
use std::time::{Duration, Instant};

const TIMEOUT: &str = "id_gen.keeper_idle_timeout";
const STATUSES: &str = "SELECT DISTINCT status FROM id_gen.id_worker";

fn leaving_after(timeout: &str) -> Builder {
    Cluster::builder().set(TIMEOUT, timeout).set("fsync", "off")
}

#[test]
fn an_idle_keeper_gives_its_leases_back_and_the_next_call_brings_another() {
    let (_cluster, mut session) = with_flake(leaving_after("1s").set("id_gen.lease_ttl", "2s"));
    session
        .run(&crate::setup::snowflakes::registration("small", "js53"))
        .run("SELECT id_gen.register('sku', 'SEGMENT')");
    let (mut flakes, mut smalls) = (Vec::new(), Vec::new());
    for round in 1..=2 {
        flakes.extend(session.next_many("flake", 100));
        smalls.extend(session.next_many("small", 100));
        assert_eq!(session.next("sku"), round, "the buffered segment stays");
        eventually("the keeper has left", || session.keeper_pid().is_none());
        session.prints(STATUSES, "EXPIRED");
    }

    let rows = "SELECT xmin, * FROM id_gen.id_worker ORDER BY layout, worker_id";
    let before = session.text(rows);
    // Longer than the time between renewals.
    sleep(Duration::from_secs(1));
    session.prints(rows, &before).prints("SELECT count(*) FROM id_gen.health WHERE status <> 'ok'", "0");
    assert_eq!(session.keeper_pid(), None);

    flakes.push(session.next("flake"));
    assert_ascending(&flakes, 201);
    assert_ascending(&smalls, 200);
    assert_eq!(session.next_many("sku", 2000), (3..=2002).collect::<Vec<_>>());
}

#[test]
fn a_keeper_stays_while_snowflakes_flow() {
    // Under so long a lease, no caller needs to ask the keeper for anything.
    let (_cluster, mut session) = with_flake(leaving_after("2s").set("id_gen.lease_ttl", "1h"));
    let mut ids = vec![session.next("flake")];
    let (keeper, start) = (session.keeper_pid().unwrap(), Instant::now());
    while start.elapsed() < Duration::from_secs(4) {
        sleep(Duration::from_millis(50));
        ids.push(session.next("flake"));
        assert_eq!(session.keeper_pid(), Some(keeper));
    }
    assert_ascending(&ids, 3);
    eventually("the keeper has left", || session.keeper_pid().is_none());
    session.prints(STATUSES, "EXPIRED");
}

#[test]
fn the_timeout_is_a_minute_until_a_reload_and_zero_is_never() {
    let (cluster, mut session) = with_flake(Cluster::builder());
    session.prints(
        &format!("SELECT current_setting(name), context FROM pg_settings WHERE name = '{TIMEOUT}'"),
        "1min|sighup",
    );
    cluster.configure(TIMEOUT, "0");
    session.next("flake");
    let keeper = session.keeper_pid().unwrap();
    sleep(Duration::from_millis(1500));
    assert_eq!(session.prints(STATUSES, "ACTIVE").keeper_pid(), Some(keeper));

    cluster.configure(TIMEOUT, "1s");
    eventually("the keeper has left", || session.keeper_pid().is_none());
}

#[test]
fn a_members_keeper_stays_until_another_database_needs_its_place() {
    let (coordinator, mut central) = with_flake(Cluster::builder());
    let address = format!("{} dbname=postgres", coordinator.conninfo());
    let shard = leaving_after("1s").set("id_gen.max_keepers", "1").set("id_gen.coordinator", &address).start();
    let (mut first, mut second) = (shard.session(), shard.new_database("second", ""));
    second.run("CREATE EXTENSION id_gen").confirm("SELECT id_gen.sync_namespaces()");
    let id = first.confirm("SELECT id_gen.sync_namespaces()").next("flake");
    let keeper = first.keeper_pid().unwrap();
    sleep(Duration::from_millis(2500));
    assert_eq!(first.keeper_pid(), Some(keeper));
    central.prints(STATUSES, "ACTIVE");

    assert_ne!(second.next("flake"), id);
    eventually("the first keeper has yielded", || first.keeper_pid().is_none());
    assert!(first.next("flake") > id);
}
