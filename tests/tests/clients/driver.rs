//! A client in a process of its own, which takes IDs of `segment` and of the local `snowflake` at a steady rate.

use id_gen_tests::{Signal, eventually, signal};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

pub const NAMESPACES: [&str; 2] = ["segment", "snowflake"];

type Outcome = Result<i64, String>;

pub struct Driver {
    pub kind: &'static str,
    process: Child,
    /// In the order of `NAMESPACES`.
    outcomes: Arc<Mutex<[Vec<Outcome>; 2]>>,
}

impl Driver {
    /// The Go client with each driver, and the Java client. A `max_age_ms` of 0 is the default.
    pub fn start_all(port: u16, max_age_ms: u32) -> Vec<Self> {
        ["postgres", "pgx", "java"].map(|kind| Self::start(kind, port, max_age_ms)).into()
    }

    pub fn start(kind: &'static str, port: u16, max_age_ms: u32) -> Self {
        let go = std::env::var("ID_GEN_GO_DRIVER").unwrap();
        let (program, first) = if kind == "java" { ("java", "idgen.Driver") } else { (go.as_str(), kind) };
        let mut command = Command::new(program);
        command.args([first, &port.to_string(), &max_age_ms.to_string()]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, outcomes) =
            (BufReader::new(process.stdout.take().unwrap()), Arc::<Mutex<[Vec<Outcome>; 2]>>::default());
        let shared = outcomes.clone();
        std::thread::spawn(move || {
            let mut line = String::new();
            // A kill may cut the last line short.
            while output.read_line(&mut line).is_ok() && line.ends_with('\n') {
                let (namespace, outcome) = line.trim_end().split_once(' ').unwrap();
                shared.lock().unwrap()[usize::from(namespace == NAMESPACES[1])]
                    .push(outcome.parse().map_err(|_| outcome.into()));
                line.clear();
            }
        });
        Self { kind, process, outcomes }
    }

    pub fn outcomes(&self) -> [Vec<Outcome>; 2] {
        self.outcomes.lock().unwrap().clone()
    }

    /// Until each namespace has had that many further calls, the last of which satisfies `is_wanted`.
    #[track_caller]
    pub fn wait_for(&self, count: usize, is_wanted: impl Fn(usize, &Outcome) -> bool) {
        let before = self.outcomes().map(|outcomes| outcomes.len());
        eventually(&format!("the calls of {} go as expected", self.kind), || {
            let all = self.outcomes.lock().unwrap();
            (0..2).all(|at| all[at].len() >= before[at] + count && is_wanted(at, all[at].last().unwrap()))
        });
    }

    pub fn send(&self, which: Signal) {
        signal(self.process.id() as i32, which);
    }

    pub fn close(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let _has_ended = self.process.kill().and_then(|()| self.process.wait());
    }
}
