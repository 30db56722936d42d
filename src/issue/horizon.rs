//! `id_horizon`: the ID up to which no row can still appear to the calling statement.

use super::full;
use crate::pg::db::snapshot::Snapshot;
use crate::pg::{CallSite, Local, Oid, QueryNotes, Timestamp, role, snapshot};
use crate::registry::{Namespace, Role};
use crate::requests::catch_up;
use crate::shmem::{self, PinnedNamespace, ended_takers, takers};
use crate::store::holders;
use id_gen_core::{About, Error, Kind, Result, SqlState, quoted};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;

/// What was answered to one role under one snapshot, by namespace.
#[derive(Default)]
struct Answers(Option<(Snapshot, Oid)>, BTreeMap<String, i64>);

impl Answers {
    fn under(&mut self, snapshot: &Snapshot) -> &mut BTreeMap<String, i64> {
        if self.0.as_ref().is_none_or(|(own, role)| own != snapshot || *role != role::current()) {
            *self = Self(Some((snapshot.clone(), role::current())), BTreeMap::new());
        }
        &mut self.1
    }
}

/// A cursor's query outlasts the statement that opened it.
static OF_QUERIES: QueryNotes<Answers> = QueryNotes::new();
/// And a statement spans the queries of the STABLE functions that it calls.
static OF_STATEMENT: Local<RefCell<Option<(Timestamp, Answers)>>> = Local::new(RefCell::new(None));

fn of_statement<T>(snapshot: &Snapshot, body: impl FnOnce(&mut BTreeMap<String, i64>) -> T) -> T {
    let (mut kept, start) = (OF_STATEMENT.borrow_mut(), snapshot::statement_start());
    kept.take_if(|(started, _)| *started != start);
    body(kept.get_or_insert_with(|| (start, Answers::default())).1.under(snapshot))
}

/// One statement gets one answer: a rollback must not raise it in the middle of a scan.
pub fn horizon(name: &str, site: CallSite) -> Result<i64> {
    let Some(snapshot) = Snapshot::active() else {
        // A standby has an error of its own.
        return admitted(name).and_then(|(namespace, _)| require_authority(&namespace)).and(Err(too_old(name)));
    };
    let of_query = OF_QUERIES.get(site).unwrap_or_default();
    if let Some(horizon) = of_query.borrow_mut().under(&snapshot).get(name) {
        return Ok(*horizon);
    }
    let horizon = match of_statement(&snapshot, |answers| answers.get(name).copied()) {
        Some(horizon) => horizon,
        None => find(name, &snapshot)?,
    };
    of_statement(&snapshot, |answers| answers.insert(name.into(), horizon));
    of_query.borrow_mut().under(&snapshot).insert(name.into(), horizon);
    Ok(horizon)
}

fn admitted(name: &str) -> Result<(std::rc::Rc<Namespace>, Option<PinnedNamespace>)> {
    shmem::require_preloaded()?;
    let namespace = catch_up::namespace(name)?;
    namespace.authorize()?;
    let hint = |only| format!("Take the IDs of the rows that are polled from {only}.");
    namespace.definition.require(Kind::has_ranges, "horizon", hint)?;
    if namespace.cache > 1 {
        return Err(none(name, "sessions cache its IDs", "Set its cache to 1 in id_gen.id_namespace."));
    }
    let slot = namespace.slot().or_else(|_| full::take_slot(&namespace).map(Some)).about(name)?;
    Ok((namespace, slot))
}

fn find(name: &str, snapshot: &Snapshot) -> Result<i64> {
    let (namespace, slot) = admitted(name)?;
    // Only this transaction knows of it, and may yet store any ID that it has taken.
    let Some(slot) = slot else { return Ok(namespace.first_mark()) };
    let passed = passed(&namespace, &slot)?;
    if let Some(xid) = ended_takers::prepared_before_start(snapshot) {
        let message =
            format!("transaction {} was prepared before the server started, and may have its IDs", xid as u32);
        let hint = "Commit or roll back the transactions in pg_prepared_xacts, and retry.";
        return Err(Error::new(SqlState::NOT_IN_TIME, message, hint).about(name));
    }
    // In the order in which a transaction moves: open, prepared, committed.
    let open = takers::open(namespace.taker_key).map(|(_, hold)| hold.floor).fold(passed, i64::min);
    let prepared = ended_takers::prepared(namespace.taker_key).into_iter().filter(|(xid, _)| !snapshot.has_ended(*xid));
    let now = prepared.map(|(_, hold)| hold.floor).fold(open, i64::min).max(namespace.first_mark());
    let settled = slot.settled.fetch_max(now, SeqCst).max(now);
    let unseen = ended_takers::unseen_floor(namespace.taker_key, snapshot).ok_or_else(|| too_old(name))?;
    Ok(settled.min(unseen).max(namespace.first_mark()))
}

/// No ID up to this one will be taken from now on, here or elsewhere.
fn passed(namespace: &Namespace, slot: &PinnedNamespace) -> Result<i64> {
    let asked = slot.demand.asked();
    let is_empty = slot.demand.is_answered(asked) && slot.buffer.unissued() == 0;
    let cursor = slot.buffer.cursor();
    // Only an empty buffer needs the tail, which lies under the lock.
    let is_spent =
        is_empty && slot.reservations.with(|reservations| reservations.tail).is_none_or(|tail| tail.last <= cursor);
    // For a call that began while the namespace still had a cache.
    slot.view.raise_floor(cursor);
    // After the cursor, which passes another server's segment only once that is on record.
    require_authority(namespace)?;
    let (mark, holders) = holders::read(namespace)?;
    if let Some(holder) = holders.first() {
        let hint = "Issue it on one server. The other gives its segments up when it stops. If it has gone for good, \
                    call id_gen.purge('members', '0').";
        return Err(none(namespace.name(), &format!("server {} may hold a segment", quoted(holder)), hint));
    }
    // With nothing buffered, on its way or being given back, the next grant lies above the mark.
    Ok(if is_spent && slot.demand.asked() == asked { cursor.max(mark) } else { cursor })
}

fn require_authority(namespace: &Namespace) -> Result<()> {
    let cause = match Role::current()? {
        Role::Standby => "this server is a standby",
        Role::Member | Role::CitusWorker => "this database is a member, and other servers may hold lower segments",
        Role::Standalone | Role::Coordinator | Role::HandedOver(_) => return Ok(()),
    };
    Err(none(namespace.name(), cause, "Poll on the primary of a database that grants for itself."))
}

fn none(name: &str, cause: &str, hint: &str) -> Error {
    Error::wrong_state(format!("namespace {} has no horizon: {cause}", quoted(name)), hint)
}

fn too_old(name: &str) -> Error {
    let hint = "Retry, and call id_horizon early in the transaction.";
    Error::new(SqlState::OLD_SNAPSHOT, "the snapshot is too old to know its horizon", hint).about(name)
}
