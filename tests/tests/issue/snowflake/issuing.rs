//! What snowflakes look like while nothing goes wrong.

use crate::setup::snowflakes::{next_on_time, server_clock_ms, unix_ms_of, with_flake};
use id_gen_tests::{Clients, Cluster, Signal, assert_ascending, signal};
use std::time::Duration;

#[test]
fn snowflakes_ascend_and_bear_the_time() {
    let (_cluster, mut session) = with_flake(Cluster::builder());
    let mut ids = vec![next_on_time(&mut session)];
    ids.push(session.text("SELECT id_next_string('flake')").parse().unwrap());
    session.run("SELECT id_gen.register('tagged', 'SNOWFLAKE', prefix => 'msg')");
    ids.push(session.text("SELECT id_next_string('tagged')").strip_prefix("msg_").unwrap().parse().unwrap());
    ids.extend(session.run("BEGIN").next_many("flake", 20_000));
    ids.extend(session.run("ROLLBACK").next_batch("flake", 0));
    ids.extend(session.next_batch("tagged", 200_000));
    assert!(unix_ms_of(*ids.last().unwrap()) <= server_clock_ms(&mut session));
    assert_ascending(&ids, 220_003);
    session.confirm(
        "WITH batch AS MATERIALIZED (SELECT id_next_batch_int64('flake', 1000000) AS ids)
         SELECT cardinality(ids) = 1000000 AND id_time(ids[1000000]) <= clock_timestamp() FROM batch",
    );
    session.fails("SELECT id_next_batch_int64('flake', 10000001)", "22023");

    let last = session.next("flake");
    session.run(&format!("UPDATE id_gen.id_namespace SET max_capacity = {last} WHERE namespace = 'flake'"));
    session.next_fails("flake", "2200H");
    assert!(session.next("tagged") > last);
}

#[test]
fn a_batch_uses_the_ticks_that_it_was_paused_for() {
    let (cluster, mut session) = with_flake(Cluster::builder().set("id_gen.lease_ttl", "10min"));
    session.next("flake");
    let pid = session.pid();
    let batch = std::thread::spawn(move || {
        session.text(
            "SELECT count(*), count(DISTINCT id >> 22) = (max(id) >> 22) - (min(id) >> 22) + 1
             FROM unnest(id_next_batch_int64('flake', 2000000)) id",
        )
    });
    cluster.session().poll("SELECT sequence_overflows > 1 FROM id_gen.stats");
    assert!(signal(pid, Signal::SIGSTOP));
    std::thread::sleep(Duration::from_millis(100));
    assert!(signal(pid, Signal::SIGCONT));
    assert_eq!(batch.join().unwrap(), "2000000|t");
}

#[test]
fn sessions_and_namespaces_share_one_order() {
    let (cluster, mut session) = with_flake(Cluster::builder().set("id_gen.lease_ttl", "1s"));
    session.run("SELECT id_gen.register('other', 'SNOWFLAKE'), id_gen.register('trade', 'BUSINESS')");
    let mixed = "SELECT id_next_int64(name) FROM unnest('{flake,other,trade,flake}'::text[]) name
                 UNION ALL SELECT unnest(id_next_batch_int64('other', 20))";
    let clients = Clients::start(&cluster, 8, mixed);
    clients.wait_for_more(20_000);
    session.poll("SELECT heartbeat_at > lease_from + interval '1.5 s' FROM id_gen.id_worker");
    clients.finish().assert_flawless(20_000);
}

#[test]
fn slow_callers_spread_over_shards() {
    let (_cluster, mut session) = with_flake(Cluster::builder());
    session.run("SELECT id_gen.register('other', 'SNOWFLAKE')").run(
        "CREATE TEMP TABLE issued AS
         SELECT name, id_next_int64(name) AS id, pg_sleep(0.002)::text
         FROM (SELECT CASE n % 2 WHEN 0 THEN 'flake' ELSE 'other' END FROM generate_series(1, 1920) n) turns (name)",
    );
    // Each bound is over five standard deviations from the mean.
    for (shards, fair) in [(2, 390..=570), (16, 18..=110)] {
        let counts: Vec<i64> = session.all(&format!("SELECT count(*) FROM issued GROUP BY name, id % {shards}"));
        assert!(counts.len() == 2 * shards && counts.iter().all(|count| fair.contains(count)), "{counts:?}");
    }
    let counts: Vec<i64> =
        session.all("SELECT count(*) FROM unnest(id_next_batch_int64('flake', 64000)) id GROUP BY id % 64");
    assert!(counts.len() == 64 && counts.iter().all(|count| (990..=1010).contains(count)), "{counts:?}");
}

#[test]
fn a_migration_and_the_keeper_never_share_an_id() {
    let (cluster, mut session) = with_flake(Cluster::builder().set("id_gen.lease_ttl", "1s"));
    let mut ids = vec![session.next("flake")];
    let mut migration = cluster.session();
    migration.run("BEGIN; SELECT id_gen.register('fresh', 'SNOWFLAKE')");
    for _ in 0..20 {
        ids.extend([migration.next("fresh"), session.next("flake")]);
    }
    assert_ascending(&ids, 41);

    // This one outlasts its first lease, in the transaction that creates the extension.
    let mut installer = cluster.new_database("installed", "");
    installer.run("BEGIN; CREATE EXTENSION id_gen; SELECT id_gen.register('flake', 'SNOWFLAKE')");
    let first = next_on_time(&mut installer);
    let second = next_on_time(installer.run("SELECT pg_sleep(1.2)"));
    let third = next_on_time(installer.run("COMMIT"));
    for id in [first, second, third] {
        installer.confirm(&format!("SELECT count(*) = 1 FROM id_gen.explain('flake', {id})"));
    }
    assert_ascending(&[first, second, third], 3);
}
