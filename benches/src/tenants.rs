//! More audited databases than keepers.

use crate::Plan;
use crate::measure::percentile;
use crate::report::Target::AtMost;
use crate::report::{Report, amount};
use id_gen_tests::{Cluster, together};
use std::time::{Duration, Instant};

const DATABASES: usize = 100;
const CALL_EVERY: Duration = Duration::from_millis(200);

pub fn audited_databases(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    cluster.append_settings(&[format!("max_connections = {}", 2 * DATABASES)]);
    cluster.restart();
    cluster
        .new_database("model", "")
        .run("CREATE EXTENSION id_gen; SELECT id_gen.register('n', 'SEGMENT', audit => true)");
    let mut sessions: Vec<_> =
        (0..DATABASES).map(|number| cluster.new_database(&format!("t{number}"), "TEMPLATE model")).collect();
    cluster.session().run("CHECKPOINT");
    sessions.iter_mut().for_each(|session| _ = session.next("n"));

    let length = Duration::from_secs(3 * plan.rounds as u64 * plan.scale);
    let calls = together(&mut sessions, |_, session| {
        let (started, mut calls) = (Instant::now(), Vec::new());
        while started.elapsed() < length {
            let called = Instant::now();
            let failure = session.try_next("n").err();
            calls.push((called.elapsed().as_secs_f64() * 1000.0, failure));
            std::thread::sleep(CALL_EVERY.saturating_sub(called.elapsed()));
        }
        calls
    });
    let (mut waits_ms, failures): (Vec<_>, Vec<_>) = calls.into_iter().flatten().unzip();
    let (median, worst) = (percentile(&mut waits_ms, 0.5), percentile(&mut waits_ms, 1.0));
    let work = format!(
        "{DATABASES} audited databases: the worst of {} calls, {} failed",
        waits_ms.len(),
        failures.iter().flatten().count()
    );
    report.compare(&work, amount(worst, "ms"), "the median", median, AtMost(4.0));
}
