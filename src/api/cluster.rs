//! Coordinators and their members.

use crate::keeper::coordinator::{self, Reached};
use crate::pg::call::sql_functions;
use crate::pg::libpq::Patience;
use crate::pg::transaction;
use crate::pg::trigger::{Trigger, trigger_function};
use crate::registry::{self, Registration, Row};
use crate::store::protocol::{Call, Reply, Request, misfit};
use crate::store::{authority, log, membership, namespaces};
use crate::{settings, shmem};
use id_gen_core::error::quoted;
use id_gen_core::text::Key;
use id_gen_core::{Error, Result, SqlState};
use serde_json::json;

/// Copies one of the coordinator's namespaces. False if it is here already, and the same.
fn copy(row: Row, key: Option<Key>) -> Result<bool> {
    let theirs = Registration::new(registry::namespaces_table()?, row)?;
    if namespaces::copy(&theirs.row, key)? {
        return Ok(true);
    }
    let ours = registry::find(theirs.name())?.ok_or_else(|| {
        let message =
            format!("the prefix of the coordinator's namespace {} belongs to another here", quoted(theirs.name()));
        Error::new(SqlState::WRONG_STATE, message, "Disable and forget the namespace that has this prefix here.")
    })?;
    authority::require_same(ours.name(), &ours.traits(ours.key()?), &theirs.traits(key)).map(|()| false)
}

/// With escapes, which pass through any encoding.
fn ascii_json(value: &serde_json::Value) -> String {
    let escape = |unit: u16| if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    value.to_string().encode_utf16().map(escape).collect()
}

trigger_function!(restore_membership, restore_row);

/// A template's copy takes its own name first, or it would later take the dump's names for its template's.
fn restore_row(trigger: &mut Trigger) -> Result<()> {
    membership::name_copy()?;
    if let (Some(role), Some(name)) = (trigger.get("role")?, trigger.get("authority_id")?)
        && membership::has(&role, &name)?
    {
        trigger.skip_row();
    }
    Ok(())
}

sql_functions! {
    fn sync_namespaces() -> Result<bool> {
        shmem::require_preloaded()?;
        transaction::require_writable("copy namespaces")?;
        let mut coordinator = match coordinator::reach_once()? {
            Some(Reached::Coordinator(coordinator)) => coordinator,
            Some(Reached::Itself) => return Ok(false),
            None => {
                let hint = "Set it to the coordinator's connection string, and reload.";
                return Err(Error::new(SqlState::WRONG_STATE, "id_gen.coordinator is not set", hint));
            }
        };
        let call = Call { authority_id: membership::joined()?, requests: vec![Request::Namespaces] };
        let answer = coordinator.call(&call, &mut Patience { wait_ms_max: settings::wait_timeout_ms(), meanwhile: &mut || Ok(()) })?;
        let mut has_copied = false;
        for reply in answer.replies {
            let Reply::Namespaces(rows) = reply? else { return Err(misfit()) };
            for (row, key) in rows {
                has_copied |= copy(row, key)?;
            }
        }
        // From now on, claiming by itself would repeat the coordinator's IDs.
        membership::join(&answer.authority_id)?;
        Ok(has_copied)
    }

    fn detach() -> Result<bool> {
        transaction::require_writable("detach")?;
        let Some(authority_id) = membership::joined()? else { return Ok(false) };
        log::admin(None, json!({ "action": "detach", "old": { "authority_id": authority_id } }))?;
        membership::leave()
    }

    fn serve(call: Vec<u8>) -> Result<String> {
        shmem::require_preloaded()?;
        let answer = serde_json::from_slice(&call).map_err(|cause| {
            Error::new(SqlState::WRONG_STATE, format!("the coordinator cannot read the call: {cause}"), "Upgrade id_gen on the coordinator first.")
        });
        Ok(ascii_json(&json!(answer.and_then(|call| transaction::attempt(|| authority::answer(&call))))))
    }
}
