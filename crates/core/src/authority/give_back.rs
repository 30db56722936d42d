//! Lowering a mark over IDs that the authority's own keeper has reserved, and nobody has taken.
//!
//! Only the top of a mark can be given back, and only while nothing else has written that mark: not a grant to another
//! server, not an `advance`, and not a restore.

use super::marks::Mark;
use super::storage::{MarkStorage, MembershipStorage};
use crate::{Error, Result};

/// The counters at the top of a mark that went to one buffer, in reservations that nothing came between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tail {
    pub period: i32,
    /// Below it lies a margin, an `advance`, another server's segment, or one that was never offered.
    pub first: i64,
    pub last: i64,
    /// The mark's, after the last of those reservations.
    version: i64,
}

/// The buffer's tail once `range` is offered to it. It runs in the transaction that has just reserved that range.
pub fn tail_after<S: MarkStorage>(
    storage: &mut S,
    namespace: &S::Namespace,
    period: i32,
    (first, last): (i64, i64),
    earlier: Option<Tail>,
) -> Result<Option<Tail>> {
    let Some(Mark { version, .. }) = storage.lock_mark(namespace, period)? else { return Ok(None) };
    let adjoins = |tail: &Tail| (tail.period, tail.last, tail.version.wrapping_add(1)) == (period, first - 1, version);
    Ok(Some(Tail { period, first: earlier.filter(adjoins).map_or(first, |tail| tail.first), last, version }))
}

/// Gives back what is left of a tail, and returns that range.
///
/// `close` empties the buffer and returns the last counter taken or skipped, or none if it cannot just now. It is
/// called only if the mark can come down, and before it does: so a commit that fails or is lost costs a gap and no more.
pub fn give_back<S: MarkStorage + MembershipStorage>(
    storage: &mut S,
    namespace: &S::Namespace,
    tail: Tail,
    instance_id: &str,
    close: impl FnOnce() -> Option<i64>,
) -> Result<Option<(i64, i64)>> {
    if storage.joined()?.is_some() {
        return Ok(None);
    }
    let stamp = storage.stamp()?;
    let is_untouched = |mark: &Mark| mark.version == tail.version && mark.max_id == tail.last && mark.stamp == stamp;
    let Some(mark) = storage.lock_mark(namespace, tail.period)?.filter(is_untouched) else { return Ok(None) };
    let max_id = close().ok_or_else(|| Error::transient("the buffer is in use"))?.max(tail.first - 1);
    if max_id >= tail.last {
        return Ok(None);
    }
    // `last_size` stays: the next segments may be as large, and it sizes the margin for their loss.
    let mut lowered = Mark { max_id, version: mark.version.wrapping_add(1), updated_at_ms: storage.now_ms(), ..mark };
    lowered.pace.subtract(tail.last - max_id);
    let range = (max_id + 1, tail.last);
    storage.lower_mark(namespace, tail.period, &lowered)?;
    storage.log_give_back(namespace, tail.period, range, instance_id)?;
    Ok(Some(range))
}
