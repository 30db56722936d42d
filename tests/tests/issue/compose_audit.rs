//! `id_compose` is audited and counted when a query runs, not when it is planned or explained.

use id_gen_tests::{Cluster, Session};

const KEY: &str = "id_compose('pair', 'a', 'b')";

fn with_pairs(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    session.run(&format!(
        "SELECT id_gen.register('pair', 'COMPOSITE', audit => true);
         CREATE TABLE plain (key text DEFAULT {KEY});
         INSERT INTO plain VALUES ('a:b');
         CREATE VIEW composed AS SELECT {KEY};
         CREATE TABLE parted (key text) PARTITION BY LIST (key);
         CREATE TABLE parted_ab PARTITION OF parted FOR VALUES IN ('a:b');
         CREATE TABLE parted_cd PARTITION OF parted FOR VALUES IN ('c:d');
         INSERT INTO parted VALUES ('a:b');
         PREPARE pruned AS SELECT * FROM parted WHERE key = {KEY}"
    ));
    session
}

/// How many audit rows a statement writes. It must count as many keys as issued.
#[track_caller]
fn rows_written_by(session: &mut Session, sql: &str) -> i64 {
    let counts = "SELECT ARRAY[(SELECT count(*) FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'),
                               (SELECT coalesce(sum(issued), 0)::bigint FROM id_gen.stats)]";
    let before: Vec<i64> = session.one(counts);
    let after: Vec<i64> = session.run(sql).one(counts);
    assert_eq!(after[0] - before[0], after[1] - before[1], "{sql}");
    after[0] - before[0]
}

#[test]
fn a_plain_explain_writes_and_counts_nothing() {
    let cluster = Cluster::start();
    let mut session = with_pairs(&cluster);
    for sql in [
        format!("EXPLAIN SELECT * FROM plain WHERE key = {KEY}"),
        format!("EXPLAIN SELECT * FROM parted WHERE key = {KEY}"),
        format!("EXPLAIN (ANALYZE false) DELETE FROM parted WHERE key = {KEY}"),
        format!("DO $$ BEGIN EXECUTE $e$ EXPLAIN SELECT * FROM parted WHERE key = {KEY} $e$; END $$"),
        "EXPLAIN EXECUTE pruned".into(),
        "EXPLAIN INSERT INTO plain DEFAULT VALUES".into(),
    ] {
        assert_eq!(rows_written_by(&mut session, &sql), 0, "{sql}");
    }
    let plan = session.text("EXPLAIN EXECUTE pruned");
    assert!(plan.contains("parted_ab") && !plan.contains("parted_cd"), "{plan}");

    session.postgres_refuses(&format!("EXPLAIN SELECT * FROM parted WHERE key = {KEY} || 1 / 0"), "22012");
    assert_eq!(rows_written_by(&mut session, &format!("SELECT {KEY}")), 1, "after an EXPLAIN that failed");
}

#[test]
fn a_query_that_runs_writes_a_row_for_each_key_and_none_for_its_plan() {
    let cluster = Cluster::start();
    let mut session = with_pairs(&cluster);
    for sql in [
        format!("SELECT {KEY}"),
        format!("SELECT * FROM plain WHERE key = {KEY}"),
        format!("EXPLAIN ANALYZE SELECT * FROM plain WHERE key = {KEY}"),
        format!("DO $$ DECLARE key text := {KEY}; BEGIN END $$"),
        "SELECT * FROM composed".into(),
        "INSERT INTO plain DEFAULT VALUES".into(),
    ] {
        assert_eq!(rows_written_by(&mut session, &sql), 1, "{sql}");
    }
    for sql in ["EXECUTE pruned", "EXPLAIN ANALYZE EXECUTE pruned"] {
        assert!(rows_written_by(&mut session, sql) >= 1, "{sql}");
    }
}
