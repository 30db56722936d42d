//! Bound columns, against the usual hand-written trigger.

use crate::measure::{medians, time_ms};
use crate::report::Target::{AtLeast, AtMost};
use crate::report::{Report, amount, cost};
use crate::{Plan, pgbench};
use id_gen_tests::{Cluster, Session};

const TABLES: [&str; 2] = ["bound", "by_hand"];

fn with_tables(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    session.run(
        r#"SELECT id_gen.register('inv', 'GAPLESS', options => '{"period": "never", "format": "INV-{n:8}"}');
           CREATE TABLE bound (number text NOT NULL UNIQUE, total int);
           SELECT id_gen.number_column('bound', 'number', 'inv');
           CREATE TABLE by_hand (number text NOT NULL UNIQUE, total int);
           CREATE TABLE counter (name text PRIMARY KEY, n bigint NOT NULL);
           INSERT INTO counter VALUES ('inv', 0);
           CREATE FUNCTION number() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               UPDATE counter SET n = n + 1 WHERE name = 'inv' RETURNING 'INV-' || lpad(n::text, 8, '0') INTO NEW.number;
               RETURN NEW;
           END $$;
           CREATE TRIGGER number BEFORE INSERT ON by_hand FOR EACH ROW EXECUTE FUNCTION number()"#,
    );
    session
}

pub fn one_a_transaction(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    with_tables(cluster);
    let scripts = TABLES.map(|table| format!("INSERT INTO {table} (total) VALUES (1) RETURNING number"));
    let loads = pgbench::in_turns(plan, cluster, &scripts);
    let ours = amount(loads[0].per_second, "/s");
    report.compare("one invoice a transaction", ours, "a trigger by hand", loads[1].per_second, AtLeast(1.0));
}

pub fn in_bulk(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let (mut session, rows) = (with_tables(cluster), 100_000 * plan.scale);
    let insert = |table: &str, rows| format!("INSERT INTO {table} (total) SELECT generate_series(1, {rows})");
    let ms = medians(plan.rounds, &mut [rows, 10 * rows], |rows| {
        time_ms(
            session.run("SET id_gen.disposable = on; TRUNCATE bound; SELECT id_gen.reset()"),
            &insert("bound", *rows),
        )
    });
    // Once, as its time grows with the square of the rows.
    let by_hand_ms = time_ms(&mut session, &insert("by_hand", rows));
    report.compare(
        &format!("{rows} invoices in one statement"),
        cost(ms[0], "ms"),
        "a trigger by hand",
        by_hand_ms,
        AtLeast(3.0),
    );
    report.compare("… ten times as many", amount(ms[1], "ms"), "the first", ms[0], AtMost(12.0));

    session.run("VACUUM ANALYZE bound");
    let mut queries = ["SELECT * FROM id_gen.series('bound', 'number')", "SELECT count(DISTINCT number) FROM bound"];
    let ms = medians(plan.rounds, &mut queries, |sql| time_ms(&mut session, sql));
    report.compare(
        &format!("`series` over {} rows", 10 * rows),
        amount(ms[0], "ms"),
        "count(DISTINCT)",
        ms[1],
        AtMost(10.0),
    );

    for per_scope in [1, 10] {
        session.run(&format!(
            "DROP TABLE IF EXISTS old;
             CREATE TABLE old AS SELECT 'INV-' || to_char(n, 'FM00000000') AS number, 't' || scope AS tenant
             FROM generate_series(1, {per_scope}) n, generate_series(1, {rows}) scope"
        ));
        let mut queries = [
            "SELECT id_gen.number_column('old', 'number', 'inv', 'tenant')",
            "SELECT count(*) FROM (SELECT max(number) FROM old GROUP BY tenant) scopes",
        ];
        let ms = medians(plan.rounds, &mut queries, |sql| {
            time_ms(session.run("SELECT id_gen.reset()").run("VACUUM ANALYZE old, id_gen.id_counter"), sql)
        });
        let work = format!("binding {rows} scopes, with {per_scope} of the rows each");
        report.compare(&work, amount(ms[0], "ms"), "GROUP BY scope", ms[1], AtMost(10.0));
    }
}
