//! Sessions that share a piece of work equally, and start on it together.

use id_gen_tests::{Cluster, Session, together};
use std::time::Instant;

pub struct Crowd(pub Vec<Session>);

impl Crowd {
    pub fn of(cluster: &Cluster, clients: u64) -> Self {
        Self((0..clients).map(|_| cluster.session()).collect())
    }

    /// Nanoseconds from the first session's start to the last one's end.
    pub fn ns_for(&mut self, work: impl Fn(&mut Session) + Sync) -> f64 {
        let timed = |_, session: &mut Session| {
            let started = Instant::now();
            work(session);
            (started, Instant::now())
        };
        let (starts, ends): (Vec<_>, Vec<_>) = together(&mut self.0, timed).into_iter().unzip();
        (*ends.iter().max().unwrap() - *starts.iter().min().unwrap()).as_nanos() as f64
    }

    /// Nanoseconds for each of `total` IDs. The query for a session's share must select how many it got.
    pub fn ns_each(&mut self, total: u64, query: impl Fn(u64) -> String) -> f64 {
        let share = total / self.0.len() as u64;
        let sql = query(share);
        let ns = self.ns_for(|session| assert_eq!(session.text(&sql), share.to_string(), "{sql}"));
        ns / (share * self.0.len() as u64) as f64
    }

    pub fn ns_per_row(&mut self, call: &str, rows: u64) -> f64 {
        self.ns_each(rows, |rows| per_row(call, rows))
    }
}

pub fn per_row(call: &str, rows: u64) -> String {
    format!("SELECT count({call}) FROM (SELECT generate_series(1, {rows})) g")
}
