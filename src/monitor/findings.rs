//! The rows of `id_gen.health` that need shared memory or more than an admin's rights.

use super::capacity::Marks;
use super::{disposable, following, horizons};
use crate::columns::repair;
use crate::pg::{role, time, transaction};
use crate::registry::{self, Registration, Status, hand_over, stored_rotations};
use crate::requests::launch;
use crate::settings;
use crate::shmem::slots::LeaseSlot;
use crate::shmem::{self, Attached, database};
use crate::store::membership;
use id_gen_core::authority::membership::wrong_authority;
use id_gen_core::lease::ClockPolicy;
use id_gen_core::text::Shape;
use id_gen_core::{Error, Layout, Result, SqlState, quoted};
use serde::Serialize;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

/// How long a past event stays a warning.
const RECENT_MS: i64 = 60_000;
const KEEPER_WAIT_MS_MAX: i64 = 1000;

#[derive(Serialize)]
pub struct Finding {
    check_name: &'static str,
    namespace: Option<String>,
    status: &'static str,
    detail: String,
    hint: String,
}

pub(super) fn finding(
    check_name: &'static str,
    is_critical: bool,
    detail: impl Into<String>,
    hint: impl Into<String>,
) -> Finding {
    let status = if is_critical { "critical" } else { "warning" };
    Finding { check_name, namespace: None, status, detail: detail.into(), hint: hint.into() }
}

fn from_error(check_name: &'static str, is_critical: bool, error: Error) -> Finding {
    finding(
        check_name,
        is_critical,
        format!("The last attempt failed: {}.", error.to_string().trim_end_matches('.')),
        error.hint,
    )
}

pub fn findings() -> Result<Vec<Finding>> {
    let database = database::attach()?;
    let staleness = following::staleness(&database);
    let registrations = registry::all_kept()?;
    let mut findings: Vec<Finding> =
        [staleness, keeper(&database), coordinator(&database)?, namespace_slots(&database, &registrations)?]
            .into_iter()
            .flatten()
            .collect();
    findings.extend(disposable::sign_of_members(&database)?.map(|detail| {
        let hint = "A reset here does not reach its members. Turn id_gen.disposable off, or detach them and call id_gen.revoke_member.";
        finding("disposable", false, detail, hint)
    }));
    let live = || registrations.iter().filter(|registration| registration.status != Status::Disabled);
    let marks = Marks::read()?;
    let rotated = stored_rotations::rotated_names()?;
    findings.extend(same_texts(live()));
    findings.extend(counters_behind()?);
    for registration in live() {
        let lease_slot = registration.lease_key().and_then(|key| Some((key.ring.layout, database.used_lease(&key)?)));
        let floor = if lease_slot.is_some() { registration.latest_mark()? } else { -1 };
        let found = [
            marks.capacity(registration)?.finding(),
            marks.finding(registration),
            prefetch(&database, registration),
            lease_slot.as_ref().and_then(|(_, slot)| lease(&database, slot)),
            lease_slot.as_ref().and_then(|(layout, slot)| clock(layout, floor, slot)),
            key(registration, &rotated),
            usage_role(registration),
            horizons::problem(&database, registration)?.map(|(detail, hint)| finding("horizon", false, detail, hint)),
            following::own_namespace(registration),
        ];
        findings.extend(
            found
                .into_iter()
                .flatten()
                .map(|finding| Finding { namespace: Some(registration.name().into()), ..finding }),
        );
    }
    Ok(findings)
}

fn keeper(database: &Attached) -> Option<Finding> {
    let since_ms = Some(database.keeper.wanted_since_ms.load(SeqCst)).filter(|since_ms| *since_ms != 0)?;
    // So that the finding clears by itself once there is room.
    launch::start_if_absent(database);
    if database.keeper.found_no_slot.load(SeqCst) {
        let detail = "No background process slot was free for this database's keeper.";
        return Some(finding("keeper", true, detail, "Raise max_worker_processes and restart."));
    }
    let waited_ms = time::steady_ms() - since_ms;
    let detail = format!("This database has waited {waited_ms} ms for its turn at a keeper.");
    (waited_ms > KEEPER_WAIT_MS_MAX && database.keeper.pid.load(SeqCst) == 0)
        .then(|| finding("keeper", false, detail, "Raise id_gen.max_keepers and reload."))
}

fn key(registration: &Registration, rotated: &BTreeSet<String>) -> Option<Finding> {
    let lost = if rotated.contains(registration.name()) { registration.form().err() } else { registration.key().err() };
    let lost = lost.filter(|error| error.state == SqlState::WRONG_STATE)?;
    Some(finding("key", true, "It has lost its key, so it can neither issue nor decode.", lost.hint))
}

/// A pair from before such registrations were refused, or from two databases.
fn same_texts<'a>(registrations: impl Iterator<Item = &'a Registration>) -> Vec<Finding> {
    let (names, shapes): (Vec<_>, Vec<_>) =
        registrations.filter_map(|registration| Some((registration.name(), registration.definition.shape()?))).unzip();
    let found = |(name, partner): (&&str, Option<usize>)| {
        let detail = format!("It can print the same text as namespace {}.", quoted(names[partner?]));
        let hint = "Move one to a new namespace with a prefix of its own.";
        Some(Finding { namespace: Some(name.to_string()), ..finding("prefix", false, detail, hint) })
    };
    names.iter().zip(Shape::partners(&shapes)).filter_map(found).collect()
}

/// Only the authority knows how far all servers have counted.
fn counters_behind() -> Result<Vec<Finding>> {
    if registry::Role::current()?.is_dependent() {
        return Ok(Vec::new());
    }
    let found = |(namespace, place)| {
        let detail = format!("Its counter is behind {place}, so it will issue an ID that is there already.");
        Finding { namespace: Some(namespace), ..finding("column_ahead", true, detail, "Call id_gen.repair().") }
    };
    Ok(repair::behind()?.into_iter().map(found).collect())
}

fn usage_role(registration: &Registration) -> Option<Finding> {
    let name = registration.row.usage_role.as_deref().filter(|name| role::find(name).is_none())?;
    let detail = format!("Its usage_role {} does not exist here, so only superusers may use it.", quoted(name));
    Some(finding("usage_role", true, detail, "Create that role, or set another in id_gen.id_namespace."))
}

fn coordinator(database: &Attached) -> Result<Option<Finding>> {
    let cutover = hand_over::current()?;
    if let Err(refusal) = cutover.allow_issuing() {
        return Ok(Some(finding(
            "coordinator",
            true,
            format!("This database issues nothing: {refusal}."),
            refusal.hint,
        )));
    }
    let failure = match (registry::role::has_coordinator()?, membership::joined()?) {
        _ if cutover.is_successor && !transaction::on_standby() => None,
        (true, _) => database.coordinator_failure.get(),
        (false, Some(_)) => Some(wrong_authority("id_gen.coordinator is not set")),
        (false, None) => None,
    };
    Ok(failure.map(|error| from_error("coordinator", true, error)))
}

fn namespace_slots(database: &Attached, registrations: &[Registration]) -> Result<Option<Finding>> {
    let (elsewhere, capacity) = shmem::namespace_slot_usage()?;
    let has_slot = |registration: &&Registration| database.used_namespace(&registration.slot_key()).is_some();
    let used = elsewhere + registrations.iter().filter(has_slot).count();
    let detail = format!("{used} of {capacity} namespace slots are in use.");
    Ok((used * 10 >= capacity * 9)
        .then(|| finding("namespace_slots", used == capacity, detail, "Raise id_gen.max_namespaces and restart.")))
}

fn prefetch(database: &Attached, registration: &Registration) -> Option<Finding> {
    let slot = database.used_namespace(&registration.slot_key())?;
    let is_empty =
        slot.view.high_water(&slot.buffer, registration.period_now()).is_none() || slot.buffer.unissued() == 0;
    slot.demand.failure.get().map(|error| from_error("prefetch", is_empty, error))
}

fn is_recent(at_ms: &AtomicI64) -> bool {
    Some(at_ms.load(SeqCst)).is_some_and(|at_ms| at_ms != 0 && time::steady_ms() - at_ms < RECENT_MS)
}

fn lease(database: &Attached, slot: &LeaseSlot) -> Option<Finding> {
    let left_ms = slot.holder.with(|holder| holder.lease()).map(|lease| lease.until_ms - time::now_ms());
    let is_over = left_ms.is_none_or(|left_ms| left_ms <= 0);
    if let Some(error) = slot.demand.failure.get().filter(|error| error.state != SqlState::CLOCK_BEHIND) {
        return Some(from_error("lease", is_over, error));
    }
    // With no keeper the lease is left to lapse, and the next caller has it renewed.
    let is_late =
        |left_ms| left_ms < i64::from(settings::LEASE_TTL_MS.get()) / 3 && database.keeper.pid.load(SeqCst) != 0;
    if let Some(left_ms) = left_ms.filter(|left_ms| is_late(*left_ms)) {
        let detail = format!("The lease's renewal is late: {} ms of its window are left.", left_ms.max(0));
        return Some(finding(
            "lease",
            is_over,
            detail,
            "Look for the keeper in pg_stat_activity, and see what it waits for.",
        ));
    }
    let hint = "Read the WORKER_LEASE_LOST rows of id_gen.id_issue_log.";
    is_recent(&slot.lost_at_ms).then(|| finding("lease", false, "A lease was lost in the last minute.", hint))
}

fn clock(layout: &Layout, floor: i64, slot: &LeaseSlot) -> Option<Finding> {
    // No policy gets past the floor, and only `monotonic` past the epoch.
    let has_floor = floor >= 0 || settings::clock_policy() != ClockPolicy::Monotonic;
    let early_ms = layout.time_of(floor.max(0)) - time::now_ms();
    if has_floor && early_ms > settings::MAX_CLOCK_WAIT_MS.get().into() {
        let detail = format!("The clock is {early_ms} ms behind the earliest ID that it may issue.");
        return Some(finding("clock", true, detail, Error::clock_behind(early_ms).hint));
    }
    let last = slot.counter.last();
    let behind_ms = last.map_or(0, |last| layout.time_of(last) - time::now_ms());
    let hint = Error::clock_behind(behind_ms).hint;
    if behind_ms > settings::MAX_CLOCK_WAIT_MS.get().into() {
        let detail = format!("The clock is {behind_ms} ms behind the last ID issued.");
        return Some(finding("clock", settings::clock_policy() == ClockPolicy::Wait, detail, hint));
    }
    match slot.demand.failure.get().filter(|error| error.state == SqlState::CLOCK_BEHIND && last.is_none()) {
        Some(error) => Some(from_error("clock", true, error)),
        None => is_recent(&slot.stepped_at_ms)
            .then(|| finding("clock", false, "The clock was behind the last ID in the last minute.", hint)),
    }
}
