//! Steps that tests of the numeric generators repeat.

use crate::checks::eventually;
use crate::cluster::Cluster;
use crate::process::{Signal, signal};
use crate::session::{Failure, Session};
use std::ops::Range;
use std::time::Instant;

/// Asserts that `work` takes a number of milliseconds within `expected_ms`.
#[track_caller]
pub fn lasting<T>(expected_ms: Range<u128>, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    let took_ms = start.elapsed().as_millis();
    assert!(expected_ms.contains(&took_ms), "it took {took_ms} ms, not {expected_ms:?}");
    result
}

impl Session {
    /// Asserts that a query gives true.
    #[track_caller]
    pub fn confirm(&mut self, sql: &str) -> &mut Self {
        assert_eq!(self.one::<Option<bool>>(sql), Some(true), "{sql}");
        self
    }

    /// Polls until a query gives true.
    #[track_caller]
    pub fn poll(&mut self, sql: &str) -> &mut Self {
        eventually(sql, || self.text(sql) == "t");
        self
    }

    /// `count` IDs, from a call each.
    #[track_caller]
    pub fn next_many(&mut self, namespace: &str, count: usize) -> Vec<i64> {
        self.all(&format!("SELECT id_next_int64('{namespace}') FROM generate_series(1, {count})"))
    }

    #[track_caller]
    pub fn next_batch(&mut self, namespace: &str, size: usize) -> Vec<i64> {
        self.one(&format!("SELECT id_next_batch_int64('{namespace}', {size})"))
    }

    #[track_caller]
    pub fn next_fails(&mut self, namespace: &str, state: &str) -> Failure {
        self.fails(&format!("SELECT id_next_int64('{namespace}')"), state)
    }

    /// Retries the errors that are worth a retry.
    #[track_caller]
    pub fn next_with_retries(&mut self, namespace: &str) -> i64 {
        let mut id = None;
        eventually("an ID is issued", || {
            let is_passing = |failure: &Failure| ["55P03", "58000"].contains(&failure.state.as_str());
            id = self.try_next(namespace).inspect_err(|failure| assert!(is_passing(failure), "{failure:?}")).ok();
            id.is_some()
        });
        id.unwrap()
    }

    /// A SEGMENT's `max_id`.
    #[track_caller]
    pub fn mark(&mut self, namespace: &str) -> i64 {
        self.one(&format!("SELECT max_id FROM id_gen.id_segment WHERE namespace = '{namespace}'"))
    }
}

impl Cluster {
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
