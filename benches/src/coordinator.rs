//! A member at a distance, and how many claims a coordinator grants.

use crate::Plan;
use crate::crowd::Crowd;
use crate::measure::{in_turns, medians};
use crate::pgbench;
use crate::report::Target::{self, AtLeast};
use crate::report::{Report, amount, cost};
use id_gen_tests::{Cluster, Proxy, coordinator_among, run};
use serde_json::json;
use std::process::Command;
use std::time::Duration;

const TURNS_A_ROUND: usize = 20;

pub fn distant_member(plan: &Plan, coordinator: &Cluster, report: &mut Report) {
    let proxy = Proxy::to(coordinator.port());
    proxy.set_round_trip(Duration::from_millis(20));
    let member = Cluster::builder().set("id_gen.coordinator", &coordinator_among(&[proxy.port()])).start();
    member.session().run("SELECT id_gen.sync_namespaces()");
    let standalone = crate::start_server(plan.scale);

    let mut crowds = [&member, &standalone].map(|cluster| Crowd::of(cluster, plan.clients));
    for crowd in &mut crowds {
        // A lone client's two backends take one core, since two cores of a shared machine seldom run at one speed.
        if let [session] = &mut crowd.0[..] {
            run(Command::new("taskset").args(["-pc", "0", &session.pid().to_string()]));
        }
    }
    for (kind, rows) in [("segment", 20_000_000 * plan.scale), ("snowflake", 3_000_000 * plan.scale)] {
        let call = format!("id_next_int64('bench.{kind}')");
        for crowd in &mut crowds {
            // Until its segments have grown.
            crowd.ns_per_row(&call, rows);
        }
        // The mean, so that every wait for the coordinator counts.
        let turns = in_turns(plan.rounds * TURNS_A_ROUND, &mut crowds, |crowd| {
            crowd.ns_per_row(&call, rows / TURNS_A_ROUND as u64)
        });
        let costs: Vec<f64> = turns.iter().map(|costs| costs.iter().sum::<f64>() / costs.len() as f64).collect();
        let work = format!("{} on a member 20 ms away", kind.to_uppercase());
        report.compare(&work, cost(costs[0], "ns"), "a standalone server", costs[1], AtLeast(0.9));
    }
}

/// The worst case: every member reserves from one namespace, so they queue for its row.
pub fn grants(plan: &Plan, coordinator: &Cluster, report: &mut Report) {
    let mut session = coordinator.session();
    session.run("CREATE TABLE mark AS SELECT 0::bigint AS max_id");
    let order = json!({ "high_water": 0, "size_min": 1000, "size_wanted": 1000, "cap": i64::MAX });
    let traits = json!({ "generator_type": "SEGMENT", "prefix": null, "expose_scope": "INTERNAL", "start_value": 1 });
    let identity = json!({ "namespace": "bench.segment", "traits": traits });
    let reservation = json!({ "identity": identity, "period": 0, "order": order, "instance_id": "bench" });
    let call = json!({ "requests": [{ "Claim": reservation }] }).to_string();
    // As hex, since pgbench would read the colons as variables.
    let call = session.text(&format!("SELECT encode(convert_to('{call}', 'UTF8'), 'hex')"));

    let mut scripts =
        [&format!("SELECT id_gen._serve(decode('{call}', 'hex'))"), "UPDATE mark SET max_id = max_id + 1000"];
    // From the marks, as a refusal is no error to pgbench.
    let granted =
        "SELECT (m.max_id + s.max_id) / 1000 FROM mark m, id_gen.id_segment s WHERE namespace = 'bench.segment'";
    let rates = medians(plan.rounds, &mut scripts, |script| {
        let before: i64 = session.one(granted);
        run(&mut pgbench::command(coordinator, script, plan.clients, plan.scale));
        (session.one::<i64>(granted) - before) as f64 / plan.scale as f64
    });
    assert!(rates[0] > 0.0, "every request was refused");
    report.compare("grants from one namespace", amount(rates[0], "/s"), "UPDATE of one row", rates[1], Target::None);
}
