//! How callers ask the keeper to fill a slot, and learn why it could not.

use super::packed::Packed;
use crate::pg::Locked;
use id_gen_core::Error;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// The error of the last attempt, until one succeeds.
#[derive(Default)]
pub struct LastFailure {
    is_set: AtomicBool,
    error: Locked<Packed<448>>,
}

impl LastFailure {
    pub fn record(&self, error: Option<&Error>) {
        if let Some(error) = error {
            let packed = Packed::with_error(error, |error| error);
            self.error.with(|stored| *stored = packed);
        }
        self.is_set.store(error.is_some(), SeqCst);
    }

    pub fn get(&self) -> Option<Error> {
        self.is_set.load(SeqCst).then(|| self.error.with(|stored| *stored).unpack())?
    }
}

/// Each caller draws a ticket. An attempt answers the tickets drawn before it began, so that no
/// caller fails for a cause that was gone when it asked.
#[derive(Default)]
pub struct Demand<Failure = LastFailure> {
    asked: AtomicU64,
    answered: AtomicU64,
    pub failure: Failure,
}

impl<Failure> Demand<Failure> {
    pub fn answer(&self, ticket: u64) {
        self.answered.fetch_max(ticket, SeqCst);
    }

    pub fn ask(&self) -> u64 {
        self.asked.fetch_add(1, SeqCst) + 1
    }

    /// The last ticket drawn.
    pub fn asked(&self) -> u64 {
        self.asked.load(SeqCst)
    }

    pub fn is_answered(&self, ticket: u64) -> bool {
        self.answered.load(SeqCst) >= ticket
    }

    /// The last ticket drawn, unless it is answered.
    pub fn pending(&self) -> Option<u64> {
        Some(self.asked.load(SeqCst)).filter(|ticket| !self.is_answered(*ticket))
    }
}

impl Demand {
    /// A failure that may pass answers nothing: the keeper tries again.
    pub fn conclude(&self, ticket: Option<u64>, failure: Option<&Error>) {
        self.failure.record(failure);
        if failure.is_none_or(|error| error.state.is_final()) {
            self.answer(ticket.unwrap_or(0));
        }
    }
}
