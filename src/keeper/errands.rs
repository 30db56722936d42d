//! The keeper's writes that need no authority: log rows and `advance`.

use super::commit::{self, Durability, JOBS_MAX};
use super::letter::{Advance, Letter};
use crate::pg::{time, transaction};
use crate::registry;
use crate::shmem::database::Attached;
use crate::shmem::slots::NamespaceKey;
use crate::store::log::{self, Caller, Entry};
use id_gen_core::Result;

/// After this many failures at once, the next ones are left to fold for `FLOOD_PAUSE_MS`.
const FLOOD: i64 = 20;
const FLOOD_PAUSE_MS: i64 = 2000;
const PAUSE_MS: i64 = 50;

/// Commits the rows of audited IDs, all with one flush. A standby's go to the coordinator instead.
pub fn write_audit_rows(database: &Attached) -> bool {
    let on_standby = transaction::on_standby();
    serve(database, |letter| matches!(letter, Letter::Log(_)) && !on_standby)
}

/// Not while a claim is out: its grant could be for a period that this does not see buffered yet.
pub fn advance(database: &Attached) -> bool {
    serve(database, |letter| matches!(letter, Letter::Advance(_)))
}

/// True if there was a letter.
fn serve(database: &Attached, is_wanted: impl Fn(&Letter) -> bool) -> bool {
    let mut letters = database.mailbox().collect(is_wanted);
    let had_letters = !letters.is_empty();
    while !letters.is_empty() {
        let batch: Vec<_> = letters.drain(..letters.len().min(JOBS_MAX)).collect();
        let outcomes = commit::each(Durability::Replicated, &batch, |(_, letter)| write(letter));
        for ((address, letter), outcome) in batch.into_iter().zip(outcomes) {
            address.send(outcome.map(|(changed, key)| match (letter, key) {
                (Letter::Advance(advance), Some(key)) => skip_buffered(database, &key, &advance) || changed,
                _ => changed,
            }));
        }
        database.progress.wake_all();
    }
    had_letters
}

/// Whether it changed a row, and the slot whose buffer may now hold IDs that are too low.
fn write(letter: &Letter) -> Result<(bool, Option<NamespaceKey>)> {
    match letter {
        Letter::Log(entry) => log::write(entry).map(|()| (true, None)),
        Letter::Advance(advance) => {
            let registration = registry::get(&advance.namespace)?;
            Ok((
                advance.write(&registration)?,
                registration.definition.kind.has_segments().then(|| registration.slot_key()),
            ))
        }
        Letter::Verify(_) => Ok((false, None)),
    }
}

fn skip_buffered(database: &Attached, key: &NamespaceKey, advance: &Advance) -> bool {
    let Some(slot) = database.used_namespace(key) else { return false };
    let view = slot.view.read().filter(|view| view.period == advance.period);
    view.is_some_and(|view| slot.buffer.skip_past(advance.past.saturating_add(view.offset)))
}

/// The log rows that nobody waits for.
#[derive(Default)]
pub struct Scribe {
    unwritten: Vec<Entry>,
    wrote_at_ms: i64,
    pause_ms: i64,
}

impl Scribe {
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
            self.unwritten.extend(rows.into_iter().map(|(entry, fold)| entry.folded(fold)));
            self.unwritten.extend((overflow > 0).then(|| Entry::overflow(keeper.clone(), overflow)));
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
