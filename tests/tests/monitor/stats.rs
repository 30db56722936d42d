//! `id_gen.stats`, `id_gen.capacity` and `id_gen.metrics()`, and who may read them.

use id_gen_tests::{Cluster, GENERATORS, Session};
use std::time::{Duration, Instant};

fn metric(session: &mut Session, series: &str) -> f64 {
    let metrics = session.text("SELECT id_gen.metrics()");
    let value = metrics.lines().find_map(|line| line.strip_prefix(&format!("id_gen_{series} ")));
    value.unwrap_or_else(|| panic!("no {series} in {metrics}")).parse().unwrap()
}

#[test]
fn issued_is_exact_across_sessions_batches_and_rollbacks() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.register_every_generator();
    let mut still_open = cluster.session();
    still_open.run("BEGIN");
    for (name, results) in GENERATORS.into_iter().filter(|(_, results)| !results.is_empty()) {
        let calls = if name == "gapless" { 101 } else { 5003 };
        let batch = if results.contains(&"int64") { 777 } else { 0 };
        cluster.all_at_once(4, |number, session| {
            session.run(&format!("BEGIN; SELECT count(id_next_string('{name}')) FROM generate_series(1, {calls})"));
            if batch > 0 {
                session.next_batch(name, batch);
            }
            session.run(if number == 0 { "ROLLBACK" } else { "COMMIT" });
            session.run(&format!("SELECT id_claim('{name}', 'key')"));
        });
        still_open.run(&format!("SELECT id_next_string('{name}')"));
        let issued = 4 * (calls + batch) + 2;
        session.prints(
            &format!("SELECT issued, failed FROM id_gen.stats WHERE namespace = '{name}'"),
            &format!("{issued}|0"),
        );
        assert_eq!(metric(&mut session, &format!(r#"issued_total{{namespace="{name}"}}"#)), issued as f64);
    }

    // What advance skips was never issued.
    session.run("SELECT id_gen.advance('segment', 5000000)").next("segment");
    session.prints(
        "SELECT issued, waits > 0, segment_claims > 1, prefetch_failures, p99_us > 0, p999_us >= p99_us
         FROM id_gen.stats WHERE namespace = 'segment'",
        "23123|t|t|0|t|t",
    );
    let sampled = metric(&mut session, r#"call_duration_seconds_count{namespace="ulid"}"#);
    assert!(sampled > 0.0);
    assert_eq!(metric(&mut session, r#"call_duration_seconds_bucket{namespace="ulid",le="+Inf"}"#), sampled);

    let reset_at = session.text("SELECT now() - interval '1 ms'");
    session.confirm("SELECT id_gen.reset_stats()").next_many("segment", 3);
    session.prints(
        &format!("SELECT sum(issued), sum(failed), bool_and(stats_since >= '{reset_at}') FROM id_gen.stats"),
        "3|0|t",
    );
}

#[test]
fn waits_for_the_clock_and_for_the_next_tick_are_counted() {
    let cluster = Cluster::builder().fake_clock().set("id_gen.max_clock_wait", "4s").start();
    let mut session = cluster.session();
    session.run(r#"SELECT id_gen.register('narrow', 'SNOWFLAKE', options => '{"layout": "js53"}')"#);
    session.next_batch("narrow", 5000);
    session.prints("SELECT sequence_overflows > 0, clock_rollbacks, clock_wait_ms FROM id_gen.stats", "t|0|0");
    session.next("narrow");
    cluster.set_clock("-2.5");
    session.next("narrow");
    session.prints("SELECT clock_rollbacks, clock_wait_ms BETWEEN 100 AND 4000, failed FROM id_gen.stats", "1|t|0");
}

#[test]
fn capacity_foresees_the_end_under_a_steady_rate() {
    const PER_SECOND: f64 = 2000.0;
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('steady', 'SEGMENT', max_capacity => 1000000), id_gen.register('idle', 'SEGMENT')",
    );
    let (start, mut issued) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_secs(6) {
        // Catching up keeps the rate steady on a busy machine.
        let due = (start.elapsed().as_secs_f64() * PER_SECOND) as usize;
        issued += session.next_many("steady", due - issued).len();
        std::thread::sleep(Duration::from_millis(20));
    }
    let remaining = 1_000_000 - issued;
    session.prints(
        &format!(
            "SELECT remaining, abs(used_ratio - {issued} / 1e6) < 1e-5, abs(per_second / {PER_SECOND} - 1) < 0.2,
                    abs(extract(epoch FROM exhausted_at - now()) * {PER_SECOND} / {remaining} - 1) < 0.2
             FROM id_gen.capacity WHERE namespace = 'steady'"
        ),
        &format!("{remaining}|t|t|t"),
    );
    session.prints("SELECT used_ratio, exhausted_at FROM id_gen.capacity WHERE namespace = 'idle'", "0|");
}

#[test]
fn pg_monitor_reads_everything_and_changes_nothing() {
    let cluster = Cluster::start();
    let mut superuser = cluster.session();
    superuser.register_every_generator().run("CREATE ROLE watcher LOGIN IN ROLE pg_monitor; CREATE ROLE app LOGIN");
    superuser.run("CREATE TABLE private (id int DEFAULT id_next_int64('segment')); SELECT id_next_int64('snowflake')");
    let (mut watcher, mut app) = (cluster.session_as("watcher", "postgres"), cluster.session_as("app", "postgres"));

    watcher.run("BEGIN READ ONLY");
    for sql in [
        "SELECT namespace, issued FROM id_gen.stats ORDER BY 1",
        "SELECT namespace, remaining IS NULL FROM id_gen.capacity ORDER BY 1",
        "SELECT * FROM id_gen.health ORDER BY 1, 2",
        "SELECT line FROM string_to_table(id_gen.metrics(), E'\n') line WHERE line ~ '^id_gen_(issued|health|workers)'",
    ] {
        let expected = superuser.text(sql);
        assert!(expected.lines().count() > 10, "{sql}: {expected}");
        watcher.prints(sql, &expected);
        app.postgres_refuses(sql, "42501");
    }
    watcher.run("COMMIT").prints(
        r"SELECT count(*) FROM regexp_matches(id_gen.metrics(), '^id_gen_workers_(alive|registered)\{.*\} 1$', 'gn')",
        "2",
    );

    for call in [
        "register('mine', 'ULID')",
        "advance('segment', 9)",
        "reset_stats()",
        "purge('log', '0')",
        "repair()",
        "switch_worker()",
        "forget('ulid')",
        "detach()",
        "sync_namespaces()",
        "grant_admin('watcher')",
    ] {
        watcher.postgres_refuses(&format!("SELECT id_gen.{call}"), "42501");
    }
    watcher.prints(
        "SELECT count(*) > 10, count(*) FILTER (WHERE has_table_privilege(oid, 'DELETE, TRUNCATE, TRIGGER')
                                                   OR has_any_column_privilege(oid, 'INSERT, UPDATE, REFERENCES'))
         FROM pg_class WHERE relnamespace = 'id_gen'::regnamespace AND relkind IN ('r', 'v')",
        "t|0",
    );
    watcher.postgres_refuses("TABLE id_gen.id_key", "42501");
    superuser.prints("SELECT sum(issued) FROM id_gen.stats", "1");
}

#[test]
fn the_counts_of_sessions_add_up_whether_they_stay_or_go() {
    let cluster = Cluster::start();
    let mut watcher = cluster.session();
    // More than a session has counts of its own for.
    watcher.run("SELECT id_gen.register('n' || n, 'UUIDV7') FROM generate_series(1, 100) n");
    let issue = "SELECT count(id_next_uuid('n' || n)) FROM generate_series(1, 100) n, generate_series(1, 50)";
    let totals = "SELECT DISTINCT issued FROM id_gen.stats";
    let mut sessions = [(); 3].map(|()| cluster.session());
    id_gen_tests::together(&mut sessions, |_, session| _ = session.run(issue));
    watcher.prints(totals, "150");

    let [mut staying, leaving, mut killed] = sessions;
    drop(leaving);
    watcher.run(&format!("SELECT pg_terminate_backend({}, 5000)", killed.pid())).prints(totals, "150");
    watcher.run("UPDATE id_gen.id_namespace SET step = 5");
    staying.run(issue);
    cluster.session().run(issue);
    watcher.prints(totals, "250").run("SELECT id_gen.reset_stats()");
    staying.run(issue);
    watcher.prints(totals, "50");
}
