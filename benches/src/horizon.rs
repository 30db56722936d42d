//! `id_horizon`, and what a poller costs an outbox's writers.

use crate::report::Target::{self, AtLeast, AtMost};
use crate::report::{Report, amount};
use crate::{Plan, pgbench};
use id_gen_tests::Cluster;
use std::time::{Duration, Instant};

const POLL_EVERY: Duration = Duration::from_millis(10);
const TURN: Duration = Duration::from_millis(100);

pub fn call(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    cluster.append_settings(&["max_connections = 220"]);
    cluster.restart();
    let mut idle: Vec<_> = (0..200).map(|_| cluster.session()).collect();
    idle.iter_mut().for_each(|session| _ = session.next("bench.segment"));
    let loads =
        pgbench::in_turns(plan, cluster, &["SELECT id_horizon('bench.segment')", "SELECT pg_current_snapshot()"]);
    let [ours_us, theirs_us] = [0, 1].map(|rival| 1e6 / loads[rival].per_second);
    report.compare(
        "`id_horizon`, 200 connections",
        amount(ours_us, "µs"),
        "pg_current_snapshot()",
        theirs_us,
        AtMost(2.0),
    );
}

pub fn outbox(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let mut session = cluster.session();
    session.run(
        "CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT id_next_int64('bench.segment'), event text);
         CREATE TABLE by_xid (id bigint PRIMARY KEY DEFAULT nextval('plain'), event text, xid xid8 DEFAULT pg_current_xact_id());
         CREATE INDEX ON by_xid (xid, id);
         PREPARE by_horizon AS SELECT max(id) FROM (
             SELECT * FROM outbox WHERE id > $1 AND id <= id_horizon('bench.segment') ORDER BY id LIMIT 1000) batch;
         PREPARE by_lock AS SELECT max(id) FROM (SELECT * FROM outbox WHERE id > $1 ORDER BY id LIMIT 1000) batch;
         PREPARE by_xid AS SELECT max(xid::text::bigint) FROM (
             SELECT * FROM by_xid WHERE xid > $1::bigint::text::xid8 AND xid < pg_snapshot_xmin(pg_current_snapshot())
             ORDER BY xid, id LIMIT 1000) batch;
         SET enable_seqscan = off; SET enable_bitmapscan = off",
    );
    for (recipe, table, poll, target) in [
        ("`id_horizon`", "outbox", "EXECUTE by_horizon", AtLeast(0.95)),
        ("LOCK TABLE", "outbox", "LOCK outbox IN SHARE MODE; EXECUTE by_lock", Target::None),
        ("`xid8`", "by_xid", "EXECUTE by_xid", Target::None),
    ] {
        let script = format!("INSERT INTO {table} (event) VALUES ('ordered')");
        let mut writers = pgbench::command(cluster, &script, plan.clients, 86_400)
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        // Each commit takes one transaction ID, and the poller takes none.
        let commits = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint";
        let mut rates = [0.0; 2];
        let turns = plan.rounds * 10 * plan.scale as usize;
        for is_polled in (0..2 * turns).map(|turn| turn % 2 == 1) {
            let newest = if table == "outbox" { "SELECT coalesce(max(id), 0) FROM outbox" } else { commits };
            let (mut last, before, started): (i64, i64, _) =
                (session.one(newest), session.one(commits), Instant::now());
            while started.elapsed() < TURN {
                if is_polled {
                    last = session.text(&format!("{poll}({last})")).parse().unwrap_or(last);
                }
                std::thread::sleep(POLL_EVERY);
            }
            rates[usize::from(is_polled)] +=
                (session.one::<i64>(commits) - before) as f64 / started.elapsed().as_secs_f64() / turns as f64;
        }
        writers.kill().and_then(|()| writers.wait()).unwrap();
        report.compare(
            &format!("an outbox, polled by {recipe}"),
            amount(rates[1], "/s"),
            "no poller",
            rates[0],
            target,
        );
    }
}
