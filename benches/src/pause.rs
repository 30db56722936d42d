//! The first call after the keeper has left.

use crate::Plan;
use crate::measure::medians;
use crate::report::{Report, Target, cost};
use id_gen_tests::{Cluster, eventually};
use std::time::Instant;

pub fn first_call(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    cluster.configure("id_gen.keeper_idle_timeout", "100ms");
    let mut session = cluster.session();
    let mut namespaces = [Some("bench.snowflake"), Some("bench.segment"), None];
    let ms = medians(plan.rounds * 3, &mut namespaces, |namespace| {
        eventually("the keeper has left", || session.keeper_pid().is_none());
        let started = Instant::now();
        match namespace {
            Some(namespace) => session.next(namespace),
            None => cluster.session().one("SELECT nextval('plain')"),
        };
        started.elapsed().as_secs_f64() * 1000.0
    });
    for (work, ours) in ["SNOWFLAKE", "SEGMENT"].into_iter().zip(&ms) {
        let work = format!("{work}, first call after a pause");
        report.compare(&work, cost(*ours, "ms"), "connecting, and `nextval`", ms[2], Target::None);
    }
}
