//! The exporter and Prometheus, on loopback, with the example's files.

use super::{example, program, promtool};
use id_gen_tests::{Cluster, free_port, server_command};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command};

/// A sample's labels, with its metric under `__name__`.
pub type Labels = BTreeMap<String, String>;

pub struct Stack {
    url: String,
    promtool: PathBuf,
    services: [Service; 2],
}

impl Stack {
    pub fn start(cluster: &Cluster) -> Self {
        let [exporter_address, address] = [free_port(), free_port()].map(|port| format!("127.0.0.1:{port}"));
        for name in ["queries.yml", "alerts.yml", "prometheus.yml"] {
            let text = fs::read_to_string(example(name)).unwrap();
            let text = text.replace("127.0.0.1:9187", &exporter_address).replace("interval: 15s", "interval: 2s");
            fs::write(cluster.directory().join(name), text).unwrap();
        }

        let exporter = Service::start(cluster, "prometheus-postgres-exporter", |command| {
            let source = format!("host=127.0.0.1 port={} user=monitor dbname=postgres sslmode=disable", cluster.port());
            command
                .env("DATA_SOURCE_NAME", source)
                .args(["--web.listen-address", &exporter_address, "--extend.query-path", "queries.yml"])
                // The exporter's own queries may be older than the server.
                .args(["--disable-default-metrics", "--disable-settings-metrics", "--no-collector.bgwriter"]);
        });
        let prometheus = Service::start(cluster, "prometheus", |command| {
            command
                .args(["--web.listen-address", &address, "--config.file", "prometheus.yml"])
                .args(["--storage.tsdb.path", "samples"]);
        });
        Self { url: format!("http://{address}"), promtool: promtool(), services: [exporter, prometheus] }
    }

    pub fn pids(&self) -> [u32; 2] {
        self.services.each_ref().map(|service| service.process.id())
    }

    /// The result of a PromQL query; empty until Prometheus is up.
    pub fn query(&self, expression: &str) -> Vec<(Labels, f64)> {
        let arguments = ["query", "instant", "--format", "json", &self.url, expression];
        let output = server_command(&self.promtool).args(arguments).output().unwrap();
        let samples: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let read = |sample: &Value| {
            let value = sample["value"][1].as_str().unwrap().parse().unwrap();
            (serde_json::from_value(sample["metric"].clone()).unwrap(), value)
        };
        samples.iter().map(read).collect()
    }

    pub fn values(&self, expression: &str) -> Vec<f64> {
        self.query(expression).into_iter().map(|(_, value)| value).collect()
    }
}

struct Service {
    process: Child,
    log: PathBuf,
}

impl Service {
    fn start(cluster: &Cluster, name: &str, configure: impl FnOnce(&mut Command)) -> Self {
        let log = cluster.directory().join(format!("{name}.log"));
        let mut command = server_command(program(name, name));
        configure(command.current_dir(cluster.directory()).stderr(fs::File::create(&log).unwrap()));
        let process = command.spawn().unwrap_or_else(|error| panic!("{name}: {error}. Install that package."));
        Self { process, log }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- {}:\n{}", self.log.display(), fs::read_to_string(&self.log).unwrap_or_default());
        }
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
