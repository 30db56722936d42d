//! An authority that has handed over: it grants nothing more, and lets exactly one database take its place.

use super::storage::Storage;
use crate::protocol::take_over::{Offer, Step};
use crate::protocol::{Reply, Request};
use crate::{Error, Result, SqlState, quoted};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HandOver {
    /// New for each hand-over, so that nothing read before a `resume` counts after it.
    pub id: String,
    /// The role that may take over, besides superusers.
    pub successor: Option<String>,
    pub taken_by: Option<String>,
}

impl HandOver {
    pub fn refusal(&self) -> Error {
        match &self.taken_by {
            None => Error::wrong_state(
                "the authority has handed over, and waits for its successor",
                "Call id_gen.take_over() on the new database, or id_gen.resume() on the old one.",
            ),
            Some(taker) => Error::wrong_state(
                format!("the authority has handed over to {}", quoted(taker)),
                "Use that database, and point each member's id_gen.coordinator at it. If its id_gen.take_over() did \
                 not commit, call that again there, under the same id_gen.instance_id.",
            ),
        }
    }
}

/// Refuses what an authority that has handed over must not serve.
pub(super) fn admit(storage: &mut impl Storage, request: &Request) -> Result<()> {
    let is_refused = |hand_over: &HandOver| match request {
        Request::Reserve(_) | Request::Lease { .. } | Request::ClientLease(_) => true,
        // Whoever copies the namespaces joins.
        Request::Namespaces | Request::Follow { .. } => hand_over.taken_by.is_some(),
        Request::Verify(_)
        | Request::Log(_)
        | Request::TakeOver { .. }
        | Request::Heartbeat(_)
        | Request::GiveUp { .. } => false,
    };
    storage.hand_over()?.filter(is_refused).map_or(Ok(()), |hand_over| Err(hand_over.refusal()))
}

pub(super) fn serve(storage: &mut impl Storage, taker: &str, step: &Step) -> Result<Reply> {
    let is_meant = |hand_over: &HandOver| match step {
        Step::Begin => true,
        Step::Read { hand_over_id, .. } | Step::Finish { hand_over_id } => *hand_over_id == hand_over.id,
    };
    let hand_over = storage.hand_over()?.filter(is_meant).ok_or_else(not_handed_over)?;
    if !storage.caller_is(hand_over.successor.as_deref()) {
        return Err(Error::new(
            SqlState::NO_PRIVILEGE,
            "the coordinator has not handed over to the role in id_gen.coordinator",
            "On the coordinator, call id_gen.hand_over with that role.",
        ));
    }
    if hand_over.taken_by.as_ref().is_some_and(|first| first != taker) {
        return Err(hand_over.refusal());
    }
    match step {
        Step::Begin => Ok(Reply::Offer(Offer {
            hand_over_id: hand_over.id,
            names: storage.own_names()?,
            // The taker may have issued IDs, and then lost its take-over in a failover. No row has this stamp.
            stamp: if hand_over.taken_by.is_some() { "taken before".into() } else { storage.stamp()? },
            namespaces: storage.export_namespaces()?,
        })),
        Step::Read { table, after, .. } => storage.export_rows(*table, after.as_deref()).map(Reply::Page),
        Step::Finish { .. } if storage.mark_taken(&hand_over.id, taker)? => Ok(Reply::Done),
        // Another taker, or a `resume`, came first.
        Step::Finish { .. } => Err(storage.hand_over()?.map_or_else(not_handed_over, |changed| changed.refusal())),
    }
}

fn not_handed_over() -> Error {
    Error::wrong_state(
        "the coordinator has not handed over, or has resumed",
        "Call id_gen.hand_over() on the coordinator first.",
    )
}
