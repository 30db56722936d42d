//! The keeper outlives what administrators do to it.

use crate::setup::segments::{cluster_with_sku, register};
use id_gen_tests::{Clients, Cluster, IS_KEEPER, assert_ascending, eventually};

#[test]
fn the_next_caller_replaces_a_keeper() {
    let (cluster, mut session) = cluster_with_sku("step => 10");
    assert_eq!(session.next("sku"), 1);
    let keeper = session.keeper_pid().unwrap();
    session.confirm(&format!("SELECT pg_terminate_backend({keeper}, 10000)"));
    assert_eq!(session.next_many("sku", 100), (2..=101).collect::<Vec<_>>());
    assert_ne!(session.keeper_pid().unwrap(), keeper);

    // The capacity keeps the segments small, and so the keeper busy.
    register(&mut session, "busy", "step => 10, start_value => 1000, max_capacity => 100000");
    let clients = Clients::start(&cluster, 3, "SELECT id_next_int64('busy')");
    for function in ["pg_cancel_backend", "pg_terminate_backend"].repeat(8) {
        clients.wait_for_more(500);
        eventually("a keeper runs", || session.keeper_pid().is_some());
        session.run(&format!("SELECT {function}(pid) FROM pg_stat_activity WHERE {IS_KEEPER}"));
    }
    clients.wait_for_more(1000);
    clients.finish().assert_flawless(9000);
}

#[test]
fn the_keeper_ignores_its_databases_settings() {
    let cluster = Cluster::builder().set("id_gen.lease_ttl", "1s").start();
    let mut session = cluster.session();
    register(&mut session, "sku", "step => 10, max_capacity => 2000");
    session.run(
        "SELECT id_gen.register('flake', 'SNOWFLAKE');
         CREATE ROLE powerless;
         CREATE SCHEMA decoy;
         GRANT USAGE ON SCHEMA decoy TO PUBLIC;
         CREATE FUNCTION decoy.add(bigint, bigint) RETURNS bigint RETURN 0;
         CREATE OPERATOR decoy.+ (FUNCTION = decoy.add, LEFTARG = bigint, RIGHTARG = bigint);
         CREATE FUNCTION decoy.same(text, text) RETURNS boolean RETURN false;
         CREATE OPERATOR decoy.= (FUNCTION = decoy.same, LEFTARG = text, RIGHTARG = text);
         CREATE FUNCTION decoy.clock_timestamp() RETURNS timestamptz RETURN 'epoch'::timestamptz",
    );
    let mut settings = vec![
        "search_path = decoy, pg_catalog",
        "role = powerless",
        "default_transaction_read_only = on",
        "default_transaction_isolation = serializable",
        "default_transaction_deferrable = on",
        "statement_timeout = 1",
        "lock_timeout = 1",
        "idle_in_transaction_session_timeout = 1",
        "idle_session_timeout = 1",
        "synchronous_commit = off",
        "session_replication_role = replica",
        "row_security = off",
        "DateStyle = 'German, DMY'",
        "TimeZone = 'Asia/Kathmandu'",
        "extra_float_digits = -15",
        "standard_conforming_strings = off",
        "client_encoding = SJIS",
    ];
    let version: i32 = session.one("SELECT current_setting('server_version_num')::int");
    settings.push(if version < 160_000 { "force_parallel_mode = on" } else { "debug_parallel_query = on" });
    settings.extend((version >= 170_000).then_some("transaction_timeout = 1"));
    for setting in settings {
        session.run(&format!("ALTER DATABASE postgres SET {setting}"));
    }
    session.terminate_keepers();

    assert_eq!(session.next_many("sku", 500), (1..=500).collect::<Vec<_>>());
    let keeper = session.keeper_pid().unwrap();
    let first = session.next("flake");
    session.poll(&format!("SELECT heartbeat_at > id_time({first}::bigint) + interval '1.2 s' FROM id_gen.id_worker"));
    assert_ascending(&[first, session.next("flake")], 2);
    assert_eq!(session.keeper_pid(), Some(keeper));
    session.confirm("SELECT max_id >= 500 AND updated_at > now() - interval '1 hour' FROM id_gen.id_segment");
    assert!(!cluster.log().contains("ERROR"), "{}", cluster.log());
}
