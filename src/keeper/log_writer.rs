//! Writing the log rows that nobody waits for.

use crate::pg::db::transaction;
use crate::pg::process::time;
use crate::requests::commit::{self, Durability, JOBS_MAX};
use crate::shmem::database::Attached;
use crate::store::log::{self, Caller, Entry};
use id_gen_core::Result;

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
        has_rows.then(|| self.pause_ms - (time::steady_ms() - self.wrote_at_ms).abs())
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
        let is_worth_a_retry = |outcome: &Result<()>| {
            outcome.as_ref().is_err_and(|error| error.state == id_gen_core::SqlState::NOT_IN_TIME)
        };
        self.unwritten = entries
            .into_iter()
            .zip(outcomes)
            .filter(|(_, outcome)| is_worth_a_retry(outcome))
            .map(|(entry, _)| entry)
            .collect();
        self.pause_ms = if is_flood || !self.unwritten.is_empty() { FLOOD_PAUSE_MS } else { PAUSE_MS };
        self.wrote_at_ms = time::steady_ms();
    }
}
