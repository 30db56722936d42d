//! One call a statement, through `pgbench -M prepared`.

use crate::Plan;
use crate::measure::{in_turns, median, percentile};
use crate::report::Target::{self, AtLeast};
use crate::report::{Report, amount, cost};
use id_gen_tests::{Cluster, run};
use std::fs;

pub struct Load {
    pub per_second: f64,
    latencies_us: Vec<f64>,
}

/// Runs a script for some seconds, over the server's Unix socket.
pub fn pgbench(cluster: &Cluster, script: &str, clients: u64, seconds: u64) -> Load {
    let (script_file, log_prefix) = (cluster.directory().join("script.sql"), cluster.directory().join("latencies"));
    fs::write(&script_file, script).unwrap();
    let mut command = cluster.tool("pgbench");
    command.env("PGHOST", cluster.directory()).args(["-n", "-M", "prepared", "--log", "--sampling-rate=0.2"]);
    command.args(["-c", &clients.to_string(), "-j", &clients.min(2).to_string(), "-T", &seconds.to_string()]);
    let output = run(command.arg("--log-prefix").arg(&log_prefix).arg("-f").arg(&script_file));
    let per_second =
        output.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next()?.parse().ok()).unwrap();

    let mut latencies_us = Vec::new();
    for log in fs::read_dir(cluster.directory()).unwrap().map(|entry| entry.unwrap().path()) {
        if log.to_string_lossy().starts_with(&*log_prefix.to_string_lossy()) {
            let lines = fs::read_to_string(&log).unwrap();
            latencies_us.extend(lines.lines().map(|line| line.split(' ').nth(2).unwrap().parse::<f64>().unwrap()));
            fs::remove_file(log).unwrap();
        }
    }
    Load { per_second, latencies_us }
}

fn rate(loads: &[Load]) -> f64 {
    median(loads.iter().map(|load| load.per_second))
}

fn tail_us(loads: &[Load], share: f64) -> f64 {
    percentile(&mut loads.iter().flat_map(|load| load.latencies_us.iter().copied()).collect::<Vec<_>>(), share)
}

pub fn calls(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let scripts = [
        "SELECT 1",
        "SELECT nextval('plain')",
        "SELECT id_next_int64('bench.segment')",
        "SELECT id_next_int64('bench.snowflake')",
    ];
    let loads = in_turns(plan.rounds, &scripts, |script| pgbench(cluster, script, plan.clients, plan.scale));
    let [nothing, nextval, segment, snowflake] = &loads[..] else { unreachable!() };
    for (kind, ours) in [("SEGMENT", segment), ("SNOWFLAKE", snowflake)] {
        let work = format!("{kind}, a call a statement");
        report.compare(&work, amount(rate(ours), "/s"), "SELECT 1", rate(nothing), AtLeast(0.9));
        if kind == "SEGMENT" {
            report.compare(&work, amount(rate(ours), "/s"), "nextval", rate(nextval), AtLeast(1.0));
        }
        for (name, share) in [("P99", 0.99), ("P99.9", 0.999)] {
            report.compare(
                &format!("… its {name}"),
                cost(tail_us(ours, share), "µs"),
                "SELECT 1",
                tail_us(nothing, share),
                Target::None,
            );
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
    for (commit, note, target) in [("on", "", Some(0.7)), ("off", ", no flush", None)] {
        cluster.configure("synchronous_commit", commit);
        let loads = in_turns(plan.rounds, &scripts, |script| pgbench(cluster, script, plan.clients, plan.scale));
        let (work, peer) = (format!("id_claim{note}"), "INSERT … ON CONFLICT");
        report.compare(
            &work,
            amount(rate(&loads[0]), "/s"),
            peer,
            rate(&loads[1]),
            target.map_or(Target::None, AtLeast),
        );
    }
}
