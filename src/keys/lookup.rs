//! A member or a standby may be handed an ID that another server has issued under a key which it has not heard of yet.

use crate::pg::{Event, replay, time, transaction, wait};
use crate::registry::{Namespace, cache};
use crate::requests::{Message, client};
use crate::settings;
use crate::shmem::database;
use id_gen_core::protocol::rotations::KEYS_LAST_MS;
use id_gen_core::{Error, Result};
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;

/// How far the authority's clock is taken to lag at most.
const CLOCK_LAG_MS_MAX: i64 = 60_000;

/// The namespace with every key that `id` can need, or an error.
pub fn with_keys_for(namespace: Rc<Namespace>, id: i64) -> Result<Rc<Namespace>> {
    if !namespace.may_lack_keys || id <= namespace.keyed_through.get() {
        return Ok(namespace);
    }
    let outcome = if transaction::on_standby() { replay_keys(&namespace, id) } else { ask_for_keys(&namespace, id) };
    outcome.map_err(|error| {
        let message = format!("cannot be sure that its key was not rotated: {}", error.message);
        Error { message, ..error }.about(namespace.name())
    })?;
    cache::get(namespace.name())
}

/// Under a key that is missing here, a text reads as no ID, or as another above the boundary.
pub fn with_keys_for_text(namespace: Rc<Namespace>, text: &str) -> Result<Rc<Namespace>> {
    if !namespace.may_lack_keys {
        return Ok(namespace);
    }
    match namespace.decode(text) {
        Ok(decoded) => with_keys_for(namespace, decoded.id),
        Err(_) if namespace.form.depends_on_key(text, |ms| namespace.calendar.day_at(ms)) => {
            with_keys_for(namespace, i64::MAX)
        }
        // A text that is mistyped is so under any key.
        Err(_) => Ok(namespace),
    }
}

fn ask_for_keys(namespace: &Namespace, id: i64) -> Result<()> {
    let asked_at_ms = database::attach()?.keys_asked_at_ms.load(SeqCst);
    let age_ms = time::since_ms(asked_at_ms);
    if age_ms < KEYS_LAST_MS || is_keyed(namespace, id, (asked_at_ms != 0).then(|| time::now_ms() - age_ms))? {
        return Ok(());
    }
    client::send(&Message::Verify(namespace.name().into())).map(drop)
}

/// A rotation takes effect only once the connected standbys have received it.
fn replay_keys(namespace: &Namespace, id: i64) -> Result<()> {
    if is_keyed(namespace, id, replay::last_commit_ms())? {
        return Ok(());
    }
    let received =
        replay::received().ok_or_else(|| Error::transient("this standby is not connected to its primary"))?;
    let has_replayed = wait::until(settings::wait_timeout_ms(), 1000, Event::Standby, || replay::has_reached(received));
    has_replayed.then_some(()).ok_or_else(|| Error::transient("this standby has not replayed what it has received"))
}

/// A boundary lies above all that was granted before it, and a snowflake's also after the time of its rotation.
fn is_keyed(namespace: &Namespace, id: i64, complete_at_unix_ms: Option<i64>) -> Result<bool> {
    let keyed_through = match namespace.lease_key() {
        None => namespace.latest_mark()?,
        Some(key) => {
            let layout = key.ring.layout;
            let slot = database::attach()?.used_lease(&key);
            let own = slot
                .and_then(|slot| Some(slot.counter.last()?.min(layout.greatest_id_at(slot.counter.until_ms() - 1))));
            let old = complete_at_unix_ms.and_then(|at_ms| layout.least_id(at_ms - CLOCK_LAG_MS_MAX));
            own.max(old).unwrap_or(-1)
        }
    };
    // Set before the namespace is read again, which finds any key that came with those grants.
    namespace.keyed_through.set(keyed_through);
    Ok(id <= keyed_through)
}
