//! A horizon is true for its own statement.

use super::*;

#[test]
fn a_commit_after_the_snapshot_is_not_passed() {
    let (cluster, mut session) = with_outbox(builder());
    let mut writer = cluster.session();
    session.run(INSERT);
    for level in ["REPEATABLE READ", "SERIALIZABLE"] {
        let before = session.text(HORIZON);
        writer.run("BEGIN").run(INSERT);
        session.run(INSERT).run(&format!("BEGIN ISOLATION LEVEL {level}; SELECT 1"));
        writer.run("COMMIT").run(INSERT).run(HORIZON);
        session.prints(HORIZON, &before).run("COMMIT");
    }
    // Under READ COMMITTED, a lock parts the snapshot from the call.
    let before = session.text(HORIZON);
    writer.run("BEGIN; SELECT pg_advisory_xact_lock(1)").run(INSERT);
    std::thread::scope(|scope| {
        scope.spawn(|| session.prints("SELECT id_horizon('outbox' || pg_advisory_xact_lock(1)::text)", &before));
        cluster.session().wait_for_blocked(1);
        writer.run("COMMIT");
    });

    session.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    writer.run(
        "BEGIN; SELECT id_gen.register('new', 'SEGMENT'); INSERT INTO outbox VALUES (-id_next_int64('new')); COMMIT",
    );
    writer.prints("SELECT id_horizon('new')", "1");
    session.prints("SELECT id_horizon('new')", "0");
}

#[test]
fn a_very_old_snapshot_raises() {
    let (cluster, mut session) = with_outbox(builder());
    session.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    let mut writer = cluster.session();
    writer
        .run(&format!("DO $$ BEGIN FOR n IN 1..5000 LOOP {INSERT}; COMMIT; END LOOP; END $$"))
        .prints(HORIZON, "5000");
    session.fails(HORIZON, "40001");
}

#[test]
fn one_statement_gets_one_value() {
    let (cluster, mut session) = with_outbox(builder());
    let mut writer = cluster.session();
    session.run(
        "CREATE TABLE parts (n int) PARTITION BY LIST (n);
         CREATE TABLE one PARTITION OF parts FOR VALUES IN (1); CREATE TABLE two PARTITION OF parts DEFAULT;
         INSERT INTO parts VALUES (1), (1), (2), (3);
         CREATE FUNCTION wrapped() RETURNS bigint LANGUAGE sql STABLE SET work_mem = '1MB' RETURN id_horizon('outbox')",
    );
    for call in ["id_horizon('outbox')", "wrapped()"] {
        let before = session.text(HORIZON);
        writer.run("BEGIN; SELECT pg_advisory_xact_lock(2)").run(INSERT);
        // With DISTINCT, PostgreSQL 16 and later would stop at the first row.
        let sql = format!("SELECT {call} FROM parts WHERE {call} >= 0 AND pg_advisory_xact_lock(n) IS NOT NULL");
        std::thread::scope(|scope| {
            scope.spawn(|| session.prints(&sql, &[before.as_str(); 4].join("\n")));
            cluster.session().wait_for_blocked(1);
            writer.run("ROLLBACK");
        });
    }
    writer.run("BEGIN").run(INSERT);
    session.run("BEGIN; DECLARE c CURSOR FOR SELECT id_horizon('outbox') FROM parts").prints("FETCH c", "2");
    writer.run("ROLLBACK");
    session.prints(HORIZON, "3").prints("FETCH ALL c", "2\n2\n2");
}

#[test]
fn it_bounds_an_index_scan_and_a_prepared_plan_follows_it() {
    let (_cluster, mut session) = with_outbox(builder());
    session.run("INSERT INTO outbox SELECT id_next_int64('outbox') FROM generate_series(1, 10000); ANALYZE outbox");
    session.run("SET plan_cache_mode = force_generic_plan");
    session
        .run("PREPARE poll AS SELECT * FROM outbox WHERE id > $1 AND id <= id_horizon('outbox') ORDER BY id LIMIT 100");
    let plan = session.text("EXPLAIN EXECUTE poll(9999)");
    assert!(plan.contains("Index Cond: ((id > $1) AND (id <= id_horizon("), "{plan}");
    session.prints("EXECUTE poll(9999)", "10000").run(INSERT).prints("EXECUTE poll(10000)", "10001");
    session.force_parallel_plans().prints("SELECT count(*) FROM outbox WHERE id <= id_horizon('outbox')", "10001");
}
