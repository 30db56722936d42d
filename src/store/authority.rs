//! This database as the authority: for its own keeper, and for its members.

use super::protocol::{Answer, Call, Identity, Reply, Request};
use super::{log, marks, membership, workers};
use crate::pg::{encoding, guc, transaction, wait};
use crate::registry::{self, Registration};
use id_gen_core::definition::{Traits, differences};
use id_gen_core::error::quoted;
use id_gen_core::{Error, Result, SqlState, lease};

pub fn serve(request: &Request) -> Result<Reply> {
    match request {
        Request::Claim { identity, period, order, instance_id } => {
            marks::claim(&verified(identity)?, *period, order, instance_id).map(Reply::Range)
        }
        Request::Lease { ring, request: lease::Request::Acquire(request) } => {
            // An instance finds its last lease by name, and this database may not hold all of a member's characters.
            let request = lease::Acquire { instance_id: encoding::as_stored(&request.instance_id), ..request.clone() };
            workers::serve(ring, &lease::Request::Acquire(request)).map(Reply::Lease)
        }
        Request::Lease { ring, request } => workers::serve(ring, request).map(Reply::Lease),
        Request::Verify(identity) => verified(identity).map(|_| Reply::Done),
        Request::Log(entry) => log::write(entry).map(|()| Reply::Done),
        Request::Namespaces => {
            let with_key = |registration: Registration| Ok((registration.row.clone(), registration.key()?));
            registry::all()?.into_iter().map(with_key).collect::<Result<_>>().map(Reply::Namespaces)
        }
    }
}

/// Answers a member. One request's failure leaves the others standing.
pub fn answer(call: &Call) -> Result<Answer> {
    // Whatever the member's role sets: a grant must be durable, a cut-short wait for that must show, and
    // a locked row must not hold up the other requests.
    guc::set_for_transaction(c"synchronous_commit", c"on");
    guc::set_for_transaction(c"client_min_messages", c"warning");
    guc::set_for_transaction(c"lock_timeout", c"50ms");
    guc::set_for_transaction(c"id_gen.wait_timeout", c"50ms");

    if membership::joined()?.is_some() {
        let hint = "Point id_gen.coordinator at that database's own coordinator.";
        return Err(Error::new(SqlState::WRONG_STATE, "the coordinator is itself a member of another", hint));
    }
    transaction::attempt(membership::name_copy)?;
    let names = membership::own_names()?;
    let authority_id = names.into_iter().find(|name| call.authority_id.as_ref().is_none_or(|joined| joined == name));
    let authority_id = authority_id.ok_or_else(|| membership::wrong_authority("id_gen.coordinator names another"))?;
    let serve_alone = |request| {
        wait::check_for_interrupts();
        transaction::attempt(|| serve(request))
    };
    Ok(Answer { authority_id, replies: call.requests.iter().map(serve_alone).collect() })
}

fn verified(identity: &Identity) -> Result<Registration> {
    let registration = registry::find(&identity.namespace)?.ok_or_else(|| {
        Error::new(
            SqlState::WRONG_STATE,
            format!("namespace {} does not exist on the coordinator", quoted(&identity.namespace)),
            "Register namespaces on the coordinator, and call id_gen.sync_namespaces() on each member.",
        )
    })?;
    require_same(&identity.namespace, &identity.traits, &registration.traits(registration.key()?))?;
    Ok(registration)
}

pub fn require_same(namespace: &str, member: &Traits, coordinator: &Traits) -> Result<()> {
    differences(coordinator, member).map_or(Ok(()), |found| {
        let hint = "Use a namespace of another name. If this one has printed nothing here, disable and forget it, then \
                    call id_gen.sync_namespaces().";
        let message = format!("namespace {} differs from the coordinator's", quoted(namespace));
        Err(Error::new(SqlState::WRONG_STATE, message, hint).with_detail(format!("On the coordinator, its {found}.")))
    })
}
