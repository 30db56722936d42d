//! What a test suite and a restore wait for.

use crate::Plan;
use crate::measure::{medians, time_ms};
use crate::report::{Report, Target, cost};
use id_gen_tests::Cluster;

/// Every namespace has issued since the last reset.
pub fn reset(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let count = 50 * plan.scale;
    let mut session = cluster.new_database("suite", "");
    session.run(&format!(
        "CREATE EXTENSION id_gen; SET id_gen.disposable = on;
         SELECT id_gen.register('n' || i, ('{{SEGMENT, CODE, SERIAL, GAPLESS}}'::text[])[1 + i % 4]) FROM generate_series(1, {count}) i"
    ));
    let tables: Vec<String> = (0..count).map(|number| format!("t{number}")).collect();
    for table in &tables {
        session.run(&format!("CREATE TABLE {table} (id bigint)"));
    }
    let mut statements = ["SELECT id_gen.reset()".into(), format!("TRUNCATE {}", tables.join(", "))];
    let ms = medians(plan.rounds * 3, &mut statements, |sql| {
        time_ms(session.run("SELECT id_next_int64(namespace) FROM id_gen.id_namespace"), sql)
    });
    let (work, peer) = (format!("`reset()`, {count} namespaces"), format!("TRUNCATE of {count} empty tables"));
    report.compare(&work, cost(ms[0], "ms"), &peer, ms[1], Target::AtLeast(1.0));
}

/// What the merging trigger costs a full restore.
pub fn restore(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let (count, file) = (200_000 * plan.scale, cluster.directory().join("claims").display().to_string());
    let mut session = cluster.session();
    session.run(&format!(
        "CREATE TABLE plain_claims (LIKE id_gen.id_claim_record INCLUDING ALL);
         COPY (SELECT 'bench.segment', i, NULL, i, i, now(), sha256(i::text::bytea) FROM generate_series(1, {count}) i) TO '{file}'"
    ));
    let ms = medians(plan.rounds, &mut ["id_gen.id_claim_record", "plain_claims"], |table| {
        time_ms(session.run(&format!("TRUNCATE {table}")), &format!("COPY {table} FROM '{file}'"))
    });
    let work = format!("COPY of {count} claims into a new extension");
    report.compare(&work, cost(ms[0], "ms"), "the same into a plain table", ms[1], Target::None);
}
