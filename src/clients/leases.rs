//! `id_lease`, `id_lease_end` and `id_gen.set_aside_workers`.

use crate::issue::full;
use crate::pg::{CallSite, Record, RowNotes, Timestamp, sql_functions, transaction, transaction_end};
use crate::registry::{Namespace, hand_over};
use crate::requests::{Message, Peer, catch_up, client, coordinator};
use crate::store::{client_workers, log, membership, replication, rights};
use crate::{settings, shmem};
use id_gen_core::lease::Ring;
use id_gen_core::lease::client::{ClientReply, ClientRequest, DURATION_MS_MAX, HOLDER_BYTES_MAX, Lease};
use id_gen_core::protocol::{Reply, Request, unexpected_reply};
use id_gen_core::{About, Error, Kind, Result, SqlState};
use pgrx::datetime::Interval;
use serde_json::json;
use uuid::Uuid;

fn ring_of(namespace: &Namespace) -> Result<Ring> {
    let is_leased = |kind: &Kind| kind.description().has_client_leases;
    let hint = |only| format!("Only {only} has them. Fetch other IDs in batches.");
    namespace.definition.require(is_leased, "leases for clients", hint)?;
    let ring = namespace.lease_key().ok_or_else(|| namespace.definition.has_no("layout"))?.ring;
    ring.layout.check_holds(ring.datacenter_code).map(|()| ring)
}

/// The reply is durable, whatever becomes of this transaction.
fn ask(request: ClientRequest) -> Result<ClientReply> {
    let peer = if hand_over::current()?.is_successor { None } else { coordinator::connect_once()? };
    let Some(Peer::Coordinator(mut coordinator)) = peer else {
        if membership::joined()?.is_some() {
            let hint = "Set it to the coordinator's connection string, and reload.";
            return Err(Error::wrong_state("this member's id_gen.coordinator names no other database", hint));
        }
        return client::ask(&Message::ClientLease(request));
    };
    match coordinator.ask(Request::ClientLease(request))?.replies.pop().transpose()? {
        Some(Reply::ClientLease(reply)) => Ok(reply),
        _ => Err(unexpected_reply()),
    }
}

/// `(id_lease(...)).*` makes a call for each field. Under one token they all get one lease.
fn new_token(site: CallSite) -> Uuid {
    static ROWS: RowNotes<Uuid> = RowNotes::new();
    let random = uuid::Builder::from_random_bytes(rand::random()).into_uuid();
    let of_field =
        |place, copies: Vec<(i32, Uuid)>| copies.iter().find(|copy| copy.0 == place).map_or(random, |copy| copy.1);
    ROWS.add(site, of_field).unwrap_or(random)
}

fn lease(
    namespace: &Namespace,
    holder: &str,
    duration: Interval,
    token: Option<u128>,
    new_token: Uuid,
) -> Result<Record> {
    let ring = ring_of(namespace)?;
    full::admit(namespace)?;
    let refusal = |cause: &str, hint: &str| Err(Error::wrong_state(cause, hint).about(namespace.name()));
    if namespace.row.audit == Some(true) {
        return refusal("it is audited, and a client's IDs would not be logged", "Fetch its IDs from the server.");
    } else if namespace.is_uncommitted {
        return refusal("it is not committed yet", "Commit its registration first.");
    }
    let duration_ms = i64::try_from(duration.as_micros() / 1000).unwrap_or(0);
    if !(1..=DURATION_MS_MAX).contains(&duration_ms) {
        return Err(Error::bad_argument("invalid duration for a lease", "Pass 1 millisecond to 15 minutes."));
    }
    if holder.is_empty() || holder.len() > HOLDER_BYTES_MAX {
        return Err(Error::bad_argument(
            "invalid holder for a lease",
            format!("Name it in 1 to {HOLDER_BYTES_MAX} bytes."),
        ));
    }
    let layout = ring.layout;
    let first_ms =
        if namespace.floor < 0 { layout.epoch_ms() } else { layout.next_tick_after(layout.time_of(namespace.floor)) };
    let reply = ask(ClientRequest::Lease(Lease {
        ring,
        namespace: namespace.name().into(),
        holder: holder.into(),
        duration_ms,
        token: token.map(Uuid::from_u128),
        new_token,
        allowed_ms: first_ms..layout.time_of(namespace.id_max.min(layout.greatest_id())),
    }));
    match reply.about(namespace.name())? {
        ClientReply::Granted { token, worker_id, from_ms, until_ms } => {
            let (from, until) = (Timestamp::from_unix_ms(from_ms)?, Timestamp::from_unix_ms(until_ms)?);
            Ok(Record::new(&[&token.as_u128(), &layout.describe(), &ring.datacenter_code, &worker_id, &from, &until]))
        }
        ClientReply::InDoubt { for_ms } => {
            let message =
                format!("a promotion or a restore may have lost leases that last {} s longer", for_ms / 1000 + 1);
            Err(Error::new(SqlState::NOT_IN_TIME, message, "Fetch IDs from the server until then.")
                .about(namespace.name()))
        }
        ClientReply::NoneFree => {
            let hint = "An admin can give clients more with id_gen.set_aside_workers.";
            Err(Error::new(SqlState::NO_ROOM, "no worker ID is free for a client", hint).about(namespace.name()))
        }
        ClientReply::Found(_) => Err(unexpected_reply()),
    }
}

sql_functions! {
    fn id_lease(namespace: Option<String>, holder: Result<String>, duration: Result<Interval>, token: Option<u128>, site: CallSite) -> Result<Record> {
        let Some(name) = namespace else { return Ok(Record::NULL) };
        let new_token = new_token(site);
        full::call(&name, |namespace| lease(namespace, &holder.clone()?, duration.clone()?, token, new_token))
    }

    fn id_lease_end(token: u128, last_used: Timestamp) -> Result<bool> {
        shmem::require_preloaded()?;
        let token = Uuid::from_u128(token);
        let ClientReply::Found(Some(name)) = ask(ClientRequest::Find(token))? else { return Ok(false) };
        catch_up::namespace(&name)?.authorize()?;
        Ok(ask(ClientRequest::End { token, last_used_ms: last_used.unix_ms() })? != ClientReply::Found(None))
    }

    fn set_aside_workers(namespace: String, workers: i32) -> Result<bool> {
        rights::require_admin("set_aside_workers")?;
        let ring = ring_of(&*catch_up::namespace(&namespace)?)?;
        transaction::require_writable("set worker IDs aside")?;
        hand_over::hold_off()?;
        if let Some(why) = coordinator::why_member()? {
            let error = Error::wrong_state("cannot set worker IDs aside on a member", "Call it on the coordinator.");
            return Err(error.with_detail(format!("This database takes its grants from a coordinator: {why}.")));
        }
        let count = ring.layout.worker_count();
        let allowed = count - client_workers::first(&ring.layout)?..=count * 3 / 4;
        if !allowed.contains(&workers.into()) {
            let (least, most) = allowed.into_inner();
            let hint = format!("Pass {least} to {most}. The servers keep a quarter, and what clients have stays theirs.");
            return Err(Error::bad_argument(format!("cannot set aside {workers} of {count} worker IDs"), hint).about(&namespace));
        }
        if i64::from(workers) == *allowed.start() {
            return Ok(false);
        }
        client_workers::set_aside(&ring, (count - i64::from(workers)) as i32)?;
        transaction_end::require_replicated_commit();
        replication::wait_at_commit(settings::wait_timeout_ms());
        log::admin(Some(&namespace), json!({ "action": "set_aside_workers", "old": allowed.start(), "new": workers })).map(|()| true)
    }
}
