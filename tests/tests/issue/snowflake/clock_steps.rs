//! The clock moves under a running server.

use crate::setup::snowflakes::{
    POLICIES, next_on_time, refused_as_behind_ms, unix_ms_of, with_clock_policy, worker_of,
};
use id_gen_tests::{Clients, Cluster, Session, assert_ascending, assert_distinct, eventually, lasting};
use std::time::Instant;

const ROLLBACK_LOGGED: &str =
    "SELECT count(*) > 0 FROM id_gen.id_issue_log WHERE issue_type = 'ROLLBACK' AND namespace = 'flake'";

/// Issues for a while, so that a clock which steps back meets used times.
fn issue_a_stretch(session: &mut Session) -> Vec<i64> {
    session.next_batch("flake", 40_000)
}

#[test]
fn a_small_step_back_is_waited_out() {
    for policy in ["wait", "switch_worker"] {
        let (cluster, mut session) = with_clock_policy(policy);
        let mut ids = Vec::new();
        // On a busy machine, 20 ms may pass before the next call, which then meets no step.
        let mut offset_ms = 0;
        eventually("a call has waited for the clock", || {
            ids.push(session.next("flake"));
            offset_ms += 20;
            cluster.set_clock(&format!("-{}", f64::from(offset_ms) / 1000.0));
            ids.push(next_on_time(&mut session));
            session.one("SELECT clock_rollbacks > 0 AND clock_wait_ms > 0 FROM id_gen.stats")
        });
        assert_ascending(&ids, 2);
        assert!(ids.iter().all(|id| worker_of(*id) == worker_of(ids[0])), "{policy}: the worker ID changed");
        session.poll(ROLLBACK_LOGGED);
    }
}

#[test]
fn a_large_step_back_fails_until_the_clock_is_right() {
    let (cluster, mut session) = with_clock_policy("wait");
    let mut ids = issue_a_stretch(&mut session);
    let since_last_id = Instant::now();
    ids.push(session.next("flake"));
    cluster.set_clock("-10");

    session.run("BEGIN");
    let behind_ms = lasting(0..2000, || refused_as_behind_ms(&mut session));
    assert!((9990 - since_last_id.elapsed().as_millis() as i64..=10_000).contains(&behind_ms), "{behind_ms}");
    session.run("ROLLBACK").poll(ROLLBACK_LOGGED);

    cluster.set_clock("+0");
    ids.push(next_on_time(&mut session));
    assert_ascending(&ids, 40_002);

    cluster.configure("id_gen.max_clock_wait", "4s");
    session.poll("SELECT current_setting('id_gen.max_clock_wait') = '4s'").next("flake");
    cluster.set_clock("-3");
    session.run("SET statement_timeout = '200ms'");
    lasting(150..2000, || session.postgres_refuses("SELECT id_next_int64('flake')", "57014"));
    session.run("RESET statement_timeout; SET id_gen.wait_timeout = '200ms'");
    lasting(0..2000, || session.next_fails("flake", "58000"));
    assert!(next_on_time(session.run("RESET id_gen.wait_timeout")) > *ids.last().unwrap());
}

#[test]
fn switch_worker_goes_on_with_true_times() {
    let (cluster, mut session) = with_clock_policy("switch_worker");
    let mut ids = issue_a_stretch(&mut session);
    let mut workers = vec![worker_of(ids[0])];
    for offset in ["-10", "-20"] {
        cluster.set_clock(offset);
        workers.push(worker_of(next_on_time(&mut session)));
        ids.extend(issue_a_stretch(&mut session));
    }
    assert_distinct(&workers, 3);
    cluster.set_clock("+0");
    ids.push(next_on_time(&mut session));
    assert_distinct(&ids, 120_001);
    session.poll(ROLLBACK_LOGGED);
}

#[test]
fn monotonic_goes_on_from_the_last_time() {
    let (cluster, mut session) = with_clock_policy("monotonic");
    let mut ids = issue_a_stretch(&mut session);
    for offset in ["-10", "-1h", "+0"] {
        cluster.set_clock(offset);
        ids.push(lasting(0..3000, || session.next("flake")));
        ids.extend(issue_a_stretch(&mut session));
    }
    assert_ascending(&ids, 160_003);
    assert!(ids.iter().all(|id| worker_of(*id) == worker_of(ids[0])));
    session.poll(ROLLBACK_LOGGED);
}

#[test]
fn a_jump_ahead_and_back_is_mended_by_switch_worker() {
    for policy in POLICIES {
        let (cluster, mut session) = with_clock_policy(policy);
        let mut ids = issue_a_stretch(&mut session);
        cluster.set_clock("+50d");
        let ahead = next_on_time(&mut session);
        assert!(unix_ms_of(ahead) - unix_ms_of(ids[0]) >= 50 * 86_400_000);
        ids.extend(issue_a_stretch(&mut session));

        cluster.set_clock("+0");
        match policy {
            "wait" => assert!(refused_as_behind_ms(&mut session) > 49 * 86_400_000),
            _ => ids.push(session.next("flake")),
        }
        let mended = next_on_time(session.confirm("SELECT id_gen.switch_worker()"));
        assert_ne!(worker_of(mended), worker_of(ahead), "{policy}");
        ids.extend([ahead, mended]);

        cluster.restart();
        let mut session = cluster.session();
        ids.push(next_on_time(&mut session));
        ids.extend(issue_a_stretch(&mut session));
        assert_distinct(&ids, 120_003);
    }
}

/// The clock keeps returning to times that were used, while clients issue.
fn rock_the_clock(cluster: &Cluster) -> Vec<i64> {
    let clients = Clients::start(cluster, 3, "SELECT unnest(id_next_batch_int64('flake', 500))");
    for step in 1..=8 {
        clients.wait_for_more(20_000);
        cluster.set_clock(&format!("-{}", f64::from(step) * 0.15));
    }
    clients.wait_for_more(20_000);
    let seen = clients.finish();
    assert!(seen.failures.iter().all(|failure| failure.state == "58000"), "{:?}", seen.failures);
    seen.ids
}

#[test]
fn steps_under_load_repeat_no_id() {
    for policy in POLICIES {
        let (cluster, mut session) = with_clock_policy(policy);
        assert_distinct(&rock_the_clock(&cluster), 180_000);
        session.poll(ROLLBACK_LOGGED);
    }
}
