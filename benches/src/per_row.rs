//! Many IDs in one statement.

use crate::Plan;
use crate::crowd::{Crowd, per_row};
use crate::measure::medians;
use crate::report::Target::{self, AtLeast};
use crate::report::{Report, cost};
use id_gen_tests::{Builder, Cluster, Release};

const NEXTVAL: &str = "nextval('plain')";
const CACHED: &str = "nextval('cached')";
const RANDOM_UUID: &str = "gen_random_uuid()";
const UUIDV7: &str = "uuidv7()";
const FORMATTED: &str = "'PAY-' || to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYYMMDD') || '-' || lpad(nextval('plain')::text, 10, '0')";
const NOTHING: &str = "1";
/// The default layout has 4,096 IDs a millisecond.
const CEILING: (&str, f64) = ("the layout's ceiling", 1e6 / 4096.0);

const PEERS: [(&str, &str); 6] = [
    (NOTHING, "no function"),
    (NEXTVAL, "nextval"),
    (CACHED, "nextval, CACHE 1000"),
    (RANDOM_UUID, RANDOM_UUID),
    (UUIDV7, UUIDV7),
    (FORMATTED, "nextval, to_char and lpad"),
];

/// A label, the call, and its targets against peers.
type Case = (&'static str, &'static str, &'static [(&'static str, f64)]);

const CASES: [Case; 10] = [
    ("SEGMENT", "id_next_int64('bench.segment')", &[(NEXTVAL, 4.0), (CACHED, 2.0)]),
    ("SEGMENT, cache 1000", "id_next_int64('bench.cached')", &[(CACHED, 2.0)]),
    ("SERIAL with a format", "id_next_string('bench.formatted')", &[(FORMATTED, 3.0)]),
    ("SERIAL", "id_next_int64('bench.serial')", &[(NEXTVAL, 2.0)]),
    ("UUIDV7", "id_next_uuid('bench.uuidv7')", &[(RANDOM_UUID, 6.0), (UUIDV7, 6.0)]),
    ("ULID text", "id_next_string('bench.ulid')", &[(RANDOM_UUID, 5.0)]),
    ("CODE text", "id_next_string('bench.code')", &[(RANDOM_UUID, 3.0)]),
    ("CODE text, rotated once", "id_next_string('bench.rotated')", &[(RANDOM_UUID, 2.0)]),
    ("hidden BUSINESS text", "id_next_string('bench.business')", &[(RANDOM_UUID, 4.0)]),
    ("SNOWFLAKE", "id_next_int64('bench.snowflake')", &[]),
];

pub fn generators(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let (mut crowd, rows) = (Crowd::of(cluster, plan.clients), 1_000_000 * plan.scale);
    let has_uuidv7: bool = cluster.session().one("SELECT to_regprocedure('uuidv7()') IS NOT NULL");
    let peers: Vec<_> = PEERS.into_iter().filter(|(call, _)| has_uuidv7 || *call != UUIDV7).collect();
    let mut calls: Vec<&str> = peers.iter().map(|(call, _)| *call).chain(CASES.map(|(_, call, _)| call)).collect();
    let costs = medians(plan.rounds, &mut calls, |call| {
        // These cost so much more that a tenth of the rows takes as long.
        let rows = if [RANDOM_UUID, UUIDV7, FORMATTED].contains(call) { rows / 10 } else { rows };
        crowd.ns_per_row(call, rows)
    });
    let ns = |call: &str| costs[calls.iter().position(|measured| *measured == call).unwrap()];

    for (label, call, targets) in CASES {
        let compare = |peer: &str, theirs, target| {
            report.compare(&format!("{label}, an ID per row"), cost(ns(call), "ns"), peer, theirs, target)
        };
        for (peer_call, peer) in &peers {
            if let Some((_, least)) = targets.iter().find(|(rival, _)| rival == peer_call) {
                compare(peer, ns(peer_call), AtLeast(*least));
            }
        }
        match label {
            "SEGMENT" => compare("no function", ns(NOTHING), Target::None),
            "SNOWFLAKE" => compare(CEILING.0, CEILING.1, AtLeast(0.9)),
            _ => {}
        }
    }
    if plan.clients == 1 {
        let ours = CASES.map(|(label, call, _)| (label.to_owned(), ns(call), true));
        report.bars = peers.iter().map(|(call, label)| (label.to_string(), ns(call), false)).chain(ours).collect();
    }
}

pub fn batches(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let (mut crowd, size) = (Crowd::of(cluster, plan.clients), (1_000_000 * plan.scale).min(10_000_000));
    let mut rivals: [fn(u64) -> String; 3] = [
        |size| per_row(NEXTVAL, size),
        |size| format!("SELECT cardinality(id_next_batch_int64('bench.segment', {size}))"),
        // It selects nothing, and so fails the count, if the last ID is dated ahead of the clock.
        |size| {
            format!(
            "SELECT cardinality(ids) FROM (SELECT id_next_batch_int64('bench.snowflake', {size}) ids OFFSET 0) batch
             WHERE id_time(ids[{size}]) <= clock_timestamp()"
        )
        },
    ];
    let costs = medians(plan.rounds, &mut rivals, |query| crowd.ns_each(size, *query));
    report.compare(&format!("SEGMENT, a batch of {size}"), cost(costs[1], "ns"), "nextval", costs[0], AtLeast(50.0));
    report.compare(&format!("SNOWFLAKE, a batch of {size}"), cost(costs[2], "ns"), CEILING.0, CEILING.1, AtLeast(0.9));

    let mut rivals: [fn(u64) -> String; 2] = [
        |size| format!("SELECT cardinality(id_next_batch_string('bench.code', {size}))"),
        |size| per_row("id_next_string('bench.code')", size),
    ];
    let costs = medians(plan.rounds, &mut rivals, |query| crowd.ns_each(size / 10, *query));
    let work = format!("CODE text, a batch of {}", size / 10);
    report.compare(&work, cost(costs[0], "ns"), "id_next_string per row", costs[1], AtLeast(1.5));
}

pub fn inserts(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let (mut session, mut crowd) = (cluster.session(), Crowd::of(cluster, plan.clients));
    session.run(
        "CREATE TABLE ours (id bigint PRIMARY KEY DEFAULT id_next_int64('bench.segment'), n integer);
         CREATE TABLE theirs (id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY, n integer)",
    );
    let costs = medians(plan.rounds, &mut ["ours", "theirs"], |table| {
        session.run("TRUNCATE ours, theirs").run("CHECKPOINT");
        let insert = |rows| format!("INSERT INTO {table} (n) SELECT generate_series(1, {rows}); SELECT {rows}");
        crowd.ns_each(500_000 * plan.scale, insert)
    });
    report.compare("bulk INSERT with the DEFAULT", cost(costs[0], "ns"), "an identity column", costs[1], AtLeast(1.0));
}

pub fn namespaces(plan: &Plan, _: &Cluster, report: &mut Report) {
    for (count, target) in [(1000, 1.0), (10_000, 1.2)] {
        many_namespaces(plan, count * plan.scale, target, report);
    }
}

fn many_namespaces(plan: &Plan, count: u64, target: f64, report: &mut Report) {
    let cluster = crate::start_server(count.div_ceil(3000));
    let (mut session, mut crowd, rows) = (cluster.session(), Crowd::of(&cluster, plan.clients), 1_000_000 * plan.scale);
    session.run(&format!(
        "SELECT id_gen.register('tenant_' || n || '.order', 'SEGMENT') FROM generate_series(0, {count} - 1) n"
    ));
    for (order, number) in [("in rotation", "n"), ("at random", "abs(hashint4(n)::bigint)")] {
        session.run(&format!(
            "CREATE TABLE names AS SELECT 'tenant_' || {number} % {count} || '.order' AS name FROM generate_series(1, {}) n",
            rows / plan.clients
        ));
        session.run("VACUUM names");
        let costs = medians(plan.rounds, &mut ["id_next_int64(name)", NEXTVAL], |call| {
            crowd.ns_each(rows, |_| format!("SELECT count({call}) FROM names"))
        });
        report.compare(
            &format!("{count} namespaces {order}"),
            cost(costs[0], "ns"),
            "nextval",
            costs[1],
            AtLeast(target),
        );
        session.run("DROP TABLE names");
    }
}

/// Many short turns, as the difference is smaller than the machine's drift.
pub fn against_last_release(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let release = Release::all().last().expect("a full clone has the releases");
    let earlier = release.start(Builder::start);
    earlier.cluster.session().run("SELECT id_gen.register('bench.segment', 'SEGMENT')");
    let mut crowds = [cluster, &earlier.cluster].map(|cluster| Crowd::of(cluster, plan.clients));
    let measure = |crowd: &mut Crowd| crowd.ns_per_row("id_next_int64('bench.segment')", 1_000_000 * plan.scale);
    let costs = medians(10 * plan.rounds, &mut crowds, measure);
    report.compare("SEGMENT, an ID per row", cost(costs[0], "ns"), &release.version, costs[1], AtLeast(0.97));
}
