//! Loads from `pgbench -M prepared`, over the server's Unix socket.

use crate::Plan;
use id_gen_tests::{Cluster, Signal, signal};
use rand::seq::SliceRandom;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

/// A shared machine's speed changes from second to second, so rivals must change places faster.
const TURNS_A_SECOND: u32 = 10;
const LOGGED_SHARE: f64 = 0.5;

#[derive(Default)]
pub struct Load {
    pub per_second: f64,
    pub latencies_us: Vec<f64>,
}

pub fn command(cluster: &Cluster, script: &str, clients: u64, seconds: u64) -> Command {
    // A file for each, as a rival may be paused before it has read its own.
    static SCRIPTS: AtomicU32 = AtomicU32::new(0);
    let file = cluster.directory().join(format!("script{}.sql", SCRIPTS.fetch_add(1, Relaxed)));
    fs::write(&file, script).unwrap();
    let mut command = cluster.tool("pgbench");
    command.env("PGHOST", cluster.directory()).args(["-n", "-M", "prepared", "-f"]).arg(file);
    command.args(["-c", &clients.to_string(), "-j", &clients.min(2).to_string(), "-T", &seconds.to_string()]);
    command
}

/// Runs each script for a second a round, in short turns. A rival is paused with its connections open.
pub fn in_turns(plan: &Plan, cluster: &Cluster, scripts: &[impl AsRef<str>]) -> Vec<Load> {
    let mut loads: Vec<Load> = scripts.iter().map(|_| Load::default()).collect();
    let connections = plan.clients * scripts.len() as u64;
    if connections > 90 {
        // Twice over, as the last round's may linger.
        cluster.append_settings(&[format!("max_connections = {}", 2 * connections)]);
        cluster.restart();
    }
    // New processes in each round, as a lucky place on the cores lasts.
    for _ in 0..plan.rounds {
        let mut rivals: Vec<Rival> =
            scripts.iter().map(|script| Rival::warmed_up(cluster, script.as_ref(), plan.clients)).collect();
        let mut order: Vec<usize> = (0..rivals.len()).collect();
        for _ in 0..plan.scale * u64::from(TURNS_A_SECOND) {
            // Or one would always follow a rival that leaves the server work to do.
            order.shuffle(&mut rand::rng());
            order.iter().for_each(|at| rivals[*at].take_turn());
        }
        for (load, rival) in loads.iter_mut().zip(rivals) {
            let Load { per_second, latencies_us } = rival.finish();
            load.per_second += per_second / plan.rounds as f64;
            load.latencies_us.extend(latencies_us);
        }
    }
    loads
}

struct Rival {
    process: Child,
    directory: PathBuf,
    turns_us: Vec<Range<i64>>,
}

fn now_us() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as i64
}

impl Rival {
    fn warmed_up(cluster: &Cluster, script: &str, clients: u64) -> Self {
        let (mut command, directory) = (command(cluster, script, clients, 86_400), cluster.directory().to_owned());
        command
            .current_dir(&directory)
            .arg("--log")
            .arg(format!("--sampling-rate={LOGGED_SHARE}"))
            .stdout(Stdio::null());
        let rival = Self { process: command.spawn().unwrap(), directory, turns_us: Vec::new() };
        std::thread::sleep(Duration::from_millis(200 + 10 * clients));
        rival.send(Signal::SIGSTOP);
        rival
    }

    fn send(&self, which: Signal) {
        assert!(signal(self.process.id() as i32, which));
    }

    fn take_turn(&mut self) {
        let started_us = now_us();
        self.send(Signal::SIGCONT);
        std::thread::sleep(Duration::from_secs(1) / TURNS_A_SECOND);
        self.send(Signal::SIGSTOP);
        self.turns_us.push(started_us..now_us());
    }

    fn finish(mut self) -> Load {
        // To pgbench, the alarm means that its time is up.
        self.send(Signal::SIGALRM);
        self.send(Signal::SIGCONT);
        assert!(self.process.wait().unwrap().success());

        let (mut count, mut latencies_us) = (0.0, Vec::new());
        let files = fs::read_dir(&self.directory).unwrap().map(|entry| entry.unwrap().path());
        // Each thread has a log, named `pgbench_log.PID` or `pgbench_log.PID.THREAD`.
        let pid = self.process.id().to_string();
        for log in files.filter(|file| file.file_name().unwrap().to_string_lossy().split('.').nth(1) == Some(&pid)) {
            for line in fs::read_to_string(&log).unwrap().lines() {
                let fields: Vec<i64> = line.split(' ').map(|field| field.parse().unwrap()).collect();
                let (latency_us, ended_us) = (fields[2], fields[4] * 1_000_000 + fields[5]);
                let turn = self.turns_us.get(self.turns_us.partition_point(|turn| turn.end <= ended_us));
                if let Some(turn) = turn.filter(|turn| turn.contains(&ended_us)) {
                    count += 1.0 / LOGGED_SHARE;
                    // Or it would include the pause.
                    latencies_us.extend(turn.contains(&(ended_us - latency_us)).then_some(latency_us as f64));
                }
            }
            fs::remove_file(log).unwrap();
        }
        let active_us: i64 = self.turns_us.iter().map(|turn| turn.end - turn.start).sum();
        Load { per_second: count * 1e6 / active_us as f64, latencies_us }
    }
}

impl Drop for Rival {
    /// After a panic, a paused one would stay for ever.
    fn drop(&mut self) {
        let _has_ended = self.process.kill();
    }
}
