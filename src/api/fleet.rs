//! Coordinators and their members.

use crate::issue::uncommitted;
use crate::keys::{rotate, rotations};
use crate::monitor::disposable;
use crate::pg::{Timestamp, Trigger, report, sql_functions, transaction, trigger_function};
use crate::registry::cache;
use crate::requests::{Peer, coordinator};
use crate::shmem::{clients, database};
use crate::store::{Tables, authority, log, namespaces};
use crate::{registry, shmem, store};
use id_gen_core::authority::membership;
use id_gen_core::protocol::{Call, Reply, Request, unexpected_reply, wire};
use id_gen_core::{Error, Result, SqlState};
use serde_json::json;

trigger_function!(restore_membership, restore_row);

/// A template's copy takes its own name first, or it would later take the dump's names for its template's.
fn restore_row(trigger: &mut Trigger) -> Result<()> {
    membership::name_copy(&mut Tables)?;
    if let (Some(role), Some(name)) = (trigger.get("role")?, trigger.get("authority_id")?)
        && store::membership::has(&role, &name)?
    {
        trigger.skip_row();
    }
    Ok(())
}

/// A member's first code is the first of a coordinator that is a template's copy, too.
fn with_own_keys(mut call: Call<Result<Request>>) -> Call<Result<Request>> {
    for request in &mut call.requests {
        if let Ok(Request::Reserve(reservation)) = request
            && let Ok(namespace) = cache::get(&reservation.identity.namespace)
            && let Err(error) = rotate::leave_template_key(&namespace)
        {
            *request = Err(error);
        }
    }
    call
}

sql_functions! {
    fn sync_namespaces() -> Result<bool> {
        shmem::require_preloaded()?;
        transaction::require_writable("copy namespaces")?;
        let mut coordinator = match coordinator::connect_once()? {
            Some(Peer::Coordinator(coordinator)) => coordinator,
            Some(Peer::Itself) => return Ok(false),
            None => {
                let hint = "Set it to the coordinator's connection string, and reload.";
                return Err(Error::wrong_state("id_gen.coordinator is not set", hint));
            }
        };
        let answer = coordinator.ask(Request::Namespaces)?;
        let mut has_copied = false;
        for reply in answer.replies {
            let Reply::Namespaces(rows) = reply? else { return Err(unexpected_reply()) };
            for (row, key) in rows {
                let name = row.namespace.clone().unwrap_or_default();
                match transaction::attempt(|| namespaces::import(row, key, None)) {
                    Err(error) if error.state == SqlState::UNTRANSLATABLE => report::warn(&error.about(&name)),
                    outcome => has_copied |= outcome?,
                }
            }
        }
        rotations::copy_all(&answer.rotations.unwrap_or_default())?;
        // From now on, granting to itself would repeat the coordinator's IDs.
        let was_member = store::membership::joined()?.is_some();
        uncommitted::note_joining();
        membership::join(&mut Tables, &answer.authority_id)?;
        if !was_member {
            // Sessions cache whether a database that has handed over or taken over is a member.
            registry::announce_change()?;
        }
        Ok(has_copied)
    }

    fn forget_holders(before: Timestamp) -> Result<bool> {
        store::holders::forget(before).map(|()| true)
    }

    fn detach() -> Result<bool> {
        transaction::require_writable("detach")?;
        let Some(authority_id) = store::membership::joined()? else { return Ok(false) };
        log::admin(None, json!({ "action": "detach", "old": { "authority_id": authority_id } }))?;
        store::membership::require_margins()?;
        database::attach()?.drop_buffers();
        registry::announce_change()?;
        report::warn(&Error::warning("detaching is no cutover: beyond a margin, this database's IDs can repeat those of its coordinator and the other members",
            "To take the coordinator's place, call id_gen.hand_over() there and id_gen.take_over() here instead.",
        ));
        store::membership::leave()
    }

    fn serve(call: Vec<u8>) -> Result<String> {
        shmem::require_preloaded()?;
        clients::note_member();
        disposable::note_call();
        Ok(wire::encode_answer(&wire::decode_call(&call).and_then(|call| authority::answer(with_own_keys(call)))))
    }
}
