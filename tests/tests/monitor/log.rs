//! The rows of `id_gen.id_issue_log`, other than those of audited namespaces.

use id_gen_tests::{Cluster, Session};

fn as_till(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    session.register_every_generator().run("SET application_name = 'till'; SET id_gen.request_id = 'req-7'");
    session
}

fn rows_of(issue_type: &str, columns: &str) -> String {
    format!("SELECT {columns} FROM id_gen.id_issue_log WHERE issue_type = '{issue_type}'")
}

#[test]
fn ordinary_issuing_logs_segments_and_nothing_per_id() {
    let cluster = Cluster::start();
    let mut session = as_till(&cluster);
    for namespace in ["segment", "snowflake", "business", "code", "serial", "ulid", "uuidv4", "ksuid"] {
        session.run(&format!("SELECT count(id_next_string('{namespace}')) FROM generate_series(1, 20000)"));
    }
    session.prints(
        "SELECT issue_type, count(*) < 30, string_agg(DISTINCT namespace, ' ') FROM id_gen.id_issue_log
         WHERE issue_type <> 'ADMIN' GROUP BY 1",
        "SEGMENT_ALLOCATED|t|code segment serial",
    );
    let first = rows_of("SEGMENT_ALLOCATED", "issued_value") + " AND namespace = 'segment' ORDER BY created_at LIMIT 1";
    session.prints(&first, "1..1000");
    session.confirm(
        &(rows_of("SEGMENT_ALLOCATED", "sum(last_id - first_id + 1) = max(last_id) AND max(last_id) >= 20000")
            + " AND namespace = 'segment'"),
    );
}

#[test]
fn a_failure_outlives_its_rollback_and_a_flood_is_folded() {
    let cluster = Cluster::start();
    let mut session = as_till(&cluster);
    session.run("SELECT id_gen.register('full', 'SEGMENT', max_capacity => 1), id_claim('ulid', 'key', 'a')");
    session.next("full");
    for (namespace, call, state) in [
        ("full", "id_next_int64('full')", "2200H"),
        ("unknown", "id_next_string('unknown')", "42704"),
        ("ksuid", "id_next_uuid('ksuid')", "42809"),
        ("ulid", "id_claim('ulid', 'key', 'b')", "23P01"),
    ] {
        let failure = session.run("BEGIN").fails(&format!("SELECT {call}"), state);
        let row = rows_of("FAILED", "request_id, caller, occurrences") + &format!(" AND namespace = '{namespace}'");
        session.run("ROLLBACK").comes_to_print(&row, "req-7|postgres (till)|1");
        let message = session.text(&row.replace("request_id, caller, occurrences", "error_message"));
        assert!(message.contains(&failure.message), "{message:?} for {failure:?}");
    }

    session.run(
        "DO $$ BEGIN
             FOR attempt IN 1..100000 LOOP
                 BEGIN
                     PERFORM set_config('id_gen.request_id', attempt::text, false), id_next_int64('full');
                 EXCEPTION WHEN sequence_generator_limit_exceeded THEN
                 END;
             END LOOP;
         END $$",
    );
    session.comes_to_print(&(rows_of("FAILED", "sum(occurrences)") + " AND namespace = 'full'"), "100001");
    let rows: i64 = session.one(&rows_of("FAILED", "count(*)"));
    assert!(rows < 200, "the flood made {rows} rows");
    session.prints("SELECT issued, failed FROM id_gen.stats WHERE namespace = 'full'", "1|100001");
}

#[test]
fn a_clock_step_and_a_lost_lease_are_logged() {
    let cluster = Cluster::builder().fake_clock().set("id_gen.lease_ttl", "3s").start();
    let mut session = as_till(&cluster);
    session.next("snowflake");
    cluster.set_clock("-1h");
    session.run("BEGIN").next_fails("snowflake", "58000");
    session.run("ROLLBACK").comes_to_print(
        &rows_of("ROLLBACK", "namespace, request_id, caller, error_message ~ 'behind'"),
        "snowflake|req-7|postgres (till)|t",
    );

    cluster.set_clock("+0");
    let id = session.next_with_retries("snowflake");
    let worker = session.text(&format!("SELECT worker_id FROM id_parts({id})"));
    session.run(&format!("UPDATE id_gen.id_worker SET status = 'DISABLED' WHERE worker_id = {worker}"));
    session.poll(&rows_of(
        "WORKER_LEASE_LOST",
        &format!(r"bool_or(concat(issued_value, ' ', error_message) ~ '\m{worker}\M')"),
    ));
}

#[test]
fn each_change_and_manual_operation_leaves_an_admin_row() {
    let cluster = Cluster::start();
    let mut session = as_till(&cluster);
    session.run("CREATE ROLE dba; CREATE TABLE things (id bigserial, name text)").next("snowflake");
    for (number, (statement, holds)) in [
        (
            "SELECT id_gen.register('sku', 'SEGMENT')",
            "namespace = 'sku' AND change #>> '{new,generator_type}' = 'SEGMENT'",
        ),
        ("INSERT INTO id_gen.id_namespace VALUES ('draft', 'ULID')", "namespace = 'draft' AND change ? 'new'"),
        (
            "SELECT id_gen.register('sku', 'SEGMENT', step => 50)",
            "change #> '{old,step}' = '1000' AND change #> '{new,step}' = '50'",
        ),
        (
            "UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'draft'",
            "change #>> '{old,status}' = 'ENABLED' AND change #>> '{new,status}' = 'DISABLED'",
        ),
        ("SELECT id_gen.forget('draft')", "namespace = 'draft' AND change #>> '{old,generator_type}' = 'ULID'"),
        ("SELECT id_gen.advance('sku', 4321)", "namespace = 'sku' AND change ? 'old' AND change ->> 'new' ~ '4321'"),
        (
            "SELECT id_gen.advance('gapless', 77, 'tenant')",
            "change ? 'old' AND change ->> 'new' ~ '77' AND change::text ~ 'tenant'",
        ),
        (
            "SELECT id_gen.adopt('things', 'id', 'sku')",
            "change ->> 'old' ~ 'nextval' AND change ->> 'new' ~ 'id_next_int64'",
        ),
        ("SELECT id_gen.derive('things', 'name', 'sku', 'id')", "change ->> 'action' = 'derive'"),
        ("SELECT id_gen.freeze_key('things', 'id')", "change ->> 'action' = 'freeze_key'"),
        (
            "INSERT INTO things VALUES (98765); SELECT id_gen.repair()",
            "namespace = 'sku' AND change ->> 'new' ~ '98765'",
        ),
        ("SELECT id_gen.switch_worker()", "change ->> 'action' ~ 'switch'"),
        (
            "UPDATE id_gen.id_worker SET status = 'DISABLED' WHERE status = 'ACTIVE'",
            "change #>> '{old,status}' = 'ACTIVE'",
        ),
        ("SELECT id_gen.purge('claims', '1 day')", "change ->> 'action' = 'purge'"),
        ("SELECT id_gen.reset_stats()", "change ->> 'action' ~ 'reset'"),
        ("SELECT id_gen.grant_admin('dba')", "change ->> 'action' = 'grant_admin' AND change ->> 'role' = 'dba'"),
        ("SELECT id_gen.revoke_admin('dba')", "change ->> 'action' = 'revoke_admin'"),
    ]
    .into_iter()
    .enumerate()
    {
        session.run(&format!("SET id_gen.request_id = 'step {number}'")).run(statement);
        let rows = rows_of("ADMIN", "namespace, caller, issued_value::jsonb AS change")
            + &format!(" AND request_id = 'step {number}'");
        let callers = session.text(&format!("SELECT DISTINCT caller FROM ({rows}) logged WHERE {holds}"));
        assert_eq!(callers, "postgres (till)", "{statement} logged {}", session.text(&rows));
    }

    session.run("BEGIN; SELECT id_gen.register('abandoned', 'ULID'); ROLLBACK");
    session.prints("SELECT count(*) FROM id_gen.id_issue_log WHERE namespace = 'abandoned'", "0");
    session.prints(
        "SELECT count(*) FROM id_gen.id_issue_log l, id_gen.id_key WHERE strpos(l::text, encode(id_gen.unwrap_key(key), 'hex')) > 0",
        "0",
    );
}
