//! Measures id_gen against a peer on the same throwaway server, and prints the ratios as Markdown.

mod chart;
mod coordinator;
mod measure;
mod per_row;
mod per_statement;
mod report;
mod resources;

use id_gen_tests::Cluster;
use report::Report;

const USAGE: &str = "make bench ARGS='[--scale N] [--rounds N] [--clients 1,2,8,64] [--chart FILE] [SUITE...]'";

type Suite = fn(&Plan, &Cluster, &mut Report);

const SUITES: [(&str, Suite); 8] = [
    ("rows", per_row::generators),
    ("batches", per_row::batches),
    ("tables", per_row::tables),
    ("statements", per_statement::calls),
    ("claims", per_statement::claims),
    ("memory", resources::memory),
    ("metrics", resources::metrics),
    ("coordinator", coordinator::member_and_claims),
];

pub struct Plan {
    /// Multiplies every size.
    pub scale: u64,
    pub rounds: usize,
    pub clients: Vec<u64>,
    chart: String,
    suites: Vec<String>,
}

fn read_plan() -> Option<Plan> {
    let chart = id_gen_tests::project_root().join("target/bench.svg").display().to_string();
    let mut plan = Plan { scale: 1, rounds: 7, clients: vec![8], chart, suites: Vec::new() };
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--scale" => plan.scale = arguments.next()?.parse().ok().filter(|scale| *scale > 0)?,
            "--rounds" => plan.rounds = arguments.next()?.parse().ok().filter(|rounds| *rounds > 0)?,
            "--clients" => {
                plan.clients = arguments.next()?.split(',').map(|count| count.parse().ok()).collect::<Option<_>>()?
            }
            "--chart" => plan.chart = arguments.next()?,
            suite if SUITES.iter().any(|(name, _)| *name == suite) => plan.suites.push(argument),
            _ => return None,
        }
    }
    Some(plan)
}

/// A server with default settings, and a namespace of each kind that is measured.
fn start_server(plan: &Plan) -> Cluster {
    let mut builder = Cluster::builder();
    if plan.scale > 1 {
        builder = builder.set("id_gen.max_namespaces", &(4096 * plan.scale).to_string());
    }
    let cluster = builder.start();
    cluster.session().run(
        "CREATE SEQUENCE plain;
         CREATE SEQUENCE cached CACHE 1000;
         SELECT id_gen.register('bench.segment', 'SEGMENT');
         SELECT id_gen.register('bench.snowflake', 'SNOWFLAKE');
         SELECT id_gen.register('bench.uuidv7', 'UUIDV7');
         SELECT id_gen.register('bench.ulid', 'ULID', prefix => 'draft');
         SELECT id_gen.register('bench.business', 'BUSINESS', prefix => 'ORD');
         SELECT id_gen.register('bench.code', 'CODE', prefix => 'GIFT');
         SELECT id_gen.register('bench.serial', 'SERIAL', prefix => 'PAY', options => '{\"width\": 10}');",
    );
    cluster
}

fn main() {
    let Some(plan) = read_plan() else {
        eprintln!("usage: {USAGE}\nsuites: {}", SUITES.map(|(name, _)| name).join(" "));
        std::process::exit(2);
    };
    let mut report = Report::start(&start_server(&plan).session().text("SHOW server_version"), plan.scale);
    for (name, suite) in SUITES {
        if plan.suites.is_empty() || plan.suites.iter().any(|wanted| wanted == name) {
            suite(&plan, &start_server(&plan), &mut report);
        }
    }
    if !report.bars.is_empty() {
        std::fs::write(&plan.chart, chart::draw(&report.title, &report.bars)).unwrap();
        eprintln!("The chart is in {}", plan.chart);
    }
}
