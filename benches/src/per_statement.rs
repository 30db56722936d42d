//! One call a statement.

use crate::Plan;
use crate::measure::percentile;
use crate::pgbench;
use crate::report::Target::{self, AtLeast};
use crate::report::{Report, amount, cost};
use id_gen_tests::Cluster;

pub fn calls(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let scripts = [
        "SELECT 1",
        "SELECT nextval('plain')",
        "SELECT id_next_int64('bench.segment')",
        "SELECT id_next_int64('bench.snowflake')",
    ];
    let [nothing, nextval, segment, snowflake] = &mut pgbench::in_turns(plan, cluster, &scripts)[..] else {
        unreachable!()
    };
    for (kind, ours, least) in [("SEGMENT", segment, 0.95), ("SNOWFLAKE", snowflake, 0.9)] {
        let work = format!("{kind}, a call a statement");
        report.compare(&work, amount(ours.per_second, "/s"), "SELECT 1", nothing.per_second, AtLeast(least));
        if kind == "SEGMENT" {
            report.compare(&work, amount(ours.per_second, "/s"), "nextval", nextval.per_second, AtLeast(1.0));
        }
        for (name, share) in [("P99", 0.99), ("P99.9", 0.999)] {
            let [our_us, their_us] = [&mut *ours, nothing].map(|load| percentile(&mut load.latencies_us, share));
            report.compare(&format!("… its {name}"), cost(our_us, "µs"), "SELECT 1", their_us, Target::None);
        }
    }
}

pub fn claims(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    cluster.session().run(
        "CREATE TABLE by_hand (key text PRIMARY KEY, request_hash text, id bigint NOT NULL DEFAULT nextval('plain'),
                               created_at timestamptz NOT NULL DEFAULT now())",
    );
    let scripts = [
        "SELECT * FROM id_claim('bench.segment', id_idempotency_key(:request), 'hash')",
        "INSERT INTO by_hand (key, request_hash) VALUES (id_idempotency_key(:request), 'hash') ON CONFLICT DO NOTHING RETURNING id",
    ]
    .map(|statement| format!("\\set request random(1, 1000000000000000)\n{statement}"));
    // Without the flush, which both wait for alike, only the work is left to compare.
    for (commit, work, target) in [("on", "id_claim", AtLeast(1.0)), ("off", "id_claim, no flush", Target::None)] {
        cluster.configure("synchronous_commit", commit);
        let loads = pgbench::in_turns(plan, cluster, &scripts);
        report.compare(work, amount(loads[0].per_second, "/s"), "INSERT … ON CONFLICT", loads[1].per_second, target);
    }
}
