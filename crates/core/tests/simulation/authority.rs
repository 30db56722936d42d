//! The authority's tables. Every decision is the core crate's; this only stores the results.

use crate::clock::Clock;
use crate::ledger::{Event, Ledger, Tally};
use crate::segments::Claim;
use id_gen_core::lease::authority::{Status, Worker, acquire, release, renew};
use id_gen_core::lease::{Reply, Request, Ring};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Authority {
    pub clock: Clock,
    pub workers: Vec<Worker>,
    marks: BTreeMap<i32, i64>,
}

impl Authority {
    pub fn answer(&mut self, ring: &Ring, request: &Request, true_ms: i64, tally: &mut Tally) -> Reply {
        let now_ms = self.clock.read(true_ms);
        match request {
            Request::Acquire(request) => match acquire(ring, &self.workers, request, now_ms) {
                Ok(worker) => {
                    if self.row(worker.worker_id).is_some_and(|row| row.instance_id != worker.instance_id) {
                        tally.note(Event::Takeover);
                    }
                    for row in &mut self.workers {
                        if row.instance_id == worker.instance_id && row.status == Status::Active {
                            row.status = Status::Expired;
                        }
                    }
                    self.store(worker)
                }
                Err(refusal) => refusal,
            },
            Request::Renew(request) => {
                let renewed = self.row(request.worker_id).and_then(|row| renew(row, request, now_ms));
                assert!(renewed.iter().all(|row| row.token == request.token.to_string()), "{renewed:?} is another's");
                renewed.map_or(Reply::Lost, |worker| self.store(worker))
            }
            Request::Release(request) => {
                if let Some(worker) = self.row(request.worker_id).and_then(|row| release(row, request)) {
                    self.store(worker);
                    tally.note(Event::Released);
                }
                Reply::Released
            }
        }
    }

    pub fn grant(&mut self, claim: &Claim) -> (i64, i64) {
        let mark = self.marks.entry(claim.period).or_default();
        let (first, last) = claim.order.range_above(*mark).expect("no schedule uses the capacity up");
        *mark = last;
        (first, last)
    }

    /// The reason why no snowflake repeats, which fails long before two of them happen to meet.
    pub fn check_used_time_is_spent(&self, ledger: &Ledger) {
        for (worker_id, used_ms) in &ledger.used_ms {
            let row = self.row(*worker_id).expect("a worker ID is leased before it is used");
            assert!(*used_ms < row.until_ms, "an ID is dated {used_ms}, past the window of {row:?}");
        }
    }

    fn row(&self, worker_id: i32) -> Option<&Worker> {
        self.workers.iter().find(|row| row.worker_id == worker_id)
    }

    fn store(&mut self, worker: Worker) -> Reply {
        let grant = worker.grant();
        self.workers.retain(|row| row.worker_id != worker.worker_id);
        self.workers.push(worker);
        grant
    }
}
