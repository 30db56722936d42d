//! Three servers under Patroni, and their etcd, all on loopback and gone when dropped.

use id_gen_tests::{Session, Signal, coordinator_among, eventually, free_port, run, server_command, signal};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use tempfile::TempDir;

pub const NODES: [usize; 3] = [0, 1, 2];

pub struct Patroni {
    directory: TempDir,
    etcd: Option<Child>,
    agents: [Option<Child>; 3],
    ports: [u16; 3],
}

impl Patroni {
    pub fn start() -> Self {
        let directory = tempfile::tempdir().unwrap();
        // The servers may run as another user.
        fs::set_permissions(&directory, fs::Permissions::from_mode(0o1777)).unwrap();
        let mut patroni = Self { directory, etcd: None, agents: Default::default(), ports: NODES.map(|_| free_port()) };

        let [client, peer] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
        let mut etcd = server_command("etcd");
        etcd.arg("--data-dir").arg(patroni.path("etcd")).args([
            format!("--listen-client-urls=http://{client}"),
            format!("--advertise-client-urls=http://{client}"),
            format!("--listen-peer-urls=http://{peer}"),
            format!("--initial-advertise-peer-urls=http://{peer}"),
            format!("--initial-cluster=default=http://{peer}"),
        ]);
        patroni.etcd = Some(patroni.spawn(&mut etcd, "etcd.log"));
        for node in NODES {
            fs::write(patroni.path(&format!("{node}.yml")), patroni.configuration(node, &client).to_string()).unwrap();
            patroni.start_node(node);
        }
        patroni
    }

    fn configuration(&self, node: usize, etcd: &str) -> Value {
        let (api, postgres) = (format!("127.0.0.1:{}", free_port()), format!("127.0.0.1:{}", self.ports[node]));
        json!({
            "scope": "shop",
            "name": format!("node{node}"),
            "etcd3": {"host": etcd},
            "restapi": {"listen": api, "connect_address": api},
            "watchdog": {"mode": "off"},
            "bootstrap": {
                "initdb": ["no-locale", "no-sync", "data-checksums", {"encoding": "UTF8"}, {"auth": "trust"}],
                "dcs": {
                    "ttl": 20, "loop_wait": 1, "retry_timeout": 5,
                    "synchronous_mode": true, "synchronous_mode_strict": true,
                    "postgresql": {"use_pg_rewind": true},
                },
            },
            "postgresql": {
                "listen": postgres,
                "connect_address": postgres,
                "bin_dir": std::env::var("ID_GEN_PG_BIN").expect("run scripts/test-patroni"),
                "data_dir": self.path(&format!("data{node}")),
                "pgpass": self.path(&format!("pgpass{node}")),
                "authentication": {"superuser": {"username": "postgres"}, "replication": {"username": "replicator"}},
                "basebackup": [{"checkpoint": "fast"}],
                "parameters": {
                    "shared_preload_libraries": "id_gen",
                    "unix_socket_directories": self.directory.path(),
                    "id_gen.coordinator": coordinator_among(&self.ports),
                },
            },
        })
    }

    pub fn ports(&self) -> [u16; 3] {
        self.ports
    }

    pub fn session(&self, node: usize) -> Option<Session> {
        Session::connect(&format!("host=127.0.0.1 port={} user=postgres dbname=postgres", self.ports[node])).ok()
    }

    pub fn start_node(&mut self, node: usize) {
        let mut command = server_command("patroni");
        self.agents[node] = Some(self.spawn(command.arg(self.path(&format!("{node}.yml"))), &format!("{node}.log")));
    }

    /// Waits until Patroni and the leader agree on both, and every other live node streams from the leader.
    pub fn leader_and_synchronous_standby(&self) -> (usize, usize) {
        let live = || NODES.into_iter().filter(|node| self.agents[*node].is_some());
        let find = || {
            let listing = self.patronictl().args(["list", "--format=json"]).output().ok()?;
            let members: Vec<Value> = serde_json::from_slice(&listing.stdout).ok()?;
            let holder = |role: &str| {
                live().find(|node| {
                    members.iter().any(|row| row["Member"] == format!("node{node}") && row["Role"] == role)
                })
            };
            let (leader, standby) = (holder("Leader")?, holder("Sync Standby")?);
            let is_settled = format!(
                "SELECT count(*) = {} AND bool_or(sync_state = 'sync' AND application_name = 'node{standby}') IS TRUE
                 FROM pg_stat_replication WHERE state = 'streaming'",
                live().count() - 1
            );
            self.session(leader)?.try_one::<bool>(&is_settled).ok()?.then_some((leader, standby))
        };
        let mut found = None;
        eventually("Patroni has a leader and a synchronous standby", || {
            found = find();
            found.is_some()
        });
        found.unwrap()
    }

    pub fn switch_over(&self, leader: usize, candidate: usize) {
        let nodes = [format!("--leader=node{leader}"), format!("--candidate=node{candidate}")];
        let outcome = run(self.patronictl().args(["switchover", "--force"]).args(nodes));
        assert!(outcome.contains("Successfully switched over"), "{outcome}");
    }

    /// Kills a node's Patroni, so that it cannot hand over, and then stops its server with no checkpoint.
    pub fn kill(&mut self, node: usize) {
        end(self.agents[node].take());
        let pid_file = self.path(&format!("data{node}/postmaster.pid"));
        let postmaster = fs::read_to_string(&pid_file).ok().and_then(|text| text.lines().next()?.parse::<i32>().ok());
        if postmaster.is_some_and(|pid| pid > 0 && signal(pid, Signal::SIGQUIT)) {
            eventually("the server has gone", || !pid_file.exists());
        }
    }

    fn patronictl(&self) -> Command {
        let mut command = server_command("patronictl");
        command.env("LC_ALL", "C.UTF-8").arg("--config-file").arg(self.path("0.yml"));
        command
    }

    fn spawn(&self, command: &mut Command, log_name: &str) -> Child {
        let log = fs::File::options().create(true).append(true).open(self.path(log_name)).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }
}

fn end(process: Option<Child>) {
    if let Some(mut process) = process {
        process.kill().unwrap();
        process.wait().unwrap();
    }
}

impl Drop for Patroni {
    fn drop(&mut self) {
        for node in NODES {
            if std::thread::panicking() {
                let log = run(Command::new("tail").arg("-n30").arg(self.path(&format!("{node}.log"))));
                eprintln!("--- the log of node {node} ends:\n{log}");
            }
            self.kill(node);
        }
        end(self.etcd.take());
    }
}
