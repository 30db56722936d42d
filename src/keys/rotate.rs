//! `id_gen.rotate_key`. The keeper commits it as it does a grant, and between two of them.

use super::rotations;
use crate::pg::{Event, guc, wait};
use crate::registry::{Registration, hand_over, stored_rotations};
use crate::requests::{Durability, Message, client, commit, coordinator, pick, skip_buffered};
use crate::shmem::{Attached, NamespaceKey, database};
use crate::store::key_notes::{KEY_LOADED, USE_LOADED};
use crate::store::log::Caller;
use crate::store::{Tables, changes, key_notes, log, replication, template_keys, workers};
use crate::{registry, settings};
use id_gen_core::authority::marks;
use id_gen_core::keys::rotation::{self, Rotation};
use id_gen_core::protocol::rotations::KEYS_LAST_MS;
use id_gen_core::{Error, Result, SqlState};
use serde_json::json;
use std::sync::atomic::Ordering::SeqCst;

/// True if there was a request.
pub fn serve(database: &Attached) -> bool {
    let requests =
        database.mailbox().collect(pick!(Message::Rotate { key, caller, if_inherited } => (key, caller, if_inherited)));
    let had_requests = !requests.is_empty();
    for (reply_to, (key, caller, if_inherited)) in requests {
        let outcome = commit::each(Durability::Replicated, &[caller], |caller| {
            match if_inherited && !template_keys::is_inherited(&key.name)? {
                true => Ok((-1, false)),
                false => rotate(&key, caller.clone()),
            }
        })
        .remove(0);
        if let Ok((boundary, true)) = outcome {
            skip_buffered(database, &key, 0, boundary);
        }
        database.rotating_since_ms.store(0, SeqCst);
        reply_to.send(outcome.map(|(boundary, _)| boundary));
        database.progress.wake_all();
    }
    had_requests
}

/// Has the keeper rotate a key, and returns the boundary.
pub fn ask(registration: &Registration, if_inherited: bool) -> Result<i64> {
    replication::require_answering_standbys()?;
    // Here, so that the keeper need not wait.
    outlast_answers(stored_rotations::announce(&database::attach()?));
    let request = Message::Rotate { key: registration.slot_key(), caller: log::caller(), if_inherited };
    client::ask(&request)
}

/// So a member knows that its keys are complete for `KEYS_LAST_MS` after each call that it has begun.
fn outlast_answers(held_for_ms: i64) {
    wait::until(KEYS_LAST_MS + 1 - held_for_ms, 5000, Event::Keeper, || false);
}

/// Before a grant. Each copy of a template would otherwise print the same codes.
pub fn leave_template_key(registration: &Registration) -> Result<()> {
    if registration.definition.is_always_hidden()
        && !settings::DISPOSABLE.get()
        && !registry::Role::current()?.is_dependent()
        && template_keys::is_inherited(registration.name())?
        && coordinator::why_member()?.is_none()
    {
        ask(registration, true)?;
    }
    Ok(())
}

pub fn refusal_on_member() -> Error {
    let hint = "Call it on the coordinator, which passes the new key on to its members.";
    Error::wrong_state("a member cannot rotate a key", hint)
}

/// The boundary, and whether it is a counter's.
fn rotate(key: &NamespaceKey, caller: Caller) -> Result<(i64, bool)> {
    // It must outlast the members' calls that are being answered.
    guc::with_setting(c"lock_timeout", c"200ms", stored_rotations::lock_for_change)?;
    outlast_answers(stored_rotations::announce(&database::attach()?));
    hand_over::current()?.allow_writing()?;
    rotations::hold_registration(&key.name)?;
    let registration = registry::find_by_slot_key(key)?.ok_or_else(registry::gone)?;
    if registry::Role::current()?.is_dependent() {
        return Err(refusal_on_member());
    }
    let (name, layout) = (registration.name(), registration.definition.kind.layout());
    registration.key()?;
    let earlier = stored_rotations::of(name)?;
    let granted = match layout {
        Some(layout) => {
            let margin_ms = if rotations::has_lease_in_doubt(layout)? { settings::LEASE_TTL_MS.get() } else { 0 };
            workers::greatest_leased(&registration, layout, margin_ms.into())?
        }
        None => marks::resume_point(&mut Tables, &registration, 0, registration.id_max)?,
    };
    let boundary = granted.max(earlier.last().map_or(-1, |last| last.boundary)).saturating_add(1);
    rotation::check_next(&registration.definition, &earlier, boundary)?;
    if boundary >= registration.id_max {
        let message = format!("all IDs up to its max_capacity of {} are granted", registration.id_max);
        return Err(Error::new(SqlState::USED_UP, message, "Raise max_capacity in id_gen.id_namespace first."));
    }
    rotations::insert(name, &Rotation { boundary, key: rand::random() })?;
    template_keys::note_own(name)?;
    replication::wait_at_commit(settings::server_wait_timeout_ms());
    if layout.is_some() {
        // No mark shows that its first key is in use, and a dump's must not replace that.
        [KEY_LOADED, USE_LOADED].into_iter().try_for_each(|fact| key_notes::add(name, fact))?;
    } else {
        marks::lift(&mut Tables, &registration, 0, boundary)?;
        changes::note_advance(name, 0, boundary)?;
    }
    log::write(&log::admin_entry(caller, Some(name), &json!({ "action": "rotate_key", "boundary": boundary })))?;

    Ok((boundary, layout.is_none()))
}
