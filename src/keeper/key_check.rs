//! A member may be handed an ID that another server has issued under a key which it has not heard of yet.

use super::client;
use super::request::Request;
use crate::pg::local::Local;
use crate::pg::time;
use crate::registry::{Namespace, cache};
use crate::shmem::database::{self, Attached};
use id_gen_core::Result;
use id_gen_core::protocol::rotations::KEYS_LAST_MS;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;

/// How far the coordinator's clock is taken to lag at most.
const CLOCK_LAG_MS_MAX: i64 = 60_000;

/// The namespace with every key that `id` can need; none stands for any ID. In an outage, it has the keys that are here.
pub fn with_keys_for(namespace: Rc<Namespace>, id: Option<i64>) -> Result<Rc<Namespace>> {
    if !namespace.may_lack_keys || id.is_some_and(|id| id <= namespace.keyed_through.get()) {
        return Ok(namespace);
    }
    let database = database::attach()?;
    let asked_at_ms = database.keys_asked_at_ms.load(SeqCst);
    let age_ms = time::steady_ms().abs_diff(asked_at_ms);
    if age_ms >= KEYS_LAST_MS {
        let asked_at_unix_ms = (asked_at_ms != 0).then(|| time::now_ms() - age_ms as i64);
        let keyed_through = keyed_through(&namespace, asked_at_unix_ms)?;
        // Set before the namespace is read again, which finds any key that came with those grants.
        namespace.keyed_through.set(keyed_through);
        if id.is_none_or(|id| id > keyed_through) && database.coordinator_failure.get().is_none() {
            ask(database, namespace.name());
        }
    }
    cache::get(namespace.name())
}

/// A query must not wait anew for each of its rows.
fn ask(database: Attached, name: &str) {
    const PAUSE_MS: u64 = 10_000;
    static TIMED_OUT_AT_MS: Local<Cell<Option<i64>>> = Local::new(Cell::new(None));
    if TIMED_OUT_AT_MS.get().is_none_or(|at_ms| time::steady_ms().abs_diff(at_ms) >= PAUSE_MS) {
        let outcome = client::send(database, &Request::Verify(name.into()));
        TIMED_OUT_AT_MS.set(outcome.is_err_and(|error| !error.state.is_final()).then(time::steady_ms));
    }
}

/// A boundary lies above all that was granted before it, and a snowflake's also after the time of its rotation.
fn keyed_through(namespace: &Namespace, asked_at_unix_ms: Option<i64>) -> Result<i64> {
    let Some(key) = namespace.lease_key() else { return namespace.latest_mark() };
    let own = database::attach()?.used_lease(&key).and_then(|slot| slot.counter.last());
    let old = asked_at_unix_ms.and_then(|at_ms| key.ring.layout.least_id(at_ms - CLOCK_LAG_MS_MAX));
    Ok(own.max(old).unwrap_or(-1))
}
