//! Worker IDs: how they are leased, renewed, lost and taken over.

use crate::setup::snowflakes::{next_on_time, registration, unix_ms_of, with_flake, worker_of};
use id_gen_tests::{Clients, Cluster, Session, Signal, assert_ascending, assert_distinct, eventually, lasting, signal};

fn with_short_leases() -> (Cluster, Session) {
    with_flake(Cluster::builder().set("id_gen.lease_ttl", "1s"))
}

fn losses_logged(count: usize) -> String {
    format!(
        "SELECT coalesce(sum(occurrences), 0) = {count} FROM id_gen.id_issue_log WHERE issue_type = 'WORKER_LEASE_LOST'"
    )
}

#[test]
fn a_lease_is_renewed_and_explains_its_ids() {
    let (_cluster, mut session) = with_short_leases();
    assert_eq!(session.text("SELECT count(*) FROM id_gen.id_worker"), "0");
    let first = session.next("flake");
    let lease = "SELECT worker_id, status, region_code, datacenter_code, lease_token FROM id_gen.id_worker";
    let granted = session.text(lease);
    assert!(granted.starts_with(&format!("{}|ACTIVE|default|0|", worker_of(first))), "{granted}");
    session.poll(
        "SELECT heartbeat_at > lease_from + interval '1.5 s' AND lease_until > clock_timestamp() FROM id_gen.id_worker",
    );
    assert_eq!(session.text(lease), granted);

    session.confirm(&registration("small", "js53"));
    let small_worker = "SELECT worker_id FROM id_parts(id_next_int64('small'), 'js53')";
    let small_before = session.text(small_worker);
    let second = next_on_time(session.confirm("SELECT id_gen.switch_worker()"));
    assert!(worker_of(second) != worker_of(first) && session.text(small_worker) != small_before);

    session.poll(&format!(
        "SELECT count(*) = 1 FROM id_gen.id_worker_history
         WHERE layout LIKE '%sequence=12' AND worker_id = {} AND held_until <= id_time({second})",
        worker_of(first)
    ));
    for id in [first, second] {
        let explained = session.text(&format!(
            "SELECT issued_at = id_time({id}), datacenter_code, worker_id, sequence,
                    instance_id IN (SELECT instance_id FROM id_gen.id_worker), tstzrange(held_from, held_until) @> issued_at
             FROM id_gen.explain('flake', {id})"
        ));
        assert_eq!(explained, format!("t|0|{}|{}|t|t", worker_of(id), id & 4095));
    }
    assert_eq!(
        session.text("SELECT count(*) FROM id_gen.explain('flake', id_min_int64(now() - interval '1 day'))"),
        "0"
    );
    session.confirm(&losses_logged(0));
}

#[test]
fn a_stopped_keeper_ends_issuing_with_its_window() {
    let (cluster, mut session) = with_short_leases();
    let mut ids = vec![session.next("flake")];
    let keeper = session.keeper_pid().unwrap();
    // Stopped while it sleeps, so that it holds no lock that a query needs.
    let is_asleep = format!("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = {keeper}");
    eventually("the keeper is stopped in its sleep", || {
        assert!(signal(keeper, Signal::SIGSTOP));
        session.text(&is_asleep) == "t" || !signal(keeper, Signal::SIGCONT)
    });

    session.run("SET id_gen.wait_timeout = '300ms'");
    let failure = loop {
        match session.try_next("flake") {
            Ok(id) => ids.push(id),
            Err(failure) => break failure,
        }
        assert!(unix_ms_of(*ids.last().unwrap()) < unix_ms_of(ids[0]) + 30_000, "IDs still flow");
    };
    assert_eq!(failure.state, "55P03", "{failure:?}");
    session.confirm(&format!("SELECT id_time({}) < lease_until FROM id_gen.id_worker", ids.last().unwrap()));
    assert!(!lasting(250..3000, || session.next_fails("flake", "55P03")).detail.is_empty());

    let mut impatient = cluster.session();
    impatient.run("SET statement_timeout = '200ms'");
    lasting(150..3000, || impatient.postgres_refuses("SELECT id_next_int64('flake')", "57014"));

    assert!(signal(keeper, Signal::SIGCONT));
    ids.push(next_on_time(session.run("RESET id_gen.wait_timeout")));
    assert_ascending(&ids, 2);
}

#[test]
fn a_lost_lease_is_logged_and_replaced() {
    let (cluster, mut session) = with_short_leases();
    let clients = Clients::start(&cluster, 2, "SELECT id_next_int64('flake') FROM pg_sleep(0.001)");
    let mut workers = vec![worker_of(session.next("flake"))];
    for change in ["status = 'DISABLED'", "lease_token = 'of another server', instance_id = 'other'"] {
        let lost = *workers.last().unwrap();
        session.run(&format!("UPDATE id_gen.id_worker SET {change} WHERE worker_id = {lost}"));
        session.poll(&losses_logged(workers.len()));
        workers.push(worker_of(next_on_time(&mut session)));
        clients.wait_for_more(100);
    }
    assert_distinct(&workers, 3);
    let seen = clients.finish();
    assert_distinct(&seen.ids, 200);
    assert!(seen.failures.is_empty(), "{:?}", seen.failures);
    session.confirm(&format!("SELECT status = 'DISABLED' FROM id_gen.id_worker WHERE worker_id = {}", workers[0]));
}

#[test]
fn with_every_worker_disabled_callers_wait_for_one() {
    let (_cluster, mut session) = with_short_leases();
    let held = worker_of(session.next("flake"));
    session.run(&format!(
        "INSERT INTO id_gen.id_worker (worker_id, status) SELECT n, 'DISABLED' FROM generate_series(0, 31) n WHERE n <> {held}"
    ));
    session.run("SET id_gen.wait_timeout = '300ms'").fails("SELECT id_gen.switch_worker()", "55P03");
    assert_eq!(worker_of(session.next_with_retries("flake")), held, "a switch that fails keeps the lease");

    session.run("UPDATE id_gen.id_worker SET status = 'DISABLED'").poll(&losses_logged(1));
    let failure = lasting(250..3000, || session.next_fails("flake", "55P03"));
    assert!(failure.says("flake").detail.contains("worker ID"), "{failure:?}");

    let freed = (held + 7) % 32;
    session.run(&format!("UPDATE id_gen.id_worker SET status = 'EXPIRED' WHERE worker_id = {freed}"));
    assert_eq!(worker_of(next_on_time(session.run("RESET id_gen.wait_timeout"))), freed);
}

#[test]
fn only_an_expired_lease_is_taken_over() {
    let (cluster, mut session) = with_flake(Cluster::builder().fake_clock());
    session.run(
        "INSERT INTO id_gen.id_worker (worker_id, status, instance_id, lease_token, lease_from, lease_until)
         SELECT n, 'ACTIVE', 'server ' || n, 'token ' || n, now() - interval '1 day',
                date_trunc('second', now()) + CASE n WHEN 13 THEN interval '1 hour' ELSE '1 day' END
         FROM generate_series(0, 31) n",
    );
    let theirs: i64 = session.one("SELECT id_min_int64(now()) | (13 << 12)");
    session.run("SET id_gen.wait_timeout = '300ms'").next_fails("flake", "55P03");

    cluster.set_clock("+2h");
    let ours = next_on_time(session.run("RESET id_gen.wait_timeout"));
    assert_eq!(worker_of(ours), 13);
    let holders_of = |id| format!("SELECT instance_id = 'server 13' FROM id_gen.explain('flake', {id})");
    assert_eq!([session.text(&holders_of(theirs)), session.text(&holders_of(ours))], ["t", "f"]);
    session.confirm(
        "SELECT lease_from >= held_until AND lease_token <> 'token 13'
         FROM id_gen.id_worker JOIN id_gen.id_worker_history USING (worker_id)",
    );
}

#[test]
fn a_new_keeper_resumes_the_lease_in_order() {
    let (cluster, mut session) = with_short_leases();
    let clients = Clients::start(&cluster, 3, "SELECT id_next_int64('flake') FROM generate_series(1, 10)");
    for _ in 0..5 {
        clients.wait_for_more(2000);
        eventually("a keeper runs", || session.keeper_pid().is_some());
        session.terminate_keepers();
    }
    clients.wait_for_more(2000);
    clients.finish().assert_flawless(12_000);
    assert_eq!(session.text("SELECT count(*) FROM id_gen.id_worker"), "1");
}

#[test]
fn a_held_worker_row_ends_issuing_with_its_window() {
    let (cluster, mut session) = with_short_leases();
    let first = session.run("SELECT id_gen.register('sku', 'SEGMENT', step => 1)").next("flake");
    let mut holder = cluster.session();
    holder.run("BEGIN; UPDATE id_gen.id_worker SET status = 'DISABLED'");
    session.poll("SELECT lease_until < clock_timestamp() FROM id_gen.id_worker");
    assert_ascending(&session.next_many("sku", 100), 100);
    let failure = session.run("SET id_gen.wait_timeout = '500ms'").next_fails("flake", "55P03");
    assert!(failure.detail.contains("lock"), "{failure:?}");

    holder.run("ROLLBACK");
    assert_eq!(worker_of(next_on_time(session.run("RESET id_gen.wait_timeout"))), worker_of(first));
}
