//! Members, and how many segments a coordinator grants.

use crate::Plan;
use crate::crowd::Crowd;
use crate::measure::{in_turns, medians};
use crate::pgbench;
use crate::report::Target::{self, AtLeast};
use crate::report::{Report, amount, cost};
use id_gen_tests::{Cluster, Proxy, coordinator_among, run};
use serde_json::{Value, json};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const TURNS_A_ROUND: usize = 20;

pub fn distant_member(plan: &Plan, coordinator: &Cluster, report: &mut Report) {
    let proxy = Proxy::to(coordinator.port());
    proxy.set_round_trip(Duration::from_millis(20));
    let member = Cluster::builder().set("id_gen.coordinator", &coordinator_among(&[proxy.port()])).start();
    member.session().run("SELECT id_gen.sync_namespaces()");
    against_standalone(plan, &member, &["segment", "snowflake"], "a member 20 ms away", 0.9, report);
}

pub fn follower(plan: &Plan, coordinator: &Cluster, report: &mut Report) {
    let builder = Cluster::builder().set("id_gen.coordinator", &coordinator.conninfo());
    let follower = builder.set("id_gen.follow_coordinator", "on").start();
    against_standalone(plan, &follower, &["segment"], "a following member", 0.95, report);
}

fn against_standalone(plan: &Plan, member: &Cluster, kinds: &[&str], place: &str, target: f64, report: &mut Report) {
    let standalone = crate::start_server(plan.scale);
    let mut crowds = [member, &standalone].map(|cluster| Crowd::of(cluster, plan.clients));
    for crowd in &mut crowds {
        // A lone client's two backends take one core, since two cores of a shared machine seldom run at one speed.
        if let [session] = &mut crowd.0[..] {
            run(Command::new("taskset").args(["-pc", "0", &session.pid().to_string()]));
        }
    }
    for kind in kinds {
        let rows = if *kind == "segment" { 20_000_000 } else { 3_000_000 } * plan.scale;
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
        let work = format!("{} on {place}", kind.to_uppercase());
        report.compare(&work, cost(costs[0], "ns"), "a standalone server", costs[1], AtLeast(target));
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
    let call = json!({ "version": 1, "rotations": "", "requests": [{ "Claim": reservation }] }).to_string();
    // As hex, since pgbench would read the colons as variables.
    let call = session.text(&format!("SELECT encode(convert_to('{call}', 'UTF8'), 'hex')"));

    let grant = format!("SELECT id_gen._serve(decode('{call}', 'hex'))");
    let update = "UPDATE mark SET max_id = max_id + 1000".to_owned();
    let mut loads = [(&grant, plan.clients), (&update, plan.clients), (&grant, 8 * plan.clients)];
    coordinator.append_settings(&[format!("max_connections = {}", 100 + 16 * plan.clients)]);
    coordinator.restart();
    let mut session = coordinator.session();
    // From the marks, as a refusal is no error to pgbench.
    let granted =
        "SELECT (m.max_id + s.max_id) / 1000 FROM mark m, id_gen.id_segment s WHERE namespace = 'bench.segment'";
    let rates = medians(plan.rounds, &mut loads, |(script, clients)| {
        let mut command = pgbench::command(coordinator, script, *clients, 3 * plan.scale + 1);
        let mut load = command.stdout(Stdio::null()).spawn().unwrap();
        // Members keep their connections, so the first second is left out.
        std::thread::sleep(Duration::from_secs(1));
        let (before, started): (i64, _) = (session.one(granted), Instant::now());
        std::thread::sleep(Duration::from_millis(2500 * plan.scale));
        let rate = (session.one::<i64>(granted) - before) as f64 / started.elapsed().as_secs_f64();
        assert!(load.wait().unwrap().success());
        rate
    });
    assert!(rates[0] > 0.0, "every request was refused");
    report.compare("grants from one namespace", amount(rates[0], "/s"), "UPDATE of one row", rates[1], Target::None);
    let (work, peer) =
        (format!("grants from one namespace, {} members", 8 * plan.clients), format!("with {}", plan.clients));
    report.compare(&work, amount(rates[2], "/s"), &peer, rates[0], AtLeast(0.9));
}

/// What each follower costs its coordinator once a second.
pub fn polls(plan: &Plan, coordinator: &Cluster, report: &mut Report) {
    let mut session = coordinator.session();
    session.run("SELECT id_gen.register('tenant_' || n, 'SEGMENT') FROM generate_series(1, 1000) n");
    let mut hex = |since| {
        let call =
            json!({ "version": 1, "rotations": "", "requests": [{ "Follow": { "since": since, "names": [] } }] });
        session.text(&format!("SELECT encode(convert_to('{call}', 'UTF8'), 'hex')"))
    };
    let serve = |call: String| format!("SELECT id_gen._serve(decode('{call}', 'hex'))");
    let answer: Value = serde_json::from_str(&coordinator.session().text(&serve(hex(Value::Null)))).unwrap();
    let position = answer["Ok"]["replies"][0]["Ok"]["Changes"]["position"].clone();
    assert!(position.is_object(), "the poll was refused");
    let loads = pgbench::in_turns(plan, coordinator, &[serve(hex(position)), "SELECT 1".into()]);
    let ours = amount(loads[0].per_second, "/s");
    report.compare("followers' polls, 1,000 namespaces", ours, "SELECT 1", loads[1].per_second, Target::None);
}
