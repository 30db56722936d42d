//! `id_gen.reset`.

use crate::setup::copies::{KEYS, MIGRATION, server, standby_of, wait_for_replay};
use id_gen_tests::{Builder, Clients, Cluster, Session, Signal, eventually, signal};

const RESET: &str = "SELECT id_gen.reset()";
const COUNTERS: &str = "SELECT id_next_int64('sku'), id_next_int64('coupon'), id_next_int64('pay') % 1000000000000, id_next_int64('invoice')";
const FIRST: &str = "100|1|1|1";
const SECOND: &str = "101|2|2|2";

fn disposable(builder: Builder) -> (Cluster, Session) {
    let cluster = builder.set("id_gen.disposable", "on").start();
    let mut session = cluster.session();
    session.run(MIGRATION);
    (cluster, session)
}

#[test]
fn counters_start_again_in_every_session_and_after_a_crash() {
    let (cluster, mut admin) = disposable(server());
    let (mut other, standby) = (cluster.session(), standby_of(&cluster));
    let mut reader = standby.session();
    let once = "SELECT is_new, id_consume_once('mail', 'event') FROM id_claim('flake', 'key')";
    other.prints(COUNTERS, FIRST).prints(once, "t|t").confirm("SELECT id_gen.advance('coupon', 5000)");
    assert!(reader.next("sku") > 101);
    let (keys, flake) = (admin.text(KEYS), other.next("flake"));

    admin
        .run("CREATE ROLE steward; SELECT id_gen.grant_admin('steward'); SET ROLE steward")
        .confirm(RESET)
        .run("RESET ROLE");
    wait_for_replay(&mut admin, &mut reader);
    assert_eq!(reader.next("sku"), 100);
    reader.fails(RESET, "25006");
    admin.confirm(RESET).prints(KEYS, &keys);
    other.prints(COUNTERS, FIRST).prints(once, "t|t");
    assert!(admin.prints(COUNTERS, SECOND).next("flake") > flake);
    admin.prints(
        "SELECT caller FROM id_gen.id_issue_log WHERE issued_value LIKE '%reset%' ORDER BY created_at",
        "steward\npostgres",
    );

    admin.confirm(RESET);
    cluster.crash_process("SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'");
    cluster.session().prints(COUNTERS, FIRST);
}

#[test]
fn it_is_part_of_its_transaction() {
    let (cluster, mut session) = disposable(server());
    let mut other = cluster.session();
    session.prints(COUNTERS, FIRST).run("BEGIN").confirm(RESET).prints(COUNTERS, FIRST);
    assert_eq!(other.next("sku"), 101);
    session.run("ROLLBACK").prints(COUNTERS, "102|2|2|2");

    // So many that the transaction counts in its memory.
    session.run("BEGIN").next_many("invoice", 150);
    assert_eq!(session.run("SAVEPOINT s").confirm(RESET).run("ROLLBACK TO s").next("invoice"), 153);
    session.confirm(RESET).prints(COUNTERS, FIRST).run("COMMIT");
    other.prints(COUNTERS, SECOND);

    session.run("BEGIN ISOLATION LEVEL REPEATABLE READ").fails(RESET, "55000").says("READ COMMITTED");
}

#[test]
fn no_margin_is_left_and_the_rules_of_a_namespace_stay() {
    let (_cluster, mut session) = disposable(server().set("id_gen.max_namespaces", "6"));
    session.run(
        "INSERT INTO id_gen.id_segment (namespace, max_id) VALUES ('sku', 5000), ('pay', 0);
         CREATE ROLE outsider; UPDATE id_gen.id_namespace SET audit = true WHERE namespace = 'coupon'",
    );
    // More rounds than the slots have room for.
    for _ in 0..5 {
        session.confirm(RESET).prints(COUNTERS, FIRST);
    }
    session.prints("SELECT count(*) FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'", "5");
    session.run("SET ROLE outsider").next_fails("coupon", "42501");
}

#[test]
fn a_reservation_in_flight_does_not_undo_it() {
    let (cluster, mut session) = disposable(server());
    let (mut holder, mut caller) = (cluster.session(), cluster.session());
    caller.next("coupon");
    let keeper = session.keeper_pid().unwrap();
    holder.run("BEGIN; LOCK id_gen.id_key").confirm(RESET);
    std::thread::scope(|scope| {
        let caller = scope.spawn(|| caller.run("SET id_gen.wait_timeout = '60s'").next_batch("coupon", 5000));
        // It reads the key after the incarnation, and before it locks the mark.
        let is_waiting = format!(
            "SELECT wait_event_type IS NOT DISTINCT FROM 'Extension' AND backend_xmin IS NOT NULL
             FROM pg_stat_activity WHERE pid = {keeper}"
        );
        eventually("the keeper is stopped in its wait for the key", || {
            (0..200).any(|_| session.one(&is_waiting)) && signal(keeper, Signal::SIGSTOP) && {
                let is_caught: bool = session.one(&is_waiting);
                is_caught || !signal(keeper, Signal::SIGCONT)
            }
        });
        holder.run("COMMIT");
        signal(keeper, Signal::SIGCONT);
        let ids = caller.join().unwrap();
        assert_eq!((ids[0], ids[4999]), (1, 5000));
    });
}

#[test]
fn busy_callers_do_not_fail() {
    let (cluster, mut session) = disposable(server());
    let clients = Clients::start(&cluster, 2, "SELECT unnest(id_next_batch_int64('sku', 2000)) FROM pg_sleep(0.002)");
    for _ in 0..15 {
        clients.wait_for_more(4000);
        session.confirm(RESET);
    }
    clients.wait_for_more(8000);
    let seen = clients.finish();
    assert!(seen.failures.is_empty(), "{:?}", seen.failures);
    assert!(seen.ids.iter().filter(|id| **id == 100).count() > 5);
}
