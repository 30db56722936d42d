//! A keeper that leaves gives the rest of its buffers back.

use crate::setup::segments::{cluster_with_sku, hold_mark, register};
use id_gen_tests::{Clients, Cluster, Session, eventually};

const YEARLY: &str =
    r#"SELECT id_gen.register('receipt', 'SERIAL', options => '{"period": "year", "width": 4}', audit => true)"#;
const RETURNED: &str = "SELECT string_agg(issued_value, ' ' ORDER BY created_at) FROM id_gen.id_issue_log WHERE issue_type = 'SEGMENT_RETURNED'";

fn restarted(cluster: &Cluster) -> Session {
    cluster.restart();
    cluster.session()
}

fn wait_until_idle(session: &mut Session) {
    eventually("the keeper has left", || session.keeper_pid().is_none());
}

#[test]
fn clean_restarts_leave_no_gap_and_a_crash_does() {
    let (cluster, mut session) = cluster_with_sku("");
    session
        .run(YEARLY)
        .run(r#"SELECT id_gen.register('code', 'CODE', options => '{"alphabet": "digits", "length": 18}')"#);
    drop(session);
    for (expected, stop) in (1..).zip([Cluster::stop, Cluster::stop_when_unused, Cluster::stop, Cluster::kill]) {
        let counters = ["sku", "code", "receipt"].map(|namespace| cluster.session().next(namespace) % 10_000);
        assert_eq!(counters, [expected; 3]);
        stop(&cluster);
        cluster.start_again();
    }
    let mut session = cluster.session();
    // Four times the three that were issued before, and the last segment.
    assert_eq!(session.next("sku"), 1004 + 4 * 1003);
    session.prints(&format!("{RETURNED} AND namespace = 'sku'"), "2..1000 3..1001 4..1002");
    // Each ID is explained by the one segment that it came from.
    session.prints(
        "SELECT count(*), count(DISTINCT held_from) FROM generate_series(1, 4) id, id_gen.explain('sku', id)",
        "4|4",
    );
}

#[test]
fn an_idle_keeper_gives_back_and_the_same_sessions_go_on() {
    let cluster = Cluster::builder().set("id_gen.keeper_idle_timeout", "200ms").fake_clock().start();
    cluster.move_clock_to("2031-06-01");
    let mut session = cluster.session();
    register(&mut session, "sku", "step => 100");
    register(&mut session, "last", "start_value => 9223372036854775798");
    session.run(YEARLY);
    // The prefetched segment goes back with the current one.
    assert_eq!(session.next_many("sku", 80).last(), Some(&80));
    session.poll("SELECT max_id > 100 FROM id_gen.id_segment WHERE namespace = 'sku'");
    for round in 1..=2 {
        assert_eq!(session.next("receipt"), 20_310_000 + round);
        assert_eq!(session.next("last"), i64::MAX - 10 + round);
        wait_until_idle(&mut session);
        assert_eq!(session.mark("sku"), 77 + 3 * round);
        assert_eq!(session.next_batch("sku", 3), [78, 79, 80].map(|id| id + 3 * round));
    }
    session.prints("SELECT issued FROM id_gen.stats WHERE namespace = 'sku'", "86");

    for (date, expected) in [("2032-06-01", 20_320_001), ("2031-06-01", 20_310_003), ("2032-06-01", 20_320_002)] {
        wait_until_idle(&mut session);
        cluster.move_clock_to(date);
        assert_eq!(session.next("receipt"), expected);
    }
}

#[test]
fn a_keeper_is_not_idle_while_buffered_ids_flow() {
    let cluster = Cluster::builder().set("id_gen.keeper_idle_timeout", "700ms").start();
    let mut session = cluster.session();
    register(&mut session, "sku", "");
    session.next("sku");
    let keeper = session.keeper_pid().unwrap();
    session.run("SELECT id_next_int64('sku'), pg_sleep(0.05) FROM generate_series(1, 30)");
    assert_eq!(session.keeper_pid(), Some(keeper));
}

#[test]
fn callers_meet_no_gap_and_no_error_while_keepers_leave() {
    let (cluster, mut session) = cluster_with_sku("step => 100000");
    let clients = Clients::start(
        &cluster,
        3,
        "SELECT id_next_int64('sku') FROM generate_series(1, 20) UNION ALL SELECT unnest(id_next_batch_int64('sku', 5))",
    );
    for _ in 0..20 {
        clients.wait_for_more(200);
        if let Some(keeper) = session.keeper_pid() {
            session.run(&format!("SELECT pg_terminate_backend({keeper}, 10000)"));
        }
    }
    let seen = clients.finish();
    seen.assert_flawless(4000);
    session.confirm("SELECT count(*) >= 10 FROM id_gen.id_issue_log WHERE issue_type = 'SEGMENT_RETURNED'");
    // A signal that meets a reservation's commit costs that whole segment. The IDs of the others have no gap.
    let starts = session.all::<i64>("SELECT first_id FROM id_gen.id_issue_log WHERE issue_type = 'SEGMENT_ALLOCATED'");
    let mut ids = seen.ids;
    ids.sort();
    for pair in ids.windows(2).filter(|pair| pair[0] + 1 != pair[1]) {
        assert!(pair[1] - pair[0] > 100_000 && starts.contains(&pair[1]), "a gap within {pair:?}");
    }
}

#[test]
fn nothing_is_given_back_below_an_advance() {
    let (cluster, mut session) = cluster_with_sku("");
    assert_eq!(session.next("sku"), 1);
    // The first only skips buffered IDs, and the second raises the mark.
    for past in [500, 5000] {
        session.confirm(&format!("SELECT id_gen.advance('sku', {past})"));
        session = restarted(&cluster);
        assert_eq!(session.next("sku"), past + 1);
    }
    // This one leaves the buffer as it is.
    session.run("UPDATE id_gen.id_namespace SET generator_type = 'SNOWFLAKE'; SELECT id_gen.advance('sku', 5500)");
    assert_eq!(restarted(&cluster).mark("sku"), 6000);
}

#[test]
fn a_capacity_that_was_all_reserved_can_be_used_to_its_end() {
    let (cluster, mut session) = cluster_with_sku("max_capacity => 10");
    assert_eq!(session.next("sku"), 1);
    session.terminate_keepers();
    assert_eq!(session.mark("sku"), 1);
    assert_eq!(session.next_many("sku", 8), (2..=9).collect::<Vec<_>>());
    assert_eq!(restarted(&cluster).next("sku"), 10);
    cluster.session().next_fails("sku", "2200H");
}

#[test]
fn a_later_keeper_gives_back_what_an_earlier_one_reserved() {
    let cluster = Cluster::builder().set("id_gen.max_keepers", "1").start();
    let (mut session, mut other) = (cluster.session(), cluster.new_database("other", ""));
    other.run("CREATE EXTENSION id_gen");
    register(&mut session, "sku", "");
    register(&mut session, "second", "");
    register(&mut other, "sku", "");
    assert_eq!([session.next("sku"), other.next("sku"), session.next("sku")], [1, 1, 2]);
    assert_eq!(session.mark("sku"), 1000, "a keeper that makes room leaves its buffers open");
    assert_eq!(session.next("second"), 1);
    assert_eq!(restarted(&cluster).next("sku"), 3);
}

#[test]
fn neither_a_locked_mark_nor_an_absent_standby_holds_up_a_shutdown() {
    let cluster = Cluster::builder().set("max_prepared_transactions", "1").start();
    let mut session = cluster.session();
    for namespace in ["locked", "sku"] {
        register(&mut session, namespace, "");
        assert_eq!(session.next(namespace), 1);
    }
    hold_mark(&cluster, "locked").run("PREPARE TRANSACTION 'holder'");
    cluster.configure("synchronous_standby_names", "absent");
    cluster.stop();
    cluster.start_again();
    assert_eq!(["locked", "sku"].map(|namespace| cluster.session().mark(namespace)), [1000, 1]);
}
