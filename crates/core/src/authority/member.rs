//! The asking side: what a database adds to a request from its own tables, and what it keeps of a coordinator's reply.
//!
//! Both guard against an authority that has lost WAL, or against the next one. An authority's own keeper makes its
//! requests here too.

use super::storage::{MarkStorage, Namespace, Storage, WorkerStorage};
use super::{leases, marks, membership};
use crate::lease::{LeaseRequest, Ring};
use crate::protocol::{Call, Reply, Request, Reservation};
use crate::sizing::Order;
use crate::{Error, Result, SqlState};

/// What a buffer needs.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    pub period: i32,
    /// The greatest counter of this period that the buffer has held.
    pub buffered: Option<i64>,
    pub step: i64,
    /// How many IDs a waiting caller wants at once.
    pub batch: i64,
    pub size_wanted: i64,
    pub cap: i64,
}

pub fn segment_request<S: MarkStorage>(
    storage: &mut S,
    namespace: &S::Namespace,
    need: Need,
    instance_id: &str,
) -> Result<Request> {
    let Need { period, buffered, step, batch, size_wanted, cap } = need;
    let identity = namespace.identity()?;
    let high_water = buffered.max(storage.read_mark(namespace, period)?).unwrap_or(namespace.first_mark());
    // A batch that cannot fit will be refused, and must not use up what remains.
    let size_min = if batch <= cap.saturating_sub(high_water) { step.max(batch) } else { step };
    let order = Order { high_water, size_min, size_wanted, cap };
    Ok(Request::Reserve(Reservation { identity, period, order, instance_id: instance_id.into() }))
}

pub fn lease_request(storage: &mut impl WorkerStorage, ring: Ring, mut request: LeaseRequest) -> Result<Request> {
    if let LeaseRequest::Acquire(acquire) = &mut request {
        acquire.spent = leases::spent(storage, &ring, acquire.clock_ms)?;
    }
    Ok(Request::Lease { ring, request })
}

/// Records the reply of `authority_id` to one request of `call`, and returns the reply to act on once that is durable.
/// A standby, which cannot write, acts on replies as they come.
pub fn accept(
    storage: &mut impl Storage,
    call: &Call,
    authority_id: &str,
    request: &Request,
    reply: Reply,
) -> Result<Reply> {
    if call.authority_id.as_deref() != Some(authority_id) {
        membership::join(storage, authority_id)?;
    }
    match (request, &reply) {
        (Request::Reserve(Reservation { identity, period, instance_id, .. }), Reply::Range(Some(range))) => {
            let namespace = storage.find_namespace(&identity.namespace)?.ok_or_else(gone)?;
            marks::record_grant(storage, &namespace, *period, *range, marks::size_of_range(*range), instance_id)
                .map(|()| reply)
        }
        (Request::Lease { ring, request }, Reply::Lease(reply)) => {
            leases::mirror(storage, ring, request, *reply).map(Reply::Lease)
        }
        _ => Ok(reply),
    }
}

/// The namespace, or the whole extension, that a request was for is gone.
pub fn gone() -> Error {
    Error::new(SqlState::UNKNOWN, "it was removed during the call", "Register it again.")
}
