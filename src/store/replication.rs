//! Waiting until the connected standbys have a step that a failover must not lose. One that stays silent is given up.

use crate::pg::{Event, Listener, Local, Outcome, standbys, time, wait};
use crate::settings;
use id_gen_core::{Error, Result};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

/// How long one attempt may hold up the keeper's other work.
const ATTEMPT_MS: i64 = 5;
const POLL_US: i64 = 200;

/// An incarnation, a period and a version of its mark.
type Step = (i64, i32, i64);

struct Wait {
    position: u64,
    deadline_ms: i64,
}

static WAITS: Local<RefCell<BTreeMap<Step, Wait>>> = Local::new(RefCell::new(BTreeMap::new()));

impl Wait {
    /// It ends early enough for a caller with that timeout to get its answer.
    fn begin(timeout_ms: i64) -> Self {
        Self { position: standbys::wal_position(), deadline_ms: time::steady_ms() + timeout_ms - timeout_ms / 5 }
    }

    /// False if `until_ms` comes first.
    fn ends_by(&self, until_ms: i64) -> bool {
        while !standbys::have(self.position) {
            match time::steady_ms() {
                now_ms if now_ms >= self.deadline_ms => {
                    pgrx::log!("id_gen goes on without a standby that has not answered within id_gen.wait_timeout");
                    break;
                }
                now_ms if now_ms >= until_ms => return false,
                _ => wait::sleep_us(POLL_US, Event::Standby),
            }
        }
        true
    }
}

/// The timeout, if this transaction's commit is to wait.
static AT_COMMIT: Local<Cell<Option<i64>>> = Local::new(Cell::new(None));

/// It runs before the transaction's locks are released, and before other sessions are told of its changes.
pub const LISTENER: Listener = Listener {
    after_end: |outcome| {
        if let Some(timeout_ms) =
            AT_COMMIT.take().filter(|_| outcome == Outcome::Committed && standbys::are_connected())
        {
            Wait::begin(timeout_ms).ends_by(i64::MAX);
        }
    },
    ..Listener::IDLE
};

pub fn wait_at_commit(timeout_ms: i64) {
    AT_COMMIT.set(Some(timeout_ms));
}

/// For a step that had better not be taken than be lost.
pub fn require_answering_standbys() -> Result<()> {
    if !standbys::are_connected() {
        return Ok(());
    }
    standbys::write_probe();
    let wait = Wait { position: standbys::wal_position(), deadline_ms: i64::MAX };
    if wait.ends_by(time::steady_ms() + settings::wait_timeout_ms()) {
        return Ok(());
    }
    let hint = "Retry when pg_stat_replication shows every standby to keep up, or disconnect the one that does not.";
    Err(Error {
        hint: hint.into(),
        ..Error::transient("a connected standby has not answered within id_gen.wait_timeout")
    })
}

/// Whether the connected standbys have that position, now or after a short wait. A silent one is not given up.
pub fn arrives_soon(position: u64) -> bool {
    Wait { position, deadline_ms: i64::MAX }.ends_by(time::steady_ms() + ATTEMPT_MS)
}

/// For a process that serves others, and so asks again rather than waits.
pub fn require_on_standbys(step: Step) -> Result<()> {
    let earlier = WAITS.borrow_mut().remove(&step);
    if !standbys::are_connected() {
        return Ok(());
    }
    let is_first = earlier.is_none();
    let wait = earlier.unwrap_or_else(|| Wait::begin(settings::server_wait_timeout_ms()));
    if wait.ends_by(time::steady_ms() + if is_first { ATTEMPT_MS } else { 0 }) {
        return Ok(());
    }
    WAITS.borrow_mut().insert(step, wait);
    Err(Error::transient("a standby does not have its registration or its last advance yet"))
}
