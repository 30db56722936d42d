//! A pushed-down `INSERT … SELECT` on a Citus coordinator with two workers.

use crate::Plan;
use crate::measure::medians;
use crate::report::Target::AtLeast;
use crate::report::{Report, cost};
use id_gen_tests::Cluster;
use std::time::Instant;

pub fn insert_select(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    if !cluster.session().one::<bool>("SELECT count(*) > 0 FROM pg_available_extensions WHERE name = 'citus'") {
        return eprintln!("skipped citus: Citus is not installed");
    }
    let [coordinator, workers @ ..] = [(); 3].map(|()| Cluster::builder().start_with_citus());
    let (mut session, rows) = (coordinator.session(), 500_000 * plan.scale);
    session.run(&format!("SELECT citus_set_coordinator_host('127.0.0.1', {})", coordinator.port()));
    for worker in &workers {
        session.run(&format!("SELECT citus_add_node('127.0.0.1', {})", worker.port()));
    }
    session.run("CREATE EXTENSION id_gen; SELECT id_gen.register('n', 'SEGMENT'), id_gen.register('u', 'UUIDV7')");
    let mut tables = [
        ("segment", "bigint DEFAULT id_next_int64('n')"),
        ("uuidv7", "uuid DEFAULT id_next_uuid('u')"),
        ("random", "uuid DEFAULT gen_random_uuid()"),
    ];
    for (table, column) in tables.into_iter().chain([("source", "integer")]) {
        session.run(&format!(
            "CREATE TABLE {table} (tenant integer, id {column}); SELECT create_distributed_table('{table}', 'tenant')"
        ));
    }
    session.run(&format!("INSERT INTO source SELECT generate_series(1, {rows})"));
    let costs = medians(plan.rounds, &mut tables, |(table, _)| {
        session.run(&format!("TRUNCATE {table}"));
        let started = Instant::now();
        session.run(&format!("INSERT INTO {table} (tenant) SELECT tenant FROM source"));
        started.elapsed().as_nanos() as f64 / rows as f64
    });
    for (kind, ours) in ["SEGMENT", "UUIDV7"].into_iter().zip(&costs) {
        let work = format!("{kind} in a pushed-down `INSERT … SELECT` on Citus");
        report.compare(&work, cost(*ours, "ns"), "gen_random_uuid()", costs[2], AtLeast(1.0));
    }
}
