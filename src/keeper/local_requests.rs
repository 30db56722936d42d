//! Serving the mailbox's requests that need no authority.

use crate::pg::transaction;
use crate::registry::{self, hand_over};
use crate::requests::raise::Advance;
use crate::requests::{Message, commit, pick, skip_buffered};
use crate::shmem::Attached;
use crate::store::{Tables, log};
use id_gen_core::authority::client_leases;

/// Commits the rows of audited IDs. A standby's go to the coordinator instead.
pub fn write_audit_rows(database: &Attached) -> bool {
    !transaction::on_standby() && commit::serve(database, pick!(Message::Log(entry) => entry), log::write, |_, ()| true)
}

/// Not while a reservation is out: its grant could be for a period that this does not see buffered yet.
pub fn advance(database: &Attached) -> bool {
    let write = |advance: &Advance| {
        // Its caller may have given up, and so no longer holds a hand-over off.
        hand_over::hold_off_for_grant()?.allow_writing()?;
        let registration = registry::get(&advance.namespace)?;
        Ok((
            advance.write(&registration)?,
            registration.definition.kind.has_segments().then(|| registration.slot_key()),
        ))
    };
    commit::serve(database, pick!(Message::Advance(advance) => advance), write, |advance, (has_changed, key)| {
        key.is_some_and(|key| skip_buffered(database, &key, advance.period, advance.past)) || has_changed
    })
}

/// Only an authority's sessions ask for them. A member's ask its coordinator.
pub fn lease_to_clients(database: &Attached) -> bool {
    let write = |request: &_| {
        hand_over::hold_off_for_grant()?.allow_writing()?;
        client_leases::serve(&mut Tables, request)
    };
    commit::serve(database, pick!(Message::ClientLease(request) => request), write, |_, reply| reply)
}
