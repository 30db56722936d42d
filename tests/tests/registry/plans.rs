//! A call reads a few rows, whatever the planner believes of id_gen's tables.

use id_gen_tests::Cluster;

const CALLS: i64 = 400;
/// A scan of the table in each call would read `CALLS / 2` rows a call.
const ROWS_A_CALL_MAX: i64 = 30;
const ROWS_READ: &str = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::bigint
                         FROM pg_stat_xact_all_tables WHERE schemaname = 'id_gen'";

fn assert_calls_read_few_rows(settings: &str) {
    let cluster = Cluster::builder().set("autovacuum", "off").start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('sku', 'SEGMENT'), id_gen.register('invoice', 'GAPLESS')");
    session.run("VACUUM ANALYZE").run(settings);
    let mut scanning = Vec::new();
    for call in [
        "id_claim('sku', 'key' || n)",
        "id_consume_once('mail', 'event' || n)",
        "id_next_int64('invoice', 'tenant' || n)",
        "id_gen.advance('invoice', id_next_int64('invoice', 'branch' || n) + 1, 'branch' || n)",
        "id_claim('invoice', 'key' || n)",
        "id_gen.register('new' || n, 'SEGMENT')",
        "id_gen.register('new' || n, 'SEGMENT', step => 5)",
        "id_next_string('coupon' || n) FROM (SELECT id_gen.register('coupon' || n, 'CODE') OFFSET 0) AS registered",
    ] {
        let before: i64 = session.run("BEGIN").one(ROWS_READ);
        session.run(&format!("DO $$ BEGIN FOR n IN 1..{CALLS} LOOP PERFORM {call}; END LOOP; END $$"));
        let rows_a_call = (session.one::<i64>(ROWS_READ) - before) / CALLS;
        session.run("COMMIT");
        if rows_a_call > ROWS_A_CALL_MAX {
            scanning.push((call, rows_a_call));
        }
    }
    assert!(scanning.is_empty(), "rows read by each call: {scanning:#?}");
    session.prints("SELECT count(*) FROM id_gen.id_claim_record", &(2 * CALLS).to_string());
}

#[test]
fn statistics_of_empty_tables_lead_to_no_scans() {
    assert_calls_read_few_rows("RESET ALL");
}

#[test]
fn the_sessions_planner_settings_lead_to_no_scans() {
    assert_calls_read_few_rows(
        "SET enable_indexscan = off; SET enable_bitmapscan = off; SET plan_cache_mode = force_generic_plan",
    );
}
