//! What a row of the registry may hold, and what may change in it.

use super::{Registration, Row};
use crate::pg::{Table, report, role, time};
use id_gen_core::definition::{Traits, registration_differences};
use id_gen_core::error::check_input_size;
use id_gen_core::options::one_of;
use id_gen_core::session_cache::CACHE_MAX;
use id_gen_core::{About, Error, Kind, Result, SqlState, quoted};

/// Checks a row's own values, and returns it with its defaults filled in.
pub fn complete(registry: Table, mut row: Row) -> Result<Registration> {
    let name = row.frozen.namespace.clone().unwrap_or_default();
    let status = one_of("status", row.status.as_deref().unwrap_or("ENABLED"), &["ENABLED", "DEPRECATED", "DISABLED"]);
    row.status = Some(status.about(&name)?.into());
    row.biz_domain.get_or_insert_with(|| name.split('.').next().unwrap_or_default().into());
    row.owner_team.get_or_insert_with(|| role::label(role::current()));
    let registration = Registration::new(registry, row)?;
    check_values(&registration).about(&name)?;
    Ok(registration)
}

fn check_values(registration: &Registration) -> Result<()> {
    let Registration { definition, row, step, cache, .. } = registration;
    if *step < 1 {
        return Err(Error::bad_argument(format!("invalid step {step}"), "Give a step of 1 or more."));
    }
    if !(1..=CACHE_MAX).contains(cache) {
        return Err(Error::bad_argument(format!("invalid cache {cache}"), format!("Give 1 to {CACHE_MAX}.")));
    }
    if *cache > 1 && !definition.kind.has_ranges() {
        let hint = format!("Set cache to 1: only {} has one.", Kind::names(Kind::has_ranges));
        return Err(Error::bad_argument(format!("{} has no cache", definition.generator_type), hint));
    }
    if let Some(capacity) = row.max_capacity {
        if !definition.kind.has_int64() {
            return Err(Error::bad_argument(
                format!("{} has no max_capacity", definition.generator_type),
                "Leave it NULL.",
            ));
        }
        if capacity < definition.start_value {
            let hint = format!("Give the greatest ID allowed, which is {} or more; or NULL.", definition.start_value);
            return Err(Error::bad_argument(format!("invalid max_capacity {capacity}"), hint));
        }
    }
    [("biz_domain", &row.biz_domain), ("owner_team", &row.owner_team)]
        .into_iter()
        .try_for_each(|(column, text)| check_input_size(column, text.as_ref().map_or(0, String::len)))
}

/// What holds for a registration made here and now, and need not for a restored or copied one.
pub fn check_new(registration: &Registration) -> Result<()> {
    let definition = &registration.definition;
    check_start_value(registration, definition.kind.is_plain_counter())?;
    definition.kind.layout().map_or(Ok(()), |layout| layout.check_covers(time::now_ms()))?;
    check_usage_role(registration)
}

/// What holds for any registration, however old: it may have changed its generator, or outlived its layout or its role.
pub fn check_defined(registration: &Registration) -> Result<()> {
    let (definition, now_ms) = (&registration.definition, time::now_ms());
    let may_have_counted = Kind::descriptions().any(|each| each.may_become == Some(definition.generator_type));
    check_start_value(registration, definition.kind.is_plain_counter() || may_have_counted)?;
    let layout = definition.kind.layout().filter(|layout| now_ms < layout.end_ms());
    layout.map_or(Ok(()), |layout| layout.check_covers(now_ms))
}

fn check_start_value(registration: &Registration, may_have_one: bool) -> Result<()> {
    if may_have_one || registration.definition.start_value == 1 {
        return Ok(());
    }
    let message = format!("{} has no start_value", registration.definition.generator_type);
    Err(Error::bad_argument(message, "Leave it out. To start higher, call id_gen.advance."))
}

pub fn warn_of_missing_role(registration: &Registration) {
    if let Err(error) = check_usage_role(registration) {
        let hint = "Until that role is created, only superusers can use the namespace.".into();
        report::warn(&Error { hint, ..error.about(registration.name()) });
    }
}

pub fn check_usage_role(registration: &Registration) -> Result<()> {
    match &registration.row.usage_role {
        Some(name) if role::find(name).is_none() => Err(Error::bad_argument(
            format!("usage_role {} does not exist", quoted(name)),
            "Create the role first, and give its name in its own letter case, without double quotes.",
        )),
        _ => Ok(()),
    }
}

fn reuse(old: &Registration, detail: String, hint: &str) -> Error {
    let message = format!("this change of namespace {} could lead to an ID being issued twice", quoted(old.name()));
    Error::new(SqlState::REUSE, message, hint).with_detail(detail)
}

fn allowed_changes_hint() -> String {
    let changes: Vec<_> =
        Kind::descriptions().filter_map(|each| Some(format!("from {} to {}", each.name, each.may_become?))).collect();
    format!("Register a new namespace. A generator may change only {}.", changes.join(", or "))
}

/// All that is fixed at registration.
pub fn fixed_traits(registration: &Registration) -> Traits {
    let mut traits = registration.definition.traits();
    traits.extend([
        ("namespace".into(), registration.name().into()),
        ("id_type".into(), registration.definition.id_type.into()),
    ]);
    traits
}

/// For `register` and `define`, once an insert has met another row. `traits` picks what must be the same.
pub fn require_same(given: &Registration, traits: fn(&Registration) -> Traits) -> Result<()> {
    let name = quoted(given.name());
    let Some(standing) = super::find(given.name())? else {
        let owner = super::all()?.into_iter().find(|other| other.definition.prefix == given.definition.prefix);
        let prefix = quoted(given.definition.prefix.as_deref().unwrap_or_default());
        let message =
            format!("prefix {prefix} belongs to namespace {}", quoted(owner.as_ref().map_or("", |it| it.name())));
        return Err(Error::new(SqlState::DUPLICATE, message, format!("Give namespace {name} another prefix.")));
    };
    registration_differences(&traits(&standing), &traits(given)).map_or(Ok(()), |found| {
        let message = format!("namespace {name} already exists with another definition");
        let hint = "Repeat its definition, or register a namespace of another name.";
        Err(Error::new(SqlState::DUPLICATE, message, hint).with_detail(format!("Its {found}.")))
    })
}

/// Checks an UPDATE, and returns the new row with its defaults filled in.
pub fn change(old: &Registration, row: Row) -> Result<Registration> {
    // First, or the row's other columns would be blamed for not suiting the new generator.
    let from = old.definition.generator_type;
    let to = row.frozen.generator_type.as_deref().unwrap_or_default().trim().to_ascii_uppercase();
    if to != from && old.definition.kind.description().may_become != Some(&to) {
        return Err(reuse(
            old,
            format!("Its generator_type is \"{from}\", not {}.", quoted(&to)),
            &allowed_changes_hint(),
        ));
    }
    let new = complete(old.registry, row)?;
    let (old_traits, mut new_traits) = (fixed_traits(old), fixed_traits(&new));
    // Any other change of generator stays among the differences.
    if let (true, Some(layout)) = (old.definition.kind.is_plain_counter(), new.definition.kind.layout()) {
        new_traits.remove("generator_type");
        let now_ms = time::now_ms();
        layout.check_covers(now_ms).about(old.name())?;
        let (least, mark) = (layout.least_id(now_ms).unwrap_or(0), old.latest_mark()?);
        if least <= mark {
            let detail = format!("Its IDs reach {mark}, and the snowflakes of this instant start at {least}.");
            return Err(reuse(old, detail, &format!("Use a layout with an earlier epoch, or keep it a {from}.")));
        }
        if least > new.id_max {
            let message = format!("the snowflakes of namespace {} would exceed its max_capacity", quoted(old.name()));
            return Err(Error::bad_argument(message, "Widen its columns to bigint, and set max_capacity to NULL."));
        }
    }
    match registration_differences(&old_traits, &new_traits) {
        Some(found) => Err(reuse(old, format!("Its {found}."), &allowed_changes_hint())),
        None => Ok(new),
    }
}
