//! Serving the mailbox's requests that need no authority.

use crate::pg::db::transaction;
use crate::registry;
use crate::registry::hand_over;
use crate::requests::commit::{self, Durability, JOBS_MAX};
use crate::requests::message::Message;
use crate::requests::raise::skip_buffered;
use crate::shmem::database::Attached;
use crate::shmem::slots::NamespaceKey;
use crate::store::{Tables, log};
use id_gen_core::Result;
use id_gen_core::authority::client_leases;
use id_gen_core::protocol::unexpected_reply;

/// Commits the rows of audited IDs, all with one flush. A standby's go to the coordinator instead.
pub fn write_audit_rows(database: &Attached) -> bool {
    let on_standby = transaction::on_standby();
    serve(database, |request| matches!(request, Message::Log(_)) && !on_standby)
}

/// Not while a reservation is out: its grant could be for a period that this does not see buffered yet.
pub fn advance(database: &Attached) -> bool {
    serve(database, |request| matches!(request, Message::Advance(_)))
}

/// Only an authority's sessions ask for them. A member's ask its coordinator.
pub fn lease_to_clients(database: &Attached) -> bool {
    let requests = database.mailbox().collect(|request| matches!(request, Message::ClientLease(_)));
    let (had_requests, mut requests) = (!requests.is_empty(), requests.into_iter().peekable());
    while requests.peek().is_some() {
        let batch: Vec<_> = requests.by_ref().take(JOBS_MAX).collect();
        let outcomes = commit::each(Durability::Replicated, &batch, |(_, message)| {
            let Message::ClientLease(request) = message else { return Err(unexpected_reply()) };
            hand_over::hold_off_for_grant()?.allow_writing()?;
            client_leases::serve(&mut Tables, request)
        });
        batch.into_iter().zip(outcomes).for_each(|((reply_to, _), outcome)| reply_to.send(outcome));
        database.progress.wake_all();
    }
    had_requests
}

/// True if there was a request.
fn serve(database: &Attached, is_wanted: impl Fn(&Message) -> bool) -> bool {
    let mut requests = database.mailbox().collect(is_wanted);
    let had_requests = !requests.is_empty();
    while !requests.is_empty() {
        let batch: Vec<_> = requests.drain(..requests.len().min(JOBS_MAX)).collect();
        let outcomes = commit::each(Durability::Replicated, &batch, |(_, request)| write(request));
        for ((reply_to, request), outcome) in batch.into_iter().zip(outcomes) {
            reply_to.send(outcome.map(|(changed, key)| match (request, key) {
                (Message::Advance(advance), Some(key)) => {
                    skip_buffered(database, &key, advance.period, advance.past) || changed
                }
                _ => changed,
            }));
        }
        database.progress.wake_all();
    }
    had_requests
}

/// Whether it changed a row, and the slot whose buffer may now hold IDs that are too low.
fn write(request: &Message) -> Result<(bool, Option<NamespaceKey>)> {
    match request {
        Message::Log(entry) => log::write(entry).map(|()| (true, None)),
        Message::Advance(advance) => {
            // Its caller may have given up, and so no longer holds a hand-over off.
            hand_over::hold_off_for_grant()?.allow_writing()?;
            let registration = registry::get(&advance.namespace)?;
            Ok((
                advance.write(&registration)?,
                registration.definition.kind.has_segments().then(|| registration.slot_key()),
            ))
        }
        _ => Ok((false, None)),
    }
}
