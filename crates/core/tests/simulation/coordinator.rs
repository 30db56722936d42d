//! The authority's server, and the standby that may replace it.
//!
//! A margin is no proof: it covers the losses that docs/promises.md names. So a promotion here loses the changes of
//! those rows for which the promise holds, and keeps the others.

use crate::clock::Clock;
use crate::database::{Database, Tables};
use crate::ledger::{Event, Ledger, Tally};
use id_gen_core::authority::worker::Status;
use id_gen_core::lease::{LeaseReply, LeaseRequest};
use id_gen_core::protocol::{Answer, Call, Reply, Request};
use std::collections::BTreeMap;

pub struct Coordinator {
    pub clock: Clock,
    pub database: Database,
    /// What an asynchronous standby has replayed; none if the standby is synchronous.
    pub standby: Option<Tables>,
    /// The greatest mark of each period, and the latest end of each worker ID's window, that a promotion has lost.
    lost_marks: BTreeMap<i32, i64>,
    lost_windows: BTreeMap<i32, i64>,
}

impl Coordinator {
    pub fn new(database: Database, loses_wal: bool) -> Self {
        let standby = loses_wal.then(|| database.tables.clone());
        Self { clock: Clock::default(), database, standby, lost_marks: BTreeMap::new(), lost_windows: BTreeMap::new() }
    }

    pub fn replay(&mut self) {
        if let Some(standby) = &mut self.standby {
            standby.clone_from(&self.database.tables);
        }
    }

    pub fn promote(&mut self, true_ms: i64, ttl_ms: i64, tally: &mut Tally) {
        self.database.timeline += 1;
        tally.note(Event::Promotion);
        if let Some(standby) = self.standby.take() {
            self.lose_marks(&standby, true_ms, tally);
            self.lose_renewals(&standby, true_ms + ttl_ms, tally);
            self.standby = Some(self.database.tables.clone());
        }
    }

    fn lose_marks(&mut self, standby: &Tables, true_ms: i64, tally: &mut Tally) {
        let (period_now, skip) = (self.database.period_at(true_ms), self.database.failover_skip);
        self.database.tables.marks.retain(|period, mark| {
            let granted = self.lost_marks.entry(*period).or_default();
            *granted = mark.max_id.max(*granted);
            match standby.marks.get(period) {
                Some(old) if *granted - old.max_id <= skip.max(4 * old.last_size) => {
                    if old.max_id < mark.max_id {
                        tally.note(Event::ReservationLost);
                    }
                    mark.clone_from(old);
                }
                None if *granted <= skip && *period <= period_now => {
                    tally.note(Event::PeriodLost);
                    return false;
                }
                _ => {}
            }
            true
        });
    }

    fn lose_renewals(&mut self, standby: &Tables, covered_until_ms: i64, tally: &mut Tally) {
        for (worker_id, row) in &mut self.database.tables.workers {
            let lost_until_ms = self.lost_windows.get(worker_id).map_or(row.until_ms, |lost| row.until_ms.max(*lost));
            let Some(old) = standby.workers.get(worker_id) else { continue };
            if old.generation == row.generation && old.status == Status::Active && lost_until_ms <= covered_until_ms {
                if old.until_ms < row.until_ms {
                    tally.note(Event::RenewalLost);
                }
                self.lost_windows.insert(*worker_id, lost_until_ms);
                row.clone_from(old);
            }
        }
    }

    /// Compares the leases with what they were `before` an answer.
    pub fn check_leases(&self, before: &Tables, call: &Call, answer: &Answer, tally: &mut Tally) {
        let workers = &self.database.tables.workers;
        for (request, reply) in call.requests.iter().zip(&answer.replies) {
            let (Request::Lease { request, .. }, Ok(Reply::Lease(reply))) = (request, reply) else { continue };
            match (request, reply) {
                (LeaseRequest::Acquire(request), LeaseReply::Granted { worker_id, .. })
                    if before.workers.get(worker_id).is_some_and(|row| row.instance_id != request.instance_id) =>
                {
                    tally.note(Event::Takeover);
                }
                (LeaseRequest::Renew(request), LeaseReply::Granted { worker_id, .. }) => {
                    let renewed = &workers[worker_id];
                    assert!(renewed.token == request.token.to_string(), "{renewed:?} is another's");
                }
                (LeaseRequest::Release(request), _)
                    if before.workers.get(&request.worker_id) != workers.get(&request.worker_id) =>
                {
                    tally.note(Event::Released);
                }
                _ => {}
            }
        }
    }

    /// The reason why no snowflake repeats, which fails long before two of them happen to meet.
    pub fn check_used_time_is_spent(&self, ledger: &Ledger) {
        for (worker_id, used_ms) in &ledger.used_ms {
            let row = self.database.tables.workers.get(worker_id).expect("a worker ID is leased before it is used");
            // A lease in doubt has yet to get its margin. Whatever ends the doubt must cover the lost window.
            let lost_until_ms = self.lost_windows.get(worker_id).filter(|_| self.database.is_in_doubt(row));
            let until_ms = lost_until_ms.map_or(row.until_ms, |lost| row.until_ms.max(*lost));
            assert!(*used_ms < until_ms, "an ID is dated {used_ms}, past the window of {row:?}");
        }
    }
}
