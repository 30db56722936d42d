//! Each check of `id_gen.health` fires, and clears again.

use id_gen_tests::{Cluster, Session, eventually};

/// Polls until a check's findings are `expected`: `ok`, or the status and then the namespace.
#[track_caller]
pub fn reports(session: &mut Session, check: &str, expected: &str) {
    let rows = format!("FROM id_gen.health WHERE check_name = '{check}'");
    session.confirm(&format!("SELECT count(*) > 0 {rows}"));
    session.comes_to_print(&format!("SELECT DISTINCT concat_ws(' ', status, namespace) {rows}"), expected);
    session.confirm(&format!("SELECT bool_and(status = 'ok' OR coalesce(detail <> '' AND hint <> '', false)) {rows}"));
}

#[test]
fn capacity_column_width_and_usage_role() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.register_every_generator().prints("SELECT DISTINCT status FROM id_gen.health", "ok");

    session.run("SELECT id_gen.register('small', 'SEGMENT', max_capacity => 100)");
    for (count, expected) in [(80, "ok"), (1, "warning small"), (19, "critical small")] {
        session.next_many("small", count);
        reports(&mut session, "capacity", expected);
    }
    reports(session.run("SELECT id_gen.register('small', 'SEGMENT', max_capacity => 30000)"), "capacity", "ok");

    for (namespace, result, narrow, wide, expected) in [
        ("segment", "int64", "integer", "bigint", "warning segment"),
        ("snowflake", "int64", "numeric(12)", "numeric(19)", "critical snowflake"),
        ("business", "string", "varchar(24)", "varchar(25)", "critical business"),
        ("small", "int64", "smallint", "integer", "ok"),
    ] {
        session.run(&format!("CREATE TABLE of_{namespace} (id {narrow} DEFAULT id_next_{result}('{namespace}'))"));
        reports(&mut session, "column_width", expected);
        reports(session.run(&format!("ALTER TABLE of_{namespace} ALTER id TYPE {wide}")), "column_width", "ok");
    }

    let mut migration = cluster.session();
    migration.run("BEGIN; LOCK TABLE of_segment");
    reports(session.run("SET lock_timeout = '5s'"), "column_width", "ok");
    migration.run("COMMIT");

    session.run("CREATE ROLE sales; SELECT id_gen.register('ulid', 'ULID', usage_role => 'sales')");
    reports(session.run("ALTER ROLE sales RENAME TO trade"), "usage_role", "critical ulid");
    reports(session.run("SELECT id_gen.register('ulid', 'ULID', usage_role => 'trade')"), "usage_role", "ok");
}

#[test]
fn layout_end() {
    let cluster = Cluster::builder().fake_clock().start();
    let mut session = cluster.session();
    // 38 bits of milliseconds from 2024 end in September 2032.
    session.run(
        r#"SELECT id_gen.register('short', 'SNOWFLAKE',
               options => '{"layout": "epoch=1704067200000 tick=1 time=38 worker=5 sequence=12"}')"#,
    );
    for (day, expected) in [("2031-01-01", "ok"), ("2032-01-01", "warning short"), ("2032-09-01", "critical short")] {
        cluster.move_clock_to(day);
        reports(&mut session, "layout_end", expected);
    }
    reports(session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED'"), "layout_end", "ok");
}

#[test]
fn prefetch() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('sku', 'SEGMENT')").next("sku");
    session
        .run("ALTER TABLE id_gen.id_segment ADD CONSTRAINT disk_is_full CHECK (max_id <= 1000)")
        .next_many("sku", 800);
    reports(&mut session, "prefetch", "warning sku");
    session.confirm("SELECT detail ~ 'disk_is_full' FROM id_gen.health WHERE check_name = 'prefetch'");
    session.confirm("SELECT prefetch_failures > 0 FROM id_gen.stats");
    assert_eq!(session.next("sku"), 802);
    reports(session.run("ALTER TABLE id_gen.id_segment DROP CONSTRAINT disk_is_full"), "prefetch", "ok");
}

#[test]
fn prefetch_is_critical_when_only_a_past_period_is_buffered() {
    let cluster = Cluster::builder().fake_clock().start();
    let mut session = cluster.session();
    cluster.move_clock_to("2031-04-29 12:00");
    session.run("SELECT id_gen.register('pay', 'SERIAL')").next("pay");
    session.run("ALTER TABLE id_gen.id_segment ADD CONSTRAINT disk_is_full CHECK (period < 20310430)");
    cluster.move_clock_to("2031-04-30 12:00");
    session.run("SET id_gen.wait_timeout = '300ms'").next_fails("pay", "55P03");
    reports(&mut session, "prefetch", "critical pay");
}

#[test]
fn lease_and_free_workers() {
    let cluster = Cluster::builder().set("id_gen.lease_ttl", "2s").start();
    let (mut session, mut blocker) = (cluster.session(), cluster.session());
    session.run("SELECT id_gen.register('order', 'SNOWFLAKE')").next("order");
    reports(&mut session, "lease", "ok");

    blocker.run("BEGIN; SELECT FROM id_gen.id_worker FOR UPDATE");
    session.poll("SELECT bool_or(status <> 'ok') FROM id_gen.health WHERE check_name = 'lease'");
    blocker.run("COMMIT");
    session.next_with_retries("order");
    reports(session.run("SELECT id_gen.reset_stats()"), "lease", "ok");

    session.run("UPDATE id_gen.id_worker SET status = 'DISABLED'");
    session
        .poll("SELECT count(*) > 0 FROM id_gen.id_issue_log WHERE issue_type = 'WORKER_LEASE_LOST'")
        .next_with_retries("order");
    reports(&mut session, "lease", "warning order");
    reports(session.run("SELECT id_gen.reset_stats()"), "lease", "ok");

    let disable_up_to = |last: u32| {
        format!(
            "INSERT INTO id_gen.id_worker (worker_id, status) SELECT generate_series(0, {last}), 'DISABLED'
             ON CONFLICT (layout, datacenter_code, worker_id) DO UPDATE SET status = 'DISABLED'"
        )
    };
    reports(&mut session, "free_workers", "ok");
    reports(session.run(&disable_up_to(25)), "free_workers", "warning");
    reports(session.run(&disable_up_to(31)), "free_workers", "critical");
    session.run("SET id_gen.wait_timeout = '300ms'");
    eventually("callers fail for want of a lease", || session.try_next("order").is_err());
    reports(&mut session, "lease", "critical order");
    reports(session.run("UPDATE id_gen.id_worker SET status = 'EXPIRED'"), "free_workers", "ok");
    session.next_with_retries("order");
    reports(session.run("SELECT id_gen.reset_stats()"), "lease", "ok");
}

#[test]
fn clock() {
    let cluster = Cluster::builder().fake_clock().start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('order', 'SNOWFLAKE')").next("order");
    reports(&mut session, "clock", "ok");
    cluster.set_clock("-1h");
    session.next_fails("order", "58000");
    reports(&mut session, "clock", "critical order");
    cluster.set_clock("+0");
    session.next_with_retries("order");
    reports(&mut session, "clock", "warning order");
    reports(session.run("SELECT id_gen.reset_stats()"), "clock", "ok");
}

#[test]
fn clock_behind_the_epoch_or_the_floor() {
    let cluster = Cluster::builder().fake_clock().start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('order', 'SNOWFLAKE')");
    cluster.move_clock_to("2023-06-01");
    session.next_fails("order", "58000");
    reports(session.run("SELECT id_gen.reset_stats()"), "clock", "critical order");

    cluster.move_clock_to("2031-04-29 12:00");
    session.run("SELECT id_gen.advance('order', id_min_int64(now()))");
    cluster.move_clock_to("2031-04-29 11:00");
    session.next_fails("order", "58000");
    reports(session.run("SELECT id_gen.reset_stats()"), "clock", "critical order");

    cluster.move_clock_to("2031-04-29 13:00");
    session.next_with_retries("order");
    reports(session.run("SELECT id_gen.reset_stats()"), "clock", "ok");
}

#[test]
fn keeper() {
    let cluster =
        Cluster::builder().set("max_worker_processes", "1").set("max_logical_replication_workers", "0").start();
    let (mut session, mut report) = (cluster.session(), cluster.session());
    session.run("SELECT id_gen.register('sku', 'SEGMENT')");
    // A parallel query holds the only worker slot.
    report.force_parallel_plans().run("SET application_name = 'report'");
    let report = std::thread::spawn(move || report.postgres_refuses("SELECT pg_sleep(120)", "57014"));
    session.poll("SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'parallel worker'");
    session.run("SET id_gen.wait_timeout = '300ms'").next_fails("sku", "55P03").says("max_worker_processes");
    reports(&mut session, "keeper", "critical");

    session.run(
        "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'report' AND leader_pid IS NULL",
    );
    report.join().unwrap();
    session.next_with_retries("sku");
    reports(&mut session, "keeper", "ok");
}

#[test]
fn namespace_slots() {
    let cluster = Cluster::builder().set("id_gen.max_namespaces", "16").start();
    let mut crowded = cluster.new_database("crowded", "");
    let mut session = cluster.session();
    reports(&mut session, "namespace_slots", "ok");
    crowded
        .run("CREATE EXTENSION id_gen")
        .run("SELECT id_gen.register('n' || n, 'SEGMENT') FROM generate_series(1, 17) n");
    crowded.fails("SELECT id_next_int64(namespace) FROM id_gen.id_namespace", "53400").says("id_gen.max_namespaces");
    reports(&mut session, "namespace_slots", "critical");

    reports(session.run("DROP DATABASE crowded (FORCE)"), "namespace_slots", "ok");
    assert_eq!(session.run("SELECT id_gen.register('sku', 'SEGMENT')").next("sku"), 1);
    session.prints("SELECT issued FROM id_gen.stats", "1");
    reports(&mut session, "namespace_slots", "ok");
}
