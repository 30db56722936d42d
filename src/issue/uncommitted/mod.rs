//! Issuing from a registration that the current transaction has made, which the keeper cannot see.
//!
//! Nobody else can issue from it either. So the backend counts in its own memory, where no savepoint
//! reaches, and writes the marks just before the transaction commits or is prepared. The same goes for the new
//! incarnation that a reset makes.

mod private_lease;

pub use private_lease::PrivateLease;

use crate::pg::{Listener, Local, Outcome, Table, transaction, transaction_end};
use crate::registry::{Namespace, Registration, hand_over, uncommitted};
use crate::requests::coordinator;
use crate::shmem::{LeaseKey, NamespaceKey, PinnedNamespace, database};
use crate::store::log::Entry;
use crate::store::{Tables, log, replication};
use crate::{registry, settings};
use id_gen_core::authority::{marks, membership};
use id_gen_core::{Error, Result, Run, quoted};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
struct Pending {
    namespaces: HashMap<NamespaceKey, Used>,
    leases: Vec<Rc<PrivateLease>>,
    is_known_authority: bool,
    has_taken_over: bool,

    /// What to add to the statistics if the commit succeeds.
    issued: Vec<(PinnedNamespace, u64)>,
}

#[derive(Default)]
struct Used {
    /// By period.
    counters: HashMap<i32, Cursor>,
    audit_rows: Vec<Entry>,
    issued: u64,
}

#[derive(Clone, Copy)]
struct Cursor {
    first_issued: Option<i64>,
    issued: i64,
    last: i64,
}

static PENDING: Local<RefCell<Option<Pending>>> = Local::new(RefCell::new(None));

fn pending<T>(body: impl FnOnce(&mut Pending) -> T) -> T {
    body(PENDING.borrow_mut().get_or_insert_default())
}

fn used<T>(registration: &Registration, body: impl FnOnce(&mut Used) -> T) -> T {
    pending(|pending| body(pending.namespaces.entry(registration.slot_key()).or_default()))
}

pub const LISTENER: Listener =
    Listener { has_work: uncommitted::any, before_commit: write, after_end: forget, ..Listener::IDLE };

/// The namespaces that a take-over copies outlive its rollback, on the coordinator. What was counted here would not.
pub fn note_take_over() {
    pending(|pending| (pending.has_taken_over, pending.is_known_authority) = (true, false));
}

pub fn note_joining() {
    pending(|pending| pending.is_known_authority = false);
}

/// A member never serves itself.
pub fn require_authority(registration: &Registration) -> Result<()> {
    hand_over::hold_off()?;
    if pending(|pending| pending.is_known_authority) {
        return Ok(());
    }
    let why = match pending(|pending| pending.has_taken_over) {
        true => Some("its take-over has not committed".into()),
        false => coordinator::why_member().unwrap_or_else(|error| Some(error.message)),
    };
    let Some(why) = why else {
        pending(|pending| pending.is_known_authority = true);
        return Ok(());
    };
    Err(Error::wrong_state(
        format!("namespace {} is not committed yet, and a member cannot issue from it", quoted(registration.name())),
        "Register it on the coordinator, call id_gen.sync_namespaces() here, and commit before you issue.",
    )
    .with_detail(format!("This database takes its grants from a coordinator: {why}.")))
}

fn cursor(registration: &Registration, period: i32) -> Result<Cursor> {
    if let Some(cursor) = used(registration, |used| used.counters.get(&period).copied()) {
        return Ok(cursor);
    }
    let has_segments = registration.definition.kind.has_segments();
    let last = if has_segments {
        transaction::even_if_read_only(|| {
            marks::resume_point(&mut Tables, registration, period, registration.cap(period))
        })?
    } else {
        -1
    };
    Ok(Cursor { first_issued: None, issued: 0, last })
}

pub fn take(registration: &Namespace, period: i32, count: i64) -> Result<Run> {
    if uncommitted::origin(registration.incarnation) == Some(uncommitted::Origin::Merged) {
        let message = format!(
            "namespace {} cannot issue in the transaction that merges a dump into it",
            quoted(registration.name())
        );
        return Err(Error::wrong_state(message, "Commit the load first."));
    }
    registration.check_printable(period, "")?;
    let Cursor { first_issued, issued, last } = cursor(registration, period)?;
    if registration.cap(period).saturating_sub(last) < count {
        return Err(registration.used_up(period));
    }
    let moved = Cursor { first_issued: first_issued.or(Some(last + 1)), issued: issued + count, last: last + count };
    used(registration, |used| used.counters.insert(period, moved));
    Ok(Run::consecutive(registration.id_of(period, last + 1), count))
}

/// The last counter of a period that is spent.
pub fn last(registration: &Registration, period: i32) -> Result<i64> {
    Ok(cursor(registration, period)?.last)
}

/// True if it was lower.
pub fn skip_past(registration: &Registration, period: i32, past: i64) -> Result<bool> {
    let cursor = cursor(registration, period)?;
    used(registration, |used| used.counters.insert(period, Cursor { last: cursor.last.max(past), ..cursor }));
    Ok(cursor.last < past)
}

/// Moves what this transaction counts above marks that a dump has raised, and above their margin.
pub fn catch_up(registration: &Registration) -> Result<()> {
    let periods: Vec<i32> = used(registration, |used| used.counters.keys().copied().collect());
    periods.into_iter().filter(|_| registration.definition.kind.has_segments()).try_for_each(|period| {
        let past = marks::resume_point(&mut Tables, registration, period, registration.cap(period))?;
        skip_past(registration, period, past).map(drop)
    })
}

/// Whether this transaction has issued IDs that no table shows yet.
pub fn has_issued(registration: &Registration) -> bool {
    PENDING
        .borrow()
        .as_ref()
        .and_then(|pending| pending.namespaces.get(&registration.slot_key()))
        .is_some_and(|used| used.issued > 0)
}

pub fn record(registration: &Registration, issued: u64, audit_row: Option<Entry>) {
    used(registration, |used| {
        used.issued += issued;
        used.audit_rows.extend(audit_row);
    });
}

pub fn lease(key: LeaseKey) -> Result<Rc<PrivateLease>> {
    if let Some(lease) = pending(|pending| pending.leases.iter().find(|lease| lease.key == key).cloned()) {
        return Ok(lease);
    }
    let lease = Rc::new(transaction::even_if_read_only(|| PrivateLease::new(key))?);
    pending(|pending| pending.leases.push(lease.clone()));
    Ok(lease)
}

fn write() -> Result<()> {
    let Some(Pending { namespaces, leases, .. }) = PENDING.take() else { return Ok(()) };
    // A savepoint may have taken the extension or a registration away again, and then it never existed.
    let Ok(registry) = registry::namespaces_table() else { return Ok(()) };
    let is_needed = |used: &Used| !used.counters.is_empty() || !used.audit_rows.is_empty();
    if !leases.is_empty() || namespaces.values().any(is_needed) {
        // Again, as a savepoint may have taken the lock away and left the counts.
        hand_over::hold_off()?;
        transaction_end::require_replicated_commit();
        membership::name_copy(&mut Tables)?;
        replication::wait_at_commit(settings::wait_timeout_ms());
    }
    leases.iter().filter(|lease| Table(lease.key.registry) == registry).try_for_each(|lease| lease.write())?;
    for (key, used) in namespaces {
        let Some(registration) = registry::find_by_slot_key(&key)? else {
            continue;
        };
        for (period, Cursor { first_issued, issued, last }) in used.counters {
            match first_issued {
                Some(first) => marks::record_grant(
                    &mut Tables,
                    &registration,
                    period,
                    (first, last),
                    issued,
                    &settings::instance_id(),
                )?,
                None => drop(marks::lift(&mut Tables, &registration, period, last)?),
            }
        }
        used.audit_rows.iter().try_for_each(log::write)?;
        // With no slot to be had, only the count is lost.
        if let (1.., Ok(slot)) = (used.issued, database::attach().and_then(|database| database.namespace(key))) {
            pending(|pending| pending.issued.push((slot, used.issued)));
        }
    }
    Ok(())
}

fn forget(outcome: Outcome) {
    if let Some(pending) = PENDING.take().filter(|_| outcome == Outcome::Committed) {
        pending.issued.into_iter().for_each(|(slot, count)| slot.stats.issued.add(count));
    }
    if uncommitted::any() {
        uncommitted::forget_all();
    }
}
