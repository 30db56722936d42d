//! Situations that a test puts a running cluster in.

use crate::checks::eventually;
use crate::cluster::Cluster;
use crate::process::{Signal, signal};
use crate::session::Session;
use std::sync::Barrier;
use std::time::SystemTime;

impl Cluster {
    /// Runs `work` in `count` numbered sessions that start together.
    pub fn all_at_once<T: Send>(&self, count: usize, work: impl Fn(usize, &mut Session) -> T + Sync) -> Vec<T> {
        let sessions: Vec<Session> = (0..count).map(|_| self.session()).collect();
        let (start, work) = (&Barrier::new(count), &work);
        std::thread::scope(|scope| {
            let spawn = |(number, mut session)| {
                scope.spawn(move || {
                    start.wait();
                    work(number, &mut session)
                })
            };
            let threads: Vec<_> = sessions.into_iter().enumerate().map(spawn).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    /// Moves a fake clock to a `timestamptz`, from where it runs on.
    pub fn move_clock_to(&self, instant: &str) {
        let target: SystemTime = self.session().one(&format!("SELECT '{instant}'::timestamptz"));
        let seconds = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs_f64();
        self.set_clock(&format!("{:+.3}", seconds(target) - seconds(SystemTime::now())));
    }

    /// Runs CREATE DATABASE with these options, and connects to the result.
    #[track_caller]
    pub fn new_database(&self, name: &str, options: &str) -> Session {
        self.session().run(&format!("CREATE DATABASE {name} {options}"));
        self.session_as("postgres", name)
    }

    /// `kill -9` of the process that a query names, and the recovery that follows.
    #[track_caller]
    pub fn crash_process(&self, pid_sql: &str) {
        let mut witness = self.session();
        assert!(signal(witness.one(pid_sql), Signal::SIGKILL));
        eventually("the crash has ended the other sessions", || witness.try_run("SELECT 1").is_err());
        self.wait_until_ready();
    }
}
