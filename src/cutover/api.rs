//! Moving an authority to another database.

use super::{rows, take_over};
use crate::issue::uncommitted;
use crate::pg::call::value::Name;
use crate::pg::{Trigger, role, sql_functions, transaction, trigger_function};
use crate::registry::hand_over;
use crate::store::{log, replication, rights};
use crate::{registry, settings, shmem};
use id_gen_core::{Error, Result, quoted};
use serde_json::json;

/// Also waits for every transaction that writes counters, claims or events, and for other steps of a cutover.
fn begin(function: &str) -> Result<()> {
    rights::require_superuser(function)?;
    shmem::require_preloaded()?;
    transaction::require_writable(format_args!("call id_gen.{function}"))?;
    hand_over::wait_for_writers()
}

trigger_function!(restore_cutover, restore_row);

fn restore_row(trigger: &mut Trigger) -> Result<()> {
    if rows::has(&trigger.get("hand_over_id")?.unwrap_or_default())? {
        trigger.skip_row();
    }
    registry::announce_change()
}

sql_functions! {
    fn hand_over(successor: Option<Name>) -> Result<bool> {
        let successor = successor.map(|name| name.0);
        if let Some(name) = successor.as_deref().filter(|name| role::find(name).is_none()) {
            let hint = "Name the role in the successor's id_gen.coordinator, in its own letter case, without double quotes.";
            return Err(Error::bad_argument(format!("role {} does not exist", quoted(name)), hint));
        }
        begin("hand_over")?;
        hand_over::wait_for_grants()?;
        let has_changed = match hand_over::current()?.hand_over {
            Some(hand_over) => rows::change_successor(&hand_over.id, successor.as_deref())?,
            None if registry::Role::current()?.is_dependent() => {
                let message = "this database is a member, and has nothing to hand over";
                return Err(Error::wrong_state(message, "Call id_gen.hand_over() on its coordinator."));
            }
            None => rows::hand_over(successor.as_deref())?,
        };
        if has_changed {
            log::admin(None, json!({ "action": "hand_over", "successor": successor }))?;
            replication::wait_at_commit(settings::wait_timeout_ms());
        }
        Ok(has_changed)
    }

    fn take_over() -> Result<bool> {
        begin("take_over")?;
        let has_taken_over = take_over::take_over()?;
        if has_taken_over {
            uncommitted::note_take_over();
            log::admin(None, json!({ "action": "take_over" }))?;
        }
        Ok(has_taken_over)
    }

    fn resume() -> Result<bool> {
        begin("resume")?;
        let Some(hand_over) = hand_over::current()?.hand_over else { return Ok(false) };
        if let Some(taker) = hand_over.taken_by {
            return Err(Error::wrong_state(format!("cannot resume, as {} has taken over", quoted(&taker)),
                "To go back, make this database a member of that one, hand over there, and take over here.",
            ));
        }
        log::admin(None, json!({ "action": "resume" }))?;
        rows::resume()
    }
}
