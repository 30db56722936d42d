//! Every decision on marks, margins, leases and membership, over a `Storage`.
//!
//! The extension runs this on its tables, and the simulation in memory. Each function runs in its caller's
//! transaction, and what it grants may be used only once that is durable.

pub mod client_leases;
pub mod cutover;
pub mod give_back;
pub mod leases;
pub mod marks;
pub mod member;
pub mod membership;
pub mod pace;
pub mod private_lease;
pub mod stamp;
pub mod storage;
pub mod worker;

use crate::protocol::{Answer, Call, Identity, Reply, Request, Reservation};
use crate::{Error, Result, quoted};
use storage::{Namespace, Storage};

/// Serves this database's own keeper, or one request of a member.
pub fn serve(storage: &mut impl Storage, request: &Request) -> Result<Reply> {
    cutover::admit(storage, request)?;
    match request {
        Request::Reserve(reservation) => {
            let namespace = verified(storage, &reservation.identity)?;
            storage.wait_for_turn(&namespace);
            marks::reserve(storage, &namespace, reservation).map(Reply::Range)
        }

        Request::Lease { ring, request } => leases::serve(storage, ring, request).map(Reply::Lease),
        Request::ClientLease(request) => client_leases::serve(storage, request).map(Reply::ClientLease),
        Request::Verify(identity) => verified(storage, identity).map(|_| Reply::Done),
        Request::Log(entry) => storage.write_log(entry).map(|()| Reply::Done),
        Request::Namespaces => storage.export_namespaces().map(Reply::Namespaces),
        Request::TakeOver { taker, step } => cutover::serve(storage, taker, step),
        Request::Heartbeat(heartbeat) => storage.note_member(heartbeat).map(|()| Reply::Noted(Vec::new())),
        Request::GiveUp { instance_id, token, kept } => {
            storage.give_up(instance_id, *token, kept.as_deref()).map(|()| Reply::Done)
        }
        Request::Follow { since, names } => storage.export_changes(since.as_ref(), names).map(Reply::Changes),
    }
}

/// Answers a member. One request's failure leaves the others standing.
pub fn answer(storage: &mut impl Storage, call: Call<Result<Request>>) -> Result<Answer> {
    // Under a savepoint, a lock timeout comes back as a refusal that names the table.
    let authority_id = storage.savepoint(|storage| membership::admit(storage, call.authority_id.as_deref()))?;
    let serve_alone = |request: Result<Request>| {
        request.and_then(|request| storage.savepoint(|storage| serve_member(storage, &request)))
    };
    Ok(Answer { authority_id, rotations: None, replies: call.requests.into_iter().map(serve_alone).collect() })
}

fn serve_member(storage: &mut impl Storage, request: &Request) -> Result<Reply> {
    let reply = serve(storage, request)?;
    if let (Request::Reserve(Reservation { identity, period: 0, instance_id, .. }), Reply::Range(Some(_))) =
        (request, &reply)
    {
        storage.add_holder(&identity.namespace, instance_id)?;
    }
    Ok(reply)
}

fn verified<S: Storage>(storage: &mut S, identity: &Identity) -> Result<S::Namespace> {
    let namespace = storage.find_namespace(&identity.namespace)?.ok_or_else(|| {
        Error::wrong_state(
            format!("namespace {} does not exist on the coordinator", quoted(&identity.namespace)),
            "Register namespaces on the coordinator, and call id_gen.sync_namespaces() on each member.",
        )
    })?;
    identity.require_same(&namespace.identity()?)?;
    Ok(namespace)
}
