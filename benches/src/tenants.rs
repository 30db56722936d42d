//! More audited databases than keepers.

use crate::Plan;
use crate::measure::percentile;
use crate::report::Target::AtMost;
use crate::report::{Report, amount};
use id_gen_tests::{Builder, Cluster, Release, Session, together};
use std::time::{Duration, Instant};

const DATABASES: usize = 100;
const CALL_EVERY: Duration = Duration::from_millis(200);
/// Longer than `id_gen.wait_timeout`, so that a database that is never served shows as a failure.
const TURN: Duration = Duration::from_secs(6);

struct Tenants {
    sessions: Vec<Session>,
    waits_ms: Vec<f64>,
    failures: usize,
}

impl Tenants {
    fn on(cluster: &Cluster) -> Self {
        cluster
            .new_database("model", "")
            .run("CREATE EXTENSION id_gen; SELECT id_gen.register('n', 'SEGMENT', audit => true)");
        let mut sessions: Vec<_> =
            (0..DATABASES).map(|number| cluster.new_database(&format!("t{number}"), "TEMPLATE model")).collect();
        cluster.session().run("CHECKPOINT");
        sessions.iter_mut().for_each(|session| _ = session.next("n"));
        Self { sessions, waits_ms: Vec::new(), failures: 0 }
    }

    fn call_for(&mut self, length: Duration) {
        let calls = together(&mut self.sessions, |_, session| {
            let (started, mut calls) = (Instant::now(), Vec::new());
            while started.elapsed() < length {
                let called = Instant::now();
                let has_failed = session.try_next("n").is_err();
                calls.push((called.elapsed().as_secs_f64() * 1000.0, has_failed));
                std::thread::sleep(CALL_EVERY.saturating_sub(called.elapsed()));
            }
            calls
        });
        for (wait_ms, has_failed) in calls.into_iter().flatten() {
            self.waits_ms.push(wait_ms);
            self.failures += usize::from(has_failed);
        }
    }
}

pub fn audited_databases(plan: &Plan, _: &Cluster, report: &mut Report) {
    let start = |builder: Builder| builder.set("max_connections", &(2 * DATABASES).to_string()).start();
    let (current, first_release) = (start(Cluster::builder()), Release::all()[0].start(start));
    let mut rivals = [&current, &first_release.cluster].map(Tenants::on);
    for _ in 0..plan.rounds {
        rivals.iter_mut().for_each(|tenants| tenants.call_for(TURN * plan.scale as u32));
    }
    let medians = rivals.each_mut().map(|tenants| percentile(&mut tenants.waits_ms, 0.5));
    for ((mut tenants, median), version) in rivals.into_iter().zip(medians).zip(["", " on 0.1.0"]) {
        let (calls, failures) = (tenants.waits_ms.len(), tenants.failures);
        let work = format!("{DATABASES} audited databases{version}: the worst of {calls} calls, {failures} failed");
        report.compare(&work, amount(percentile(&mut tenants.waits_ms, 1.0), "ms"), "the median", median, AtMost(4.0));
    }
    report.compare("their median", amount(medians[0], "ms"), "0.1.0", medians[1], AtMost(1.5));
}
