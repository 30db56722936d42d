//! The triggers on `id_gen.id_namespace`, and the guard of the other tables.

use crate::pg::{Trigger, process, role, trigger, trigger_function};
use crate::registry::{self, Origin, Registration, Row, following, overlap, rules, uncommitted};
use crate::store::{self, changes, log, namespaces};
use id_gen_core::{About, Error, Result, SqlState};
use serde_json::{Map, Value, json};

trigger_function!(check_namespace, before_row);
trigger_function!(namespace_changed, after_row);
trigger_function!(refuse, refuse_statement);

/// With a WHEN in its place, each statement of ours would have to parse that.
fn refuse_statement(trigger: &mut Trigger) -> Result<()> {
    if store::is_internal_write() {
        return Ok(());
    }
    let message = format!(
        "this {} of id_gen.{} could lead to an ID being issued twice",
        trigger.operation(),
        trigger.table_name()
    );
    let [hint] = trigger.declared().arguments().unwrap_or_default();
    Err(Error::new(SqlState::REUSE, message, hint))
}

fn before_row(trigger: &mut Trigger) -> Result<()> {
    let (Some(new), registry) = (trigger.new_row(), registry::namespaces_table()?) else { return Ok(()) };
    let given: Row = new.parse()?;
    let old = trigger.old_row().map(|old| Registration::new(registry, old.parse()?)).transpose()?;
    // A renewal, which changes nothing else.
    if store::is_internal_write() && old.as_ref().is_some_and(|old| old.row.incarnation != given.incarnation) {
        return Ok(());
    }
    // Admins cannot insert into that column, so this is a restore or a logical subscriber.
    let is_restored = old.is_none() && given.incarnation.is_some();
    if !is_restored && !store::is_internal_write() && process::has_client() {
        refuse_by_hand(old.as_ref(), &given)?;
    }
    let mut new = match &old {
        Some(old) => rules::change(old, given)?,
        None => rules::complete(registry, given)?,
    };
    let (incarnation, created_at) = match old {
        Some(old) => {
            if new.row.usage_role != old.row.usage_role && !trigger::is_replicating() && !store::is_internal_write() {
                rules::check_usage_role(&new).about(new.name())?;
            }
            (old.incarnation, old.row.created_at)
        }
        None if is_restored => (uncommitted::announce(Origin::Restored), new.row.created_at.take()),
        // A copy of the coordinator's, or from `id_gen.define`.
        None if store::is_internal_write() => (uncommitted::announce(Origin::Registered), None),
        None => {
            if new.definition.kind.description().is_restricted_by_default {
                new.row.usage_role.get_or_insert_with(|| role::name(role::current()));
            }
            rules::check_new(&new).about(new.name())?;
            (uncommitted::announce(Origin::Registered), None)
        }
    };
    let updated_at = if is_restored { trigger.get("updated_at")? } else { None };
    let Registration { definition, row, step, .. } = &new;
    let columns = [
        ("generator_type", Some(definition.generator_type.to_owned())),
        ("options", Some(row.frozen.options.as_ref().map_or("{}".into(), Value::to_string))),
        ("expose_scope", Some(definition.expose_scope.into())),
        ("id_type", Some(definition.id_type.into())),
        ("start_value", Some(definition.start_value.to_string())),
        ("step", Some(step.to_string())),
        ("cache", Some(new.cache.to_string())),
        ("status", row.status.clone()),
        ("usage_role", row.usage_role.clone()),
        ("audit", Some(row.audit.unwrap_or(false).to_string())),
        ("biz_domain", row.biz_domain.clone()),
        ("owner_team", row.owner_team.clone()),
        ("created_at", created_at.or(Some("now".into()))),
        ("updated_at", updated_at.or(Some("now".into()))),
        ("incarnation", Some(incarnation.to_string())),
    ];
    columns.iter().try_for_each(|(column, value)| trigger.set(column, value.as_deref()))
}

fn refuse_by_hand(old: Option<&Registration>, given: &Row) -> Result<()> {
    let name = given.frozen.namespace.as_deref().unwrap_or_default();
    match old {
        Some(old) => following::refuse_local_change(old)?,
        None => registry::role::refuse_on_citus_worker("register a namespace")?,
    }
    if given.mirroring == old.and_then(|old| old.row.mirroring) {
        return Ok(());
    }
    let hint = "Leave it as it is. It records where the namespace's grants come from.";
    Err(Error::new(SqlState::REUSE, "column \"mirroring\" cannot be set by hand", hint).about(name))
}

fn after_row(trigger: &mut Trigger) -> Result<()> {
    let registry = registry::namespaces_table()?;
    registry.announce_change();
    let [old, new] =
        [trigger.old_row(), trigger.new_row()].map(|row| row.map(|row| row.parse::<Map<String, Value>>()).transpose());
    let (mut old, mut new) = (old?, new?);
    let name = old.as_ref().or(new.as_ref()).and_then(|row| row.get("namespace")?.as_str()).map(str::to_owned);
    name.as_deref().map_or(Ok(()), changes::note)?;
    if let (None, Some(row)) = (&old, trigger.new_row()) {
        let registration = Registration::new(registry, row.parse()?)?;
        if uncommitted::origin(registration.incarnation) != Some(Origin::Registered) {
            return Ok(());
        }
        if store::is_internal_write() { overlap::warn(&registration) } else { overlap::refuse(&registration) }?;
        namespaces::initialize(&registration)?;
    }
    for row in [&mut old, &mut new].into_iter().flatten() {
        row.retain(|column, _| !["created_at", "updated_at", "incarnation", "mirroring"].contains(&column.as_str()));
    }
    let action = match (&mut old, &mut new) {
        (Some(old), Some(new)) => {
            new.retain(|column, value| old.get(column) != Some(value));
            old.retain(|column, _| new.contains_key(column));
            "update"
        }
        (None, _) => "register",
        (_, None) => "forget",
    };
    if new.as_ref().is_some_and(Map::is_empty) {
        return Ok(());
    }
    log::admin(name.as_deref(), json!({ "action": action, "old": old, "new": new }))
}
