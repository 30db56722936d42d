//! Situations that a test puts a running cluster in.

use crate::checks::eventually;
use crate::cluster::Cluster;
use crate::process::{Signal, signal};
use crate::session::Session;
use std::sync::Barrier;
use std::time::SystemTime;

/// Runs `work` in each of the sessions, numbered, from one instant.
pub fn together<T: Send>(sessions: &mut [Session], work: impl Fn(usize, &mut Session) -> T + Sync) -> Vec<T> {
    let (start, work) = (&Barrier::new(sessions.len()), &work);
    std::thread::scope(|scope| {
        let spawn = |(number, session)| {
            scope.spawn(move || {
                start.wait();
                work(number, session)
            })
        };
        let threads: Vec<_> = sessions.iter_mut().enumerate().map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

impl Cluster {
    /// Runs `work` in `count` numbered sessions that start together.
    pub fn all_at_once<T: Send>(&self, count: usize, work: impl Fn(usize, &mut Session) -> T + Sync) -> Vec<T> {
        together(&mut (0..count).map(|_| self.session()).collect::<Vec<_>>(), work)
    }

    /// Moves a fake clock to a `timestamptz`, from where it runs on.
    pub fn move_clock_to(&self, instant: &str) {
        self.move_clock_to_ms(
            self.session().one(&format!("SELECT (extract(epoch FROM '{instant}'::timestamptz) * 1000)::bigint")),
        );
    }

    pub fn move_clock_to_ms(&self, unix_ms: i64) {
        let true_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
        self.set_clock(&format!("{:+}", (unix_ms - true_ms) as f64 / 1000.0));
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
