//! The server stops, and may come back with its clock behind.

use crate::setup::snowflakes::{
    next_on_time, refused_as_behind_ms, unix_ms_of, with_clock_policy, with_flake, worker_of,
};
use id_gen_tests::{Clients, Cluster, IS_KEEPER, Session, Signal, assert_distinct, lasting, signal};

/// Holds the clock at an instant, so that no delay of the machine lets it catch up.
fn stop_clock_at(cluster: &Cluster, session: &mut Session, unix_ms: i64) {
    cluster.set_clock(
        &session.text(&format!("SELECT to_char(to_timestamp({unix_ms} / 1000.0), 'YYYY-MM-DD HH24:MI:SS.MS')")),
    );
}

/// Issues, crashes, and restarts with the clock behind the last ID: by a second, then by an hour.
fn crash_and_fall_behind(policy: &str) {
    let (cluster, mut session) = with_clock_policy(policy);
    let mut ids = Vec::new();
    for behind_ms in [1000, 3_600_000] {
        ids.extend(session.next_batch("flake", 100_000));
        let last = *ids.last().unwrap();
        let behind = unix_ms_of(last) - behind_ms;
        cluster.kill();
        cluster.move_clock_to_ms(behind);
        cluster.start_again();
        session = cluster.session();

        if policy == "wait" {
            stop_clock_at(&cluster, &mut session, behind);
            assert!((1..=behind_ms).contains(&refused_as_behind_ms(&mut session)));
            cluster.move_clock_to_ms(unix_ms_of(last) - 1000);
            ids.push(session.next_with_retries("flake"));
        } else {
            cluster.move_clock_to_ms(behind);
            ids.push(lasting(0..3000, || session.next("flake")));
            cluster.move_clock_to_ms(unix_ms_of(last) - 100);
        }
        // Issues through the times that were used before the crash.
        while unix_ms_of(*ids.last().unwrap()) <= unix_ms_of(last) {
            ids.extend(session.next_batch("flake", 10_000));
        }
        // Lets a monotonic counter's lead over the clock end, and the authority hear of it.
        cluster.move_clock_to_ms(unix_ms_of(*ids.last().unwrap()) + 60_000);
    }
    assert_distinct(&ids, 200_002);
}

#[test]
fn wait_refuses_until_the_clock_catches_up() {
    crash_and_fall_behind("wait");
}

#[test]
fn switch_worker_issues_at_once_after_a_crash() {
    crash_and_fall_behind("switch_worker");
}

#[test]
fn monotonic_issues_at_once_after_a_crash() {
    crash_and_fall_behind("monotonic");
}

#[test]
fn a_clean_restart_keeps_its_worker_id() {
    let (cluster, mut session) = with_flake(Cluster::builder().fake_clock().set("id_gen.lease_ttl", "60s"));
    let before = session.next("flake");
    cluster.restart();
    let mut session = cluster.session();
    let given_back =
        format!("SELECT status, lease_token IS NULL, lease_until - id_time({before}) FROM id_gen.id_worker");
    assert_eq!(session.text(&given_back), "EXPIRED|t|00:00:00.001");
    let after = next_on_time(&mut session);
    assert_eq!(worker_of(after), worker_of(before));
    assert_eq!(session.text("SELECT status FROM id_gen.id_worker"), "ACTIVE");

    cluster.stop();
    cluster.set_clock("-1h");
    cluster.start_again();
    assert!(refused_as_behind_ms(&mut cluster.session()) > 3_500_000);
}

/// A shutdown signals each process and then its group, and the second signal may come late.
#[test]
fn a_second_sigterm_does_not_cancel_the_give_back() {
    let (_cluster, mut session) = with_flake(Cluster::builder().set("id_gen.lease_ttl", "60s"));
    session.run(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN NEW; END';
         CREATE TRIGGER slow BEFORE UPDATE ON id_gen.id_worker FOR EACH ROW WHEN (NEW.status = 'EXPIRED')
         EXECUTE FUNCTION slow()",
    );
    session.next("flake");
    let keeper = session.keeper_pid().unwrap();
    signal(keeper, Signal::SIGTERM);
    session.poll(&format!("SELECT wait_event = 'PgSleep' IS TRUE FROM pg_stat_activity WHERE pid = {keeper}"));
    signal(keeper, Signal::SIGTERM);
    session.poll(&format!("SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = {keeper})"));
    session.prints("SELECT status FROM id_gen.id_worker", "EXPIRED");
}

#[test]
fn a_crash_costs_no_wait_and_repeats_no_id() {
    let (cluster, _session) =
        with_flake(Cluster::builder().set("id_gen.lease_ttl", "60s").set("synchronous_commit", "off"));
    let before = cluster.session().run("CHECKPOINT").next("flake");
    cluster.kill();
    cluster.start_again();
    let mut session = cluster.session();
    let after = lasting(0..1000, || next_on_time(&mut session));
    assert_ne!(worker_of(after), worker_of(before), "the old window is spent");

    let clients = Clients::start(&cluster, 3, "SELECT id_next_int64('flake') FROM generate_series(1, 10)");
    clients.wait_for_more(3000);
    cluster.crash_process(&format!("SELECT pid FROM pg_stat_activity WHERE {IS_KEEPER}"));
    clients.wait_for_more(3000);
    assert_distinct(&clients.finish().ids, 6000);
}
