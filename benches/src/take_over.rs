//! A take-over, against copying the same tables.

use crate::Plan;
use crate::measure::medians;
use crate::report::Target::AtMost;
use crate::report::{Report, amount};
use crate::resources::private_kib;
use id_gen_tests::{Cluster, Session};
use std::io::{Write, copy};
use std::time::Instant;

const TABLES: [&str; 3] = ["id_namespace", "id_segment", "id_claim_record"];
/// Forgets a hand-over, past its guard. The UPDATE tells the sessions.
const UNDO: &str = "BEGIN; SET LOCAL session_replication_role = replica; DELETE FROM id_gen.id_cutover;
                    UPDATE id_gen.id_namespace SET step = step WHERE namespace = 'many.n1'; COMMIT";

pub fn with_claims(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let (mut old, claims) = (cluster.session(), 1_000_000 * plan.scale);
    old.run("SELECT id_gen.register('many.n' || n, 'SEGMENT') FROM generate_series(1, 1000) n");
    let add_claims = |old: &mut Session, first: u64, last: u64| {
        old.run(&format!("SELECT count(id_claim('many.n' || (n % 1000 + 1), 'request-' || n)) FROM generate_series({first}, {last}) n"));
        old.run("VACUUM ANALYZE");
    };
    let new = Cluster::builder().set("id_gen.coordinator", &cluster.conninfo()).without_extension().start();
    let mut peak_kib = Vec::new();
    // The seconds that either way takes, into a new extension.
    let mut measure = |is_take_over: &mut bool| {
        let (mut old, mut session) = (cluster.session(), new.session());
        session.run("DROP EXTENSION IF EXISTS id_gen; CREATE EXTENSION id_gen").run("CHECKPOINT");
        old.run(UNDO).run("SELECT id_gen.hand_over()");
        if !*is_take_over {
            // Plain tables, so that the peer pays for no trigger.
            for table in TABLES {
                session.run(&format!(
                    "DROP TABLE IF EXISTS {table}; CREATE TABLE {table} (LIKE id_gen.{table} INCLUDING ALL)"
                ));
            }
        }
        let started = Instant::now();
        if *is_take_over {
            let pid = session.pid();
            let taking =
                std::thread::spawn(move || session.one::<bool>("SELECT id_gen.take_over()").then_some(session));
            let mut most_kib = 0f64;
            while !taking.is_finished() {
                most_kib = most_kib.max(private_kib(pid));
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            taking.join().unwrap().unwrap();
            peak_kib.push(most_kib);
        } else {
            for table in TABLES {
                let mut rows = old.client.copy_out(&format!("COPY id_gen.{table} TO STDOUT")).unwrap();
                let mut target = session.client.copy_in(&format!("COPY {table} FROM STDIN")).unwrap();
                copy(&mut rows, &mut target).and_then(|_| target.flush()).unwrap();
                target.finish().unwrap();
            }
        }
        started.elapsed().as_secs_f64()
    };
    add_claims(&mut old, 1, claims / 10);
    measure(&mut true);
    old.run(UNDO);
    add_claims(&mut old, claims / 10 + 1, claims);
    let seconds = medians(plan.rounds.min(3), &mut [true, false], &mut measure);

    let work = format!("`take_over()` with 1,000 namespaces and {claims} claims");
    report.compare(&work, amount(seconds[0], "s"), "COPY of those tables", seconds[1], AtMost(2.0));
    let most_kib = peak_kib[1..].iter().copied().fold(0.0, f64::max);
    report.compare(
        "its backend's memory",
        amount(most_kib, "KiB"),
        "with a tenth of the claims",
        peak_kib[0],
        AtMost(1.25),
    );
}
