//! The keeper's transactions.

use super::message::Message;
use crate::pg::{background, guc, transaction};
use crate::shmem::Attached;
use id_gen_core::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Flushed here and on the synchronous standbys. Anything that an ID depends on needs this.
    Replicated,
    /// For what a failover may lose without harm.
    Local,
}

/// A transaction holds this many savepoints before it slows every snapshot on the server.
pub const JOBS_MAX: usize = 60;

/// Whatever the database or the role sets.
pub fn pin_settings() {
    let settings = [
        (c"application_name", c"id_gen keeper"),
        (c"search_path", c"pg_catalog, pg_temp"),
        (c"default_transaction_isolation", c"read committed"),
        (c"default_transaction_read_only", c"off"),
        (c"exit_on_error", c"off"),
        (c"jit", c"off"),
        (c"statement_timeout", c"0"),
        #[cfg(any(feature = "pg17", feature = "pg18"))]
        (c"transaction_timeout", c"0"),
        // A locked row is tried again later, so that it delays its own namespace alone.
        (c"lock_timeout", c"10ms"),
    ];
    settings.into_iter().for_each(|(name, value)| guc::pin(name, value));
    guc::set_for_session(c"id_gen.wait_timeout", c"10ms");
}

/// Does the jobs in one transaction, and so with one flush. A job that fails leaves the others standing.
pub fn each<Job, T>(durability: Durability, jobs: &[Job], mut work: impl FnMut(&Job) -> Result<T>) -> Vec<Result<T>> {
    if jobs.is_empty() {
        return Vec::new();
    }
    guc::pin(c"synchronous_commit", if durability == Durability::Replicated { c"on" } else { c"local" });
    let outcomes = transaction::run(|| {
        let outcomes: Vec<_> = jobs.iter().map(|job| transaction::attempt(|| work(job))).collect();
        if durability == Durability::Replicated && background::must_stop() {
            return Err(Error::transient("the keeper is stopping"));
        }
        background::watch_for_interrupts();
        Ok(outcomes)
    });
    match outcomes {
        // A replication wait that is cut short looks like a commit, and a failover could undo it.
        Ok(_) if durability == Durability::Replicated && background::was_interrupted() => {
            all_failed(jobs.len(), Error::transient("the keeper's wait for a synchronous standby was cancelled"))
        }
        Ok(outcomes) => outcomes,
        Err(error) => all_failed(jobs.len(), error),
    }
}

/// Answers the mailbox's requests of one kind, with what `reply` makes of each once it is durable. True if there was one.
pub fn serve<Job, T, Reply: serde::Serialize>(
    database: &Attached,
    pick: impl Fn(Message) -> Option<Job>,
    work: impl Fn(&Job) -> Result<T>,
    reply: impl Fn(&Job, T) -> Reply,
) -> bool {
    let requests = database.mailbox().collect(pick);
    for batch in requests.chunks(JOBS_MAX) {
        let outcomes = each(Durability::Replicated, batch, |(_, job)| work(job));
        batch
            .iter()
            .zip(outcomes)
            .for_each(|((reply_to, job), outcome)| reply_to.send(outcome.map(|it| reply(job, it))));
        database.progress.wake_all();
    }
    !requests.is_empty()
}

pub fn all_failed<T>(count: usize, error: Error) -> Vec<Result<T>> {
    (0..count).map(|_| Err(error.clone())).collect()
}
