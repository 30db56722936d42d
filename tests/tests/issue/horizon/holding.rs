//! What holds a horizon back, and what does not.

use super::*;

#[test]
fn only_an_open_taker_of_the_namespace_holds_it_back() {
    let (cluster, mut session) = with_outbox(builder());
    let (mut writer, mut report) = (cluster.session(), cluster.session());
    session.prints(HORIZON, "0").run(INSERT).prints(HORIZON, "1");
    report.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT id_next_int64('other'), pg_current_xact_id()");
    for taking in [
        INSERT,
        "SELECT id_next_int64('outbox')",
        "SELECT id_next_string('outbox')",
        "SELECT id_next_batch_int64('outbox', 5000)",
        "SELECT id_reserve('outbox', 3)",
        "SELECT id_claim('outbox', random()::text)",
        "SAVEPOINT s; SELECT id_next_int64('outbox'); ROLLBACK TO s",
    ] {
        for end in ["COMMIT", "ROLLBACK"] {
            let before = session.next("outbox").to_string();
            writer.run("BEGIN").run(taking).prints(HORIZON, &before);
            let last = session.next("outbox").to_string();
            session.run("BEGIN").prints(HORIZON, &before);
            writer.run(end);
            session.prints(HORIZON, &last).run("COMMIT");
        }
    }
    let pid = writer.run("BEGIN").run(INSERT).pid();
    let last = session.next("outbox").to_string();
    session.run(&format!("SELECT pg_terminate_backend({pid})")).comes_to_print(HORIZON, &last);
}

#[test]
fn a_prepared_transaction_holds_it_through_a_restart() {
    let (cluster, mut session) = with_outbox(builder());
    for round in 0..5 {
        let before = session.text(HORIZON);
        session
            .run("BEGIN")
            .run(INSERT)
            .run(&format!("PREPARE TRANSACTION 'p{round}'"))
            .run(INSERT)
            .prints(HORIZON, &before);
        session.run(&format!("COMMIT PREPARED 'p{round}'")).prints(HORIZON, &(2 * round + 2).to_string());
    }
    session.run("BEGIN").run(INSERT).run("PREPARE TRANSACTION 'p'").run(INSERT);
    cluster.restart();
    let mut session = cluster.session();
    session.fails(HORIZON, "55P03").says("prepared before");
    session.run("COMMIT PREPARED 'p'").prints(HORIZON, "12");
}

#[test]
fn a_transaction_with_too_many_namespaces_is_not_forgotten() {
    let (cluster, mut session) = with_outbox(builder());
    let (mut writer, mut old) = (cluster.session(), cluster.session());
    session.run("SELECT id_gen.register('n' || n, 'SEGMENT') FROM generate_series(1, 100) n").run(INSERT);
    for is_prepared in [false, true] {
        let before = session.text(HORIZON);
        writer.run("BEGIN; SELECT id_next_int64('n' || n) FROM generate_series(1, 100) n").run(INSERT);
        writer.run(if is_prepared { "PREPARE TRANSACTION 'p'" } else { "" });
        let last = session.next("outbox").to_string();
        session.prints(HORIZON, &before);
        old.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
        writer.run(if is_prepared { "COMMIT PREPARED 'p'" } else { "COMMIT" });
        session.prints(HORIZON, &last);
        assert_eq!(
            old.try_text(HORIZON).unwrap_or_else(|failure| failure.state),
            if is_prepared { "40001" } else { &before }
        );
        old.run("ROLLBACK");
    }
}

#[test]
fn what_has_no_horizon_says_why() {
    let (cluster, mut session) = with_outbox(builder());
    session.run("SELECT id_gen.register(lower(kind), kind) FROM unnest('{CODE, SERIAL, GAPLESS, SNOWFLAKE, ULID}'::text[]) kind");
    for other in ["code", "serial", "gapless", "snowflake", "ulid"] {
        session.fails(&format!("SELECT id_horizon('{other}')"), "42809");
    }
    session.prints("SELECT id_horizon(NULL)", "").fails("SELECT id_horizon('none')", "42704");

    let mut writer = cluster.session();
    session
        .run("UPDATE id_gen.id_namespace SET cache = 100 WHERE namespace = 'outbox'")
        .fails(HORIZON, "55000")
        .says("cache");
    writer.run(INSERT).run("BEGIN").run(INSERT);
    session.run(INSERT).run("UPDATE id_gen.id_namespace SET cache = 1 WHERE namespace = 'outbox'").prints(HORIZON, "1");
    writer.run("COMMIT").prints(HORIZON, "200").prints("SELECT id_next_int64('outbox')", "201");

    session
        .run("CREATE ROLE poller; UPDATE id_gen.id_namespace SET usage_role = 'pg_monitor' WHERE namespace = 'outbox'");
    session.run("SET ROLE poller").fails(HORIZON, "42501");
}

#[test]
fn health_and_the_metrics_name_an_old_taker() {
    let (cluster, mut session) = with_outbox(builder().fake_clock());
    let mut writer = cluster.session();
    let pid = writer.run("BEGIN; SELECT id_next_int64('other')").run(INSERT).pid();
    let problem = "SELECT namespace, detail FROM id_gen.health WHERE check_name = 'horizon' AND status <> 'ok'";
    session.run(INSERT).prints(HORIZON, "0").prints(problem, "");
    cluster.set_clock("+70");
    assert!(session.text(problem).starts_with(&format!("outbox|The transaction of process {pid} has held")));
    let metrics = session.text("SELECT id_gen.metrics()");
    assert!(
        metrics.contains("id_gen_horizon_lag_ids{namespace=\"outbox\"} 2\n")
            && metrics.contains("id_gen_horizon_lag_seconds{namespace=\"outbox\"} 7")
    );
    writer.run("PREPARE TRANSACTION 'slow'");
    assert!(session.text(problem).contains("Prepared transaction \"slow\""));
    session.run("COMMIT PREPARED 'slow'").prints(problem, "");
}
