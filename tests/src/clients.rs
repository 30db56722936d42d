//! Clients that issue numeric IDs in the background, and reconnect when their server goes.

use crate::checks::{assert_distinct, eventually};
use crate::cluster::Cluster;
use crate::session::{Failure, Session};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub struct Clients {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

/// What the clients saw.
#[derive(Default)]
pub struct Seen {
    pub ids: Vec<i64>,
    pub failures: Vec<Failure>,
    /// Each ID that was below one returned before its call began, with that one.
    pub disorders: Vec<(i64, i64)>,
}

#[derive(Default)]
struct Shared {
    seen: Mutex<Seen>,
    greatest: AtomicI64,
    is_over: AtomicBool,
}

impl Clients {
    /// Each client repeats `sql`, whose rows are IDs, in the database `postgres`.
    pub fn start(cluster: &Cluster, count: usize, sql: &str) -> Self {
        Self::on_port(cluster.port(), count, sql)
    }

    /// The same, for a server on loopback that something else has started.
    pub fn on_port(port: u16, count: usize, sql: &str) -> Self {
        let conninfo = format!("host=127.0.0.1 port={port} user=postgres dbname=postgres");
        let shared = Arc::new(Shared::default());
        let spawn = |session| {
            let (shared, sql, conninfo) = (shared.clone(), sql.to_owned(), conninfo.clone());
            thread::spawn(move || shared.repeat(session, &conninfo, &sql))
        };
        let sessions: Vec<Session> = (0..count).map(|_| Session::connect(&conninfo).unwrap()).collect();
        let threads = sessions.into_iter().map(spawn).collect();
        Self { shared, threads }
    }

    #[track_caller]
    pub fn wait_for_more(&self, count: usize) {
        let issued = || self.shared.seen.lock().unwrap().ids.len();
        let goal = issued() + count;
        eventually("the clients have more IDs", || issued() >= goal);
    }

    pub fn finish(mut self) -> Seen {
        self.shared.is_over.store(true, SeqCst);
        self.threads.drain(..).for_each(|thread| thread.join().unwrap());
        std::mem::take(&mut self.shared.seen.lock().unwrap())
    }
}

impl Drop for Clients {
    fn drop(&mut self) {
        self.shared.is_over.store(true, SeqCst);
    }
}

impl Seen {
    /// No call failed, no ID repeated, and later calls got greater IDs.
    #[track_caller]
    pub fn assert_flawless(&self, count_min: usize) {
        assert!(self.failures.is_empty(), "{} calls failed, first {:?}", self.failures.len(), self.failures[0]);
        assert_distinct(&self.ids, count_min);
        assert_eq!(self.disorders.first(), None, "an ID came after a greater one");
    }
}

impl Shared {
    fn repeat(&self, first_session: Session, conninfo: &str, sql: &str) {
        let mut connected = Ok(first_session);
        while !self.is_over.load(SeqCst) {
            match connected.as_mut().ok().filter(|session| !session.client.is_closed()) {
                Some(session) => self.call(session, sql),
                None => {
                    thread::sleep(Duration::from_millis(20));
                    connected = Session::connect(conninfo);
                }
            }
        }
    }

    fn call(&self, session: &mut Session, sql: &str) {
        let floor = self.greatest.load(SeqCst);
        let result = session.try_all::<i64>(sql);
        let mut seen = self.seen.lock().unwrap();
        match result {
            Ok(ids) => {
                self.greatest.fetch_max(ids.iter().copied().max().unwrap_or(floor), SeqCst);
                seen.disorders.extend(ids.iter().filter(|id| **id <= floor).map(|id| (*id, floor)));
                seen.ids.extend(ids);
            }
            Err(failure) => seen.failures.push(failure),
        }
    }
}
