//! A member at a distance, and how many claims a coordinator grants.

use crate::Plan;
use crate::measure::{medians, ns_each, per_row};
use crate::per_statement::pgbench;
use crate::report::Target::{self, AtLeast};
use crate::report::{Report, amount, cost};
use id_gen_tests::{Cluster, Proxy, coordinator_among, run};
use serde_json::json;
use std::cell::RefCell;
use std::process::Command;
use std::time::Duration;

const CLAIM_SECONDS: u64 = 3;
const CLAIMING_MEMBERS: u64 = 8;

pub fn member_and_claims(plan: &Plan, coordinator: &Cluster, report: &mut Report) {
    let proxy = Proxy::to(coordinator.port());
    proxy.set_round_trip(Duration::from_millis(20));
    let member = Cluster::builder().set("id_gen.coordinator", &coordinator_among(&[proxy.port()])).start();
    member.session().run("SELECT id_gen.sync_namespaces()");
    let standalone = crate::start_server(plan);

    let sessions = [&member, &standalone].map(|cluster| RefCell::new(cluster.session()));
    // On one core, since two cores of a shared machine seldom run at one speed.
    for session in &sessions {
        run(Command::new("taskset").args(["-pc", "0", &session.borrow_mut().pid().to_string()]));
    }
    for (kind, rows) in [("segment", 20_000_000 * plan.scale), ("snowflake", 3_000_000 * plan.scale)] {
        let sql = per_row(&format!("id_next_int64('bench.{kind}')"), rows);
        let costs = medians(plan.rounds, &sessions, |session| ns_each(&mut session.borrow_mut(), &sql, rows));
        let work = format!("{} on a member 20 ms away", kind.to_uppercase());
        report.compare(&work, cost(costs[0], "ns"), "a standalone server", costs[1], AtLeast(0.9));
    }
    claims(coordinator, report);
}

/// The worst case: every member claims from one namespace, so they queue for its row.
fn claims(coordinator: &Cluster, report: &Report) {
    let mut session = coordinator.session();
    session.run("CREATE TABLE mark AS SELECT 0::bigint AS max_id");
    let order = json!({ "high_water": 0, "size_min": 1000, "size_wanted": 1000, "cap": i64::MAX });
    let claim = json!({ "identity": { "namespace": "bench.segment", "traits": {} }, "period": 0, "order": order, "instance_id": "bench" });
    let call = json!({ "requests": [{ "Claim": claim }] }).to_string();
    // As hex, since pgbench would read the colons as variables.
    let call = session.text(&format!("SELECT encode(convert_to('{call}', 'UTF8'), 'hex')"));

    let granted = "SELECT version FROM id_gen.id_segment WHERE namespace = 'bench.segment'";
    let before: i64 = session.one(granted);
    pgbench(coordinator, &format!("SELECT id_gen._serve(decode('{call}', 'hex'))"), CLAIMING_MEMBERS, CLAIM_SECONDS);
    let per_second = (session.one::<i64>(granted) - before) as f64 / CLAIM_SECONDS as f64;
    let by_hand = pgbench(coordinator, "UPDATE mark SET max_id = max_id + 1000", CLAIMING_MEMBERS, CLAIM_SECONDS);
    let work = format!("claims on one namespace, {CLAIMING_MEMBERS} members");
    report.compare(&work, amount(per_second, "/s"), "UPDATE of one row", by_hand.per_second, Target::None);
}
