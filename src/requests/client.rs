//! A backend's side of the keeper: asking, and waiting for a bounded time.

use super::launch;
use super::message::Message;
use crate::pg::process::wait::Waiter;
use crate::pg::{Event, process, time, transaction, wait};
use crate::registry::role;
use crate::settings;
use crate::shmem::backlog::Likeness;
use crate::shmem::demand::Demand;
use crate::shmem::{Attached, PinnedLease, PinnedNamespace, database};
use crate::store::log::Entry;

use id_gen_core::{Error, Result, SqlState};
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::SeqCst;

/// How long a waiter sleeps before it checks that the keeper still runs.
const SLEEP_MS: i64 = 20;
const RESEND_AFTER_US: i64 = 10_000;

/// One wait, which ends by `id_gen.wait_timeout`.
pub struct Wait {
    database: Attached,
    event: Event,
    deadline_ms: i64,
    ticket: Option<u64>,
    waiter: Option<Waiter<'static>>,
}

impl Wait {
    pub fn new(database: Attached, event: Event) -> Result<Self> {
        if process::is_being_upgraded() {
            let message = "no keeper runs while the server is in binary upgrade mode";
            return Err(Error::wrong_state(message, "Call it once pg_upgrade has finished."));
        }
        role::require_authority_in_reach()?;
        let deadline_ms = time::steady_ms() + settings::wait_timeout_ms();
        Ok(Self { database, event, deadline_ms, ticket: None, waiter: None })
    }

    /// Asks the keeper to fill a buffer, or sleeps until it may have. The caller looks again after each call.
    pub fn for_segment(&mut self, slot: &PinnedNamespace) -> Result<()> {
        let database = self.database;
        self.for_demand(&slot.demand, || database.ask_for_segment(slot))
    }

    /// The same for a lease.
    pub fn for_lease(&mut self, slot: &PinnedLease) -> Result<()> {
        self.for_demand(&slot.demand, || slot.demand.ask())
    }

    fn for_demand(&mut self, demand: &Demand, ask: impl FnOnce() -> u64) -> Result<()> {
        match self.ticket {
            None => {
                self.ticket = Some(ask());
                launch::wake(&self.database);
            }
            Some(ticket) if demand.is_answered(ticket) => {
                self.ticket = None;
                return match demand.failure.get() {
                    Some(failure) if failure.state.is_final() => Err(failure),
                    _ => Ok(()),
                };
            }
            Some(_) => {}
        }
        self.sleep(|| demand.failure.get())
    }

    fn sleep(&mut self, cause: impl FnOnce() -> Option<Error>) -> Result<()> {
        let left_ms = self.deadline_ms - time::steady_ms();
        if left_ms <= 0 {
            return Err(self.timed_out(cause()));
        }
        launch::start_if_absent(&self.database);
        match &self.waiter {
            // The caller looks once more, as the answer may have come before this.
            None => self.waiter = Some(self.database.progress.listen()),
            Some(waiter) => waiter.sleep(left_ms.min(SLEEP_MS), self.event),
        }
        Ok(())
    }

    fn timed_out(&self, cause: Option<Error>) -> Error {
        let what = match self.event {
            Event::Segment => "no segment",
            Event::Lease => "no worker lease",
            _ => "no answer from the keeper",
        };
        let keeper = &self.database.keeper;
        let (detail, hint) = match (keeper.pid.load(SeqCst), cause.or_else(|| self.database.coordinator_failure.get()))
        {
            (0, _) if keeper.found_no_slot.load(SeqCst) => (
                "No background process slot is free for the keeper.".into(),
                "Raise max_worker_processes, or retry.".into(),
            ),
            (0, _) if keeper.wanted_since_ms.load(SeqCst) != 0 && keeper.launched_at_ms.load(SeqCst) == 0 => (
                "The keepers of other databases have not made room for this one's.".into(),
                "Raise id_gen.max_keepers, or retry.".into(),
            ),
            (_, Some(cause)) => (format!("The last attempt failed: {cause}."), cause.hint),
            (0, None) => ("The keeper has not started.".into(), "Retry. If it goes on, read the server's log.".into()),
            (pid, None) => (
                format!(
                    "The keeper, process {pid}, has not answered. It may be waiting for a synchronous standby, the disk or the coordinator."
                ),
                "Retry. If it goes on, look for that process in pg_stat_activity.".to_owned(),
            ),
        };
        let message = format!("{what} came within id_gen.wait_timeout ({} ms)", settings::wait_timeout_ms());
        Error::new(SqlState::NOT_IN_TIME, message, hint).with_detail(detail)
    }
}

/// Asks for a slot to be filled, and does not wait.
pub fn prefetch(database: &Attached, slot: &PinnedNamespace) {
    database.ask_for_segment(slot);
    launch::wake(database);
}

/// Returns once the keeper has committed what the request asks for.
pub fn send(request: &Message) -> Result<bool> {
    ask(request)
}

/// `send`, for a request whose reply is a `T`.
pub fn ask<T: serde::de::DeserializeOwned>(request: &Message) -> Result<T> {
    let database = database::attach()?;
    let mut wait = Wait::new(database, Event::Keeper)?;
    let mut cause = None;
    loop {
        let sent = database.mailbox().send(request)?;
        launch::wake(&database);
        let answer = loop {
            match sent.reply() {
                Some(answer) => break answer,
                None => wait.sleep(|| cause.clone())?,
            }
        };
        match answer {
            Err(failure) if !failure.state.is_final() => cause = Some(failure),
            answer => return answer,
        }
        wait::sleep_us(RESEND_AFTER_US, Event::Keeper);
    }
}

/// Leaves a log row for the keeper, so that it outlives a rollback. A standby keeps no log.
pub fn log_later(database: &Attached, entry: &Entry, state: SqlState, is_registered: bool) {
    if transaction::on_standby() {
        return;
    }
    let hasher = foldhash::fast::FixedState::default();
    let likeness = Likeness {
        failure: hasher.hash_one((entry.issue_type, &entry.namespace, state.0)),
        caller: hasher.hash_one(&entry.caller.name),
        request: hasher.hash_one(&entry.caller),
        is_registered,
    };
    if database.backlog().add(likeness, entry) { launch::wake(database) } else { launch::start_if_absent(database) }
}
