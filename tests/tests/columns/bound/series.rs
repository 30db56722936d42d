//! The auditor's report.

use super::*;

const SERIES: &str = "SELECT * FROM id_gen.series('bill', 'number')";

#[test]
fn it_counts_every_table_of_the_series_and_names_what_is_missing() {
    let (_cluster, mut session) = bound();
    session.run(BILLS).prints(SERIES, "").run(
        "CREATE TABLE credit (n bigint, tenant text, day date);
         SELECT id_gen.number_column('credit', 'n', 'bill', 'tenant', 'day');
         INSERT INTO bill SELECT id, 'a', '2024-01-01' FROM generate_series(1, 9) id;
         INSERT INTO bill VALUES (10, 'a', '2025-01-01'), (11, 'b', '2024-01-01');
         INSERT INTO credit VALUES (NULL, 'a', '2024-01-01')",
    );
    session.prints(SERIES, "a|2024|1|10|10|{}\na|2025|1|1|1|{}\nb|2024|1|1|1|{}");
    session.run("SET id_gen.disposable = on; DELETE FROM bill WHERE id IN (3, 4, 7, 11); DELETE FROM credit");
    session.run("BEGIN; INSERT INTO bill VALUES (12, 'a', '2025-01-01'), (13, 'a', '2025-01-01'), (1, 'c', '2025-01-01') ON CONFLICT DO NOTHING");
    session.prints(SERIES, "a|2024|1|10|6|{[3,5),[7,8),[10,11)}\na|2025|1|3|3|{}\nb|2024||1|0|{[1,2)}").run("COMMIT");
    session.fails("SELECT id_gen.series('bill', 'tenant')", "22023").says("no bound column");
}

#[test]
fn it_reads_with_the_callers_rights() {
    let (cluster, mut session) = bound();
    let mut auditor = clerk(&cluster);
    session.run(BILLS).run(
        "INSERT INTO bill VALUES (1, 'a', '2024-01-01'); UPDATE id_gen.id_namespace SET usage_role = 'pg_monitor'",
    );
    auditor.postgres_refuses(SERIES, "42501");
    session.run("GRANT SELECT ON bill TO clerk");
    auditor.prints(SERIES, "a|2024|1|1|1|{}");
    session.run("ALTER TABLE bill ENABLE ROW LEVEL SECURITY");
    auditor.postgres_refuses(SERIES, "42501").says("row-level security");
}

#[test]
fn it_shows_no_gap_while_others_post() {
    let (cluster, _) = bound();
    let reports = cluster.all_at_once(3, |number, session| {
        let step = |id| match number {
            0 => session.text("SELECT last_number - stored, missing FROM id_gen.series('invoice', 'number')"),
            _ => session.text(&format!("INSERT INTO invoice VALUES ({id}{number}) RETURNING 0, '{{}}'")),
        };
        (1..400).map(step).filter(|report| !report.is_empty()).collect::<Vec<_>>()
    });
    assert!(reports[0].len() > 100 && reports[0].iter().all(|report| report == "0|{}"), "{:?}", reports[0]);
}
