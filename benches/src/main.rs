//! Measures id_gen against a peer on the same throwaway server, and prints the ratios as Markdown.

mod chart;
mod citus;
mod coordinator;
mod copies;
mod crowd;
mod horizon;
mod identify;
mod invoices;
mod measure;
mod pause;
mod per_row;
mod per_statement;
mod pgbench;
mod report;
mod resources;
mod take_over;
mod tenants;

use id_gen_tests::Cluster;
use report::Report;

const USAGE: &str = "make bench ARGS='[--scale N] [--rounds N] [--clients 1,2,8,64] [--chart FILE] [SUITE...]'";

type Suite = fn(&Plan, &Cluster, &mut Report);

/// Each with its usual number of clients.
const SUITES: [(&str, u64, Suite); 24] = [
    ("rows", 1, per_row::generators),
    ("release", 1, per_row::against_last_release),
    ("batches", 1, per_row::batches),
    ("inserts", 1, per_row::inserts),
    ("namespaces", 1, per_row::namespaces),
    ("identify", 1, identify::among_namespaces),
    ("statements", 8, per_statement::calls),
    ("claims", 8, per_statement::claims),
    ("invoices", 1, invoices::one_a_transaction),
    ("bulk_invoices", 1, invoices::in_bulk),
    ("horizon", 1, horizon::call),
    ("outbox", 8, horizon::outbox),
    ("pause", 1, pause::first_call),
    ("memory", 1, resources::memory),
    ("metrics", 1, resources::metrics),
    ("take_over", 1, take_over::with_claims),
    ("reset", 1, copies::reset),
    ("restore", 1, copies::restore),
    ("member", 1, coordinator::distant_member),
    ("grants", 8, coordinator::grants),
    ("follower", 1, coordinator::follower),
    ("polls", 8, coordinator::polls),
    ("tenants", 1, tenants::audited_databases),
    ("citus", 1, citus::insert_select),
];

/// One run of a suite.
pub struct Plan {
    /// Multiplies every size, and every duration of a load.
    pub scale: u64,
    pub rounds: usize,
    pub clients: u64,
}

struct Options {
    scale: u64,
    rounds: usize,
    clients: Option<Vec<u64>>,
    chart: String,
    suites: Vec<String>,
}

fn read_options() -> Option<Options> {
    let chart = id_gen_tests::project_root().join("target/bench.svg").display().to_string();
    let mut options = Options { scale: 1, rounds: 7, clients: None, chart, suites: Vec::new() };
    let positive = |text: &str| text.parse::<u64>().ok().filter(|number| *number > 0);
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--scale" => options.scale = positive(&arguments.next()?)?,
            "--rounds" => options.rounds = positive(&arguments.next()?)? as usize,
            "--clients" => options.clients = Some(arguments.next()?.split(',').map(positive).collect::<Option<_>>()?),
            "--chart" => options.chart = arguments.next()?,
            suite if SUITES.iter().any(|(name, ..)| *name == suite) => options.suites.push(argument),
            _ => return None,
        }
    }
    Some(options)
}

/// A server with default settings, and a namespace of each kind that is measured.
fn start_server(scale: u64) -> Cluster {
    let mut builder = Cluster::builder();
    if scale > 1 {
        builder = builder.set("id_gen.max_namespaces", &(4096 * scale).to_string());
    }
    let cluster = builder.start();
    cluster.session().run(
        "CREATE SEQUENCE plain;
         CREATE SEQUENCE cached CACHE 1000;
         SELECT id_gen.register('bench.segment', 'SEGMENT');
         SELECT id_gen.register('bench.cached', 'SEGMENT', cache => 1000);
         SELECT id_gen.register('bench.rotated', 'CODE', prefix => 'CARD');
         SELECT id_gen.register('bench.formatted', 'SERIAL', options => '{\"width\": 10, \"format\": \"PAY-{yyyy}{MM}{dd}-{n:10}\"}');
         SELECT id_gen.register('bench.snowflake', 'SNOWFLAKE');
         SELECT id_gen.register('bench.uuidv7', 'UUIDV7');
         SELECT id_gen.register('bench.ulid', 'ULID', prefix => 'draft');
         SELECT id_gen.register('bench.business', 'BUSINESS', prefix => 'ORD');
         SELECT id_gen.register('bench.code', 'CODE', prefix => 'GIFT');
         SELECT id_gen.register('bench.serial', 'SERIAL', prefix => 'PAY', options => '{\"width\": 10}');",
    );
    cluster.session().run("SELECT id_gen.rotate_key('bench.rotated')");
    cluster
}

fn main() {
    let Some(Options { scale, rounds, clients, chart, suites }) = read_options() else {
        eprintln!("usage: {USAGE}\nsuites: {}", SUITES.map(|(name, ..)| name).join(" "));
        std::process::exit(2);
    };
    let mut report = Report::start(&start_server(scale).session().text("SHOW server_version"), scale);
    for (name, usual_clients, suite) in SUITES {
        if suites.is_empty() || suites.iter().any(|wanted| wanted == name) {
            for clients in clients.clone().unwrap_or(vec![usual_clients]) {
                report.clients = clients;
                suite(&Plan { scale, rounds, clients }, &start_server(scale), &mut report);
            }
        }
    }
    if !report.bars.is_empty() {
        std::fs::write(&chart, chart::draw(&report.title, &report.bars)).unwrap();
        eprintln!("The chart is in {chart}");
    }
}
