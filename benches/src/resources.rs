//! Memory, and the cost of monitoring.

use crate::Plan;
use crate::crowd::Crowd;
use crate::measure::medians;
use crate::report::Target::{AtLeast, AtMost};
use crate::report::{Report, amount, cost};
use id_gen_tests::{Builder, Cluster, Release};

/// What a process has allocated for itself and touched.
pub fn private_kib(pid: i32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse().ok()).unwrap()
}

pub fn memory(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    // Or the longer query would load LLVM's optimizer, whose memory is none of id_gen's.
    cluster.configure("jit", "off");
    let (mut session, mut crowd) = (cluster.session(), Crowd::of(cluster, plan.clients));
    let shared_bytes: i64 = session.one("SELECT allocated_size FROM pg_shmem_allocations WHERE name = 'id_gen'");
    let limit_mib = 8.0 * plan.scale as f64;
    report.compare(
        "shared memory",
        amount(shared_bytes as f64 / 1048576.0, "MiB"),
        "the limit",
        limit_mib,
        AtMost(1.0),
    );

    // A small capacity keeps the segments small, so that the keeper has thousands to reserve.
    let rows = 100_000_000 * plan.scale;
    session.run(&format!(
        "UPDATE id_gen.id_namespace SET max_capacity = {} WHERE namespace = 'bench.segment'",
        rows / 100 * 111
    ));
    let mut issue_and_weigh = |rows| {
        crowd.ns_per_row("id_next_string('bench.segment')", rows);
        [crowd.0[0].pid(), session.keeper_pid().unwrap()].map(private_kib)
    };
    let (before, after) = (issue_and_weigh(rows / 10), issue_and_weigh(rows));
    for (at, process) in ["backend", "keeper"].into_iter().enumerate() {
        report.compare(
            &format!("{process} memory after {rows} more IDs"),
            amount(after[at], "KiB"),
            "before them",
            before[at],
            AtMost(1.05),
        );
    }
}

pub fn metrics(plan: &Plan, _: &Cluster, report: &mut Report) {
    let count = 40_000 * plan.scale;
    let start = |builder: Builder| {
        builder.set("id_gen.max_namespaces", &(count + count / 10).to_string()).set("fsync", "off").start()
    };
    let (first_release, few, many) =
        (Release::all()[0].start(start), start(Cluster::builder()), start(Cluster::builder()));
    let mut rivals = [(&many, count), (&few, count / 10), (&first_release.cluster, count)].map(|(cluster, count)| {
        let mut session = cluster.session();
        session.run(&format!("SELECT id_gen.register('many.n' || n, 'SEGMENT') FROM generate_series(1, {count}) n"));
        cluster.all_at_once(40, |number, session| {
            session
                .run(&format!("SELECT id_next_int64('many.n' || n) FROM generate_series({number} + 1, {count}, 40) n"));
        });
        (Crowd::of(cluster, plan.clients), count)
    });
    let us_each = medians(plan.rounds.min(3), &mut rivals, |(crowd, count)| {
        let ns = crowd.ns_for(|session| {
            assert!(session.one::<i32>("SELECT octet_length(id_gen.metrics())") as u64 > 1000 * *count);
        });
        ns / 1000.0 / (*count * plan.clients) as f64
    });
    let work = format!("metrics(), for each of {count} namespaces");
    report.compare(&work, cost(us_each[0], "µs"), "0.1.0", us_each[2], AtLeast(8.0));
    report.compare(&work, amount(us_each[0], "µs"), &format!("of {}", count / 10), us_each[1], AtMost(1.25));
}
