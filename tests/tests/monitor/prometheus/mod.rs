//! examples/monitoring, run with the real Prometheus and postgres_exporter.

mod promtool;
mod scrape;
mod services;
mod stack;

use id_gen_tests::{Cluster, project_root, run};
use std::path::{Path, PathBuf};
use std::process::Command;

fn example(name: &str) -> PathBuf {
    project_root().join("examples/monitoring").join(name)
}

/// A program of a Debian package that is unpacked, and so is no service. On other systems it comes from the PATH.
fn program(package: &str, name: &str) -> PathBuf {
    let directory = run(Command::new(project_root().join("scripts/unpack")).arg(package));
    Some(Path::new(directory.trim()).join(name)).filter(|path| path.exists()).unwrap_or_else(|| name.into())
}

fn promtool() -> PathBuf {
    program("prometheus", "promtool")
}

/// A server with something to report under every metric, and a role `monitor` that may read it.
fn busy_cluster() -> Cluster {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "CREATE ROLE monitor LOGIN IN ROLE pg_monitor;
         SELECT id_gen.register('sku', 'SEGMENT', max_capacity => 10000);
         SELECT id_gen.register('order', 'SNOWFLAKE');
         SELECT id_gen.register('event', 'UUIDV7');
         SELECT id_gen.register('unused', 'SERIAL')",
    );
    session.run("SELECT id_next_int64('sku'), id_next_int64('order') FROM generate_series(1, 2500)");
    session.run("SELECT id_next_uuid('event') FROM generate_series(1, 7)").run("SELECT id_horizon('sku')");
    session.fails("SELECT id_next_int64('event')", "42809");
    let heartbeat = r#"{"version": 1, "rotations": "", "requests": [{"Heartbeat": {"instance_id": "east/shop", "version": "0.2.0",
                        "datacenter_code": 1, "region_code": "eu", "follows": true, "own_namespaces": []}}]}"#;
    session.run(&format!("SELECT id_gen._serve('{heartbeat}')"));
    cluster
}

fn read_metrics(cluster: &Cluster) -> String {
    cluster.session_as("monitor", "postgres").one("SELECT id_gen.metrics()")
}
