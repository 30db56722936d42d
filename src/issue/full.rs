//! The full path: every check, every wait, the statistics and the log.

use super::inputs::ServerInputs;
use super::{quick, row_lock, segment, snowflake, uncommitted};
use crate::pg::{Local, Timestamp, report, time, wait};
use crate::registry::{self, Namespace, Status, cache};
use crate::requests::{Message, catch_up, client, sweep};
use crate::shmem::{self, Count, PinnedNamespace, database, takers};
use crate::store::log;
use id_gen_core::generator::Inputs;
use id_gen_core::{About, Error, Kind, Result, Run, SqlState, Text, ordered, quoted};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// `scope` is only for a generator that locks a row.
pub fn int64(name: &str, scope: Result<Option<&str>>) -> Result<i64> {
    call(name, |namespace| {
        let (id, _) = admitted_id(namespace, scope.clone().about(name)?)?;
        record(namespace, 1, Some((id, id)), || id.to_string()).map(|()| id)
    })
}

pub fn in_shard(name: &str, shard_key: Result<i64>) -> Result<i64> {
    call(name, |namespace| {
        let shard_key = shard_key.clone().about(name)?;
        admit(namespace)?;
        namespace.definition.check_shard_key(true)?;
        let id = take(namespace, "", shard_key, 1, false)?.first;
        record(namespace, 1, Some((id, id)), || id.to_string()).map(|()| id)
    })
}

pub fn text(name: &str, scope: Result<Option<&str>>) -> Result<Text> {
    call(name, |namespace| {
        let (id, text) = admitted_text(namespace, scope.clone().about(name)?)?;
        record(namespace, 1, id.map(|id| (id, id)), || text.to_string()).map(|()| text)
    })
}

pub fn uuid(name: &str) -> Result<u128> {
    call(name, |namespace| {
        admit(namespace)?;
        let definition = &namespace.definition;
        let bits = definition.kind.next_uuid(&mut ServerInputs::new()?).ok_or_else(|| definition.has_no("UUID"))?;
        record(namespace, 1, None, || uuid::Uuid::from_u128(bits).to_string()).map(|()| bits)
    })
}

pub fn uuid_at(name: &str, at: Result<Timestamp>) -> Result<u128> {
    call(name, |namespace| {
        let at = at.clone().about(name)?;
        admit(namespace)?;
        let has_time = |kind: &Kind| kind.description().has_ordered_uuid;
        namespace.definition.require(has_time, "UUID with a time", |only| format!("Use {only}."))?;
        let bits = ordered::at(at.unix_us(), ServerInputs::new()?.random_u128()).ok_or_else(|| {
            Error::bad_argument(format!("a UUID cannot hold the time {at}"), "Pass a time of the years 1970 to 10889.")
                .about(name)
        })?;
        record(namespace, 1, None, || uuid::Uuid::from_u128(bits).to_string()).map(|()| bits)
    })
}

/// A call that `is_only_planned` issues nothing, and so leaves no trace.
pub fn compose(name: &str, parts: Result<Vec<Option<String>>>, is_only_planned: bool) -> Result<String> {
    let join = |namespace: &Namespace| {
        if !namespace.definition.kind.has_parts() {
            return Err(namespace.definition.has_no("parts"));
        }
        let key = parts
            .as_ref()
            .map_err(Error::clone)
            .and_then(|parts| namespace.definition.compose(&parts.iter().map(Option::as_deref).collect::<Vec<_>>()));
        key.about(name)
    };
    if is_only_planned {
        return catch_up::namespace(name).and_then(|namespace| namespace.authorize().and_then(|()| join(&namespace)));
    }
    call(name, |namespace| {
        admit(namespace)?;
        let key = join(namespace)?;
        record(namespace, 1, None, || key.clone()).map(|()| key)
    })
}

/// Runs one call for an authorized caller. Its time is counted, and its failure is counted and logged.
pub fn call<T>(name: &str, body: impl Fn(&Namespace) -> Result<T>) -> Result<T> {
    shmem::require_preloaded()?;
    let started_ns = time::steady_ns();
    let namespace = catch_up::namespace(name);
    let is_registered = !namespace.as_ref().is_err_and(|error| error.state == SqlState::UNKNOWN);
    let attempt = |namespace: &Namespace| {
        let slot = namespace.slot().or_else(|_| take_slot(namespace).map(Some)).about(name)?;
        let outcome = namespace.authorize().and_then(|()| body(namespace));
        if let Some(slot) = slot {
            slot.stats.record_call(started_ns, 1);
            slot.stats.add(Count::Failed, outcome.is_err().into());
        }
        outcome
    };
    let outcome = namespace.and_then(|mut namespace| {
        // Each further attempt takes another committed reset or merge.
        loop {
            let outcome = attempt(&namespace);
            let is_gone = outcome.as_ref().is_err_and(|error| error.state == SqlState::UNKNOWN);
            match is_gone.then(|| renewal(&namespace)).flatten() {
                Some(renewed) => namespace = renewed,
                None => return outcome,
            }
            wait::check_for_interrupts();
        }
    });
    if let Err(error) = &outcome
        && registry::namespaces_table().is_ok_and(|table| !table.is_uncommitted())
        && let Ok(database) = database::attach()
    {
        client::log_later(&database, &log::failure(name, error), error.state, is_registered);
    }
    outcome
}

/// What a reset or a merge has made of the namespace since the call began.
fn renewal(namespace: &Namespace) -> Option<Rc<Namespace>> {
    cache::get(namespace.name())
        .ok()
        .filter(|latest| latest.slot_key() != namespace.slot_key() && latest.is_same_registration(namespace))
}

pub fn take_slot(namespace: &Namespace) -> Result<PinnedNamespace> {
    let (database, key) = (database::attach()?, namespace.slot_key());
    let slot = database.namespace(key).or_else(|_| {
        sweep::with_room(|| {
            // The slot that it waits for may be its own, freed by a `forget`.
            registry::find_by_slot_key(&key)?.ok_or_else(registry::gone)?;
            database.namespace(key)
        })
    })?;
    namespace.set_slot(&slot);
    Ok(slot)
}

/// Applies the namespace's status, and opens the quick path if nothing more needs doing for each call.
pub fn admit(namespace: &Namespace) -> Result<()> {
    static WARNED: Local<RefCell<BTreeSet<i64>>> = Local::new(RefCell::new(BTreeSet::new()));
    if let Some(refusal) = &namespace.refusal {
        return Err(refusal.clone().about(namespace.name()));
    }
    let is = |status| format!("namespace {} is {status}", quoted(namespace.name()));
    match namespace.status {
        Status::Disabled => {
            let hint = "Use another namespace, or set its status to ENABLED in id_gen.id_namespace.";
            return Err(Error::wrong_state(is("DISABLED"), hint));
        }
        Status::Deprecated if WARNED.borrow_mut().insert(namespace.incarnation) => {
            let team = quoted(namespace.row.owner_team.as_deref().unwrap_or_default());
            report::warn(&Error::warning(is("DEPRECATED"), format!("Ask its owner, {team}, what to use instead.")));
        }
        _ => {}
    }
    if namespace.row.audit != Some(true) {
        quick::start_sampling();
        cache::allow_quick_path(namespace);
    }
    Ok(())
}

/// The next ID that is fit to print, and the `latest` namespace.
fn admitted_id(namespace: &Namespace, scope: Option<&str>) -> Result<(i64, Option<Rc<Namespace>>)> {
    admit(namespace)?;
    namespace.require_scopes(scope)?;
    namespace.require_int64()?;
    namespace.definition.check_shard_key(false)?;
    loop {
        let id = take(namespace, scope.unwrap_or_default(), 0, 1, false)?.first;
        let latest = latest(namespace)?;
        if latest.as_deref().unwrap_or(namespace).is_fit(id)? {
            return Ok((id, latest));
        }
        wait::check_for_interrupts();
    }
}

/// A hidden namespace with the keys for an ID that has just been taken. They may have changed while the call waited.
pub fn latest(namespace: &Namespace) -> Result<Option<Rc<Namespace>>> {
    let latest = namespace.definition.is_hidden().then(|| cache::get(namespace.name())).transpose()?;
    Ok(latest.filter(|latest| latest.is_same_registration(namespace)))
}

/// The text, and the ID behind it if there is one.
pub fn admitted_text(namespace: &Namespace, scope: Option<&str>) -> Result<(Option<i64>, Text)> {
    if namespace.definition.kind.has_int64() || scope.is_some() {
        let (id, latest) = admitted_id(namespace, scope)?;
        return Ok((Some(id), latest.as_deref().unwrap_or(namespace).print(id, scope.unwrap_or_default(), None)?));
    }
    admit(namespace)?;
    if namespace.definition.kind.has_parts() {
        return Err(namespace.definition.has_no("next ID"));
    }
    let mut text = Text::new();
    namespace.form.push_next(&mut text, &mut ServerInputs::new()?).about(namespace.name())?;
    Ok((None, text))
}

/// Takes at least one of the `wanted` IDs.
pub fn take(namespace: &Namespace, scope: &str, shard_key: i64, wanted: i64, is_continued: bool) -> Result<Run> {
    if namespace.definition.kind.locks_row() {
        return row_lock::take(namespace, scope, namespace.period_now(), wanted);
    }
    if namespace.is_uncommitted {
        uncommitted::require_authority(namespace)?;
    }
    let take = || match (namespace.lease_key(), namespace.slot().about(namespace.name())?) {
        (Some(key), _) => snowflake::take(namespace, key, shard_key, wanted, is_continued),
        (None, Some(slot)) => segment::take(namespace, &slot, wanted),
        (None, None) => uncommitted::take(namespace, namespace.period_now(), wanted),
    };
    if !namespace.definition.kind.has_ranges() {
        return take();
    }
    let first = |run: &Result<Run>| run.as_ref().ok().map(|run| run.first);
    let tracked = takers::attach().then(|| takers::track(namespace.taker_key, take, first)).flatten();
    tracked.unwrap_or_else(|| Err(Error::transient("more processes issue IDs than the server has connections")))
}

/// Counts IDs as issued. For an audited namespace, it returns once their row has committed.
pub fn record(
    namespace: &Namespace,
    count: u64,
    ids: Option<(i64, i64)>,
    value: impl FnOnce() -> String,
) -> Result<()> {
    let audit_row = (namespace.row.audit == Some(true)).then(|| log::success(namespace.name(), &value(), ids));
    let slot = match namespace.slot() {
        Ok(Some(slot)) => Some(slot),
        Ok(None) => {
            uncommitted::record(namespace, count, audit_row);
            return Ok(());
        }
        // The IDs are taken, and only their count is lost. A second attempt would claim or count twice.
        Err(_) if renewal(namespace).is_some() => None,
        Err(error) => return Err(error.about(namespace.name())),
    };
    if let Some(row) = audit_row {
        client::send(&Message::Log(row)).about(namespace.name())?;
    }
    if let Some(slot) = slot {
        slot.stats.issued.add(count);
    }
    Ok(())
}
