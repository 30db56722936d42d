//! Writing the log rows that nobody waits for.

use crate::pg::{time, transaction};
use crate::requests::{Durability, JOBS_MAX, commit};
use crate::shmem::Attached;
use crate::store::log::{self, Caller, Entry};
use id_gen_core::{Result, SqlState};

/// After this many failures at once, the next ones are left to fold for `FLOOD_PAUSE_MS`.
const FLOOD: i64 = 20;
const FLOOD_PAUSE_MS: i64 = 2000;
const PAUSE_MS: i64 = 50;

#[derive(Default)]
pub struct LogWriter {
    unwritten: Vec<Entry>,
    wrote_at_ms: i64,
    pause_ms: i64,
}

impl LogWriter {
    pub fn add(&mut self, entry: Entry) {
        if !transaction::on_standby() {
            self.unwritten.push(entry);
        }
    }

    pub fn due_in_ms(&self, database: &Attached) -> Option<i64> {
        let has_rows = !self.unwritten.is_empty() || !database.backlog().is_empty();
        has_rows.then(|| self.pause_ms - time::since_ms(self.wrote_at_ms))
    }

    pub fn write(&mut self, database: &Attached, keeper: &Caller) {
        // While the log is locked, further rows stay in the backlog and fold there.
        if self.unwritten.len() < JOBS_MAX / 2 {
            let (rows, overflow) = database.backlog().take::<Entry>();
            self.unwritten.extend(rows.into_iter().map(|(entry, fold)| log::folded(entry, fold)));
            self.unwritten.extend((overflow > 0).then(|| log::overflow(keeper.clone(), overflow)));
        }
        let entries = std::mem::take(&mut self.unwritten);
        let is_flood = entries.iter().map(|entry| entry.occurrences).sum::<i64>() > FLOOD;
        let outcomes: Vec<_> =
            entries.chunks(JOBS_MAX).flat_map(|batch| commit::each(Durability::Local, batch, log::write)).collect();
        let is_worth_a_retry = |(entry, outcome): (Entry, Result<()>)| {
            outcome.is_err_and(|error| error.state == SqlState::NOT_IN_TIME).then_some(entry)
        };
        self.unwritten = entries.into_iter().zip(outcomes).filter_map(is_worth_a_retry).collect();
        self.pause_ms = if is_flood || !self.unwritten.is_empty() { FLOOD_PAUSE_MS } else { PAUSE_MS };
        self.wrote_at_ms = time::steady_ms();
    }
}
