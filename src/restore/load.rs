//! The trigger that merges a dump's rows with those that are here, and putting back a key that it replaced.

use crate::issue::uncommitted::{catch_up, has_issued};
use crate::keys::{rotations, spare_keys};
use crate::pg::db::spi::Row;
use crate::pg::{Timestamp, Trigger, process, report, sql_functions, transaction, trigger_function};
use crate::registry::{Origin, Registration, StoredKey, rules, stored_keys, stored_rotations, uncommitted};
use crate::store::key_notes::{KEY_DECLINED, KEY_LOADED, KEY_UNUSED, ROTATION_LOADED, USE_LOADED};
use crate::store::{
    Tables, changes, counters, key_notes, key_rows, log, membership, namespaces, rewinds, template_keys,
};
use crate::{merge, registry, store};
use id_gen_core::authority::storage::MarkStorage;
use id_gen_core::definition::registration_differences;
use id_gen_core::protocol::take_over::Part;
use id_gen_core::{Error, Result, SqlState, quoted};
use serde_json::json;

trigger_function!(merge_row, before_insert);

fn before_insert(trigger: &mut Trigger) -> Result<()> {
    let Some(loaded) = trigger.new_row().filter(|_| !store::is_internal_write()) else { return Ok(()) };
    let is_merged = match trigger.table_name() {
        "id_namespace" => namespace(&loaded)?,
        "id_key" => key(&loaded)?,
        "id_key_rotation" => rotation(&loaded)?,
        "id_segment" => mark(&loaded)?,
        "id_worker" => lease(&loaded)?,
        "id_membership" => require_one_coordinator(&loaded).map(|()| false)?,
        // The rest may be large, and a full restore need not look anything up.
        _ if trigger.was_table_empty() => false,
        "id_counter" => counter(&loaded)?,
        "id_spare_key" => spare_key(&loaded)?,
        table => merge::part_of(table).map_or(Ok(false), |part| merge_loaded(part, &loaded))?,
    };
    if is_merged {
        trigger.skip_row();
    }
    Ok(())
}

fn merge_loaded(part: Part, loaded: &Row) -> Result<bool> {
    merge::merge(part, &loaded.to_json_array(), merge::Origin::Dump)
}

fn counter(loaded: &Row) -> Result<bool> {
    let (name, scope): (String, String) = (loaded.get(c"namespace")?, loaded.get(c"scope")?);
    rewinds::forget(Some(&name))?;
    if let Some(registration) = registry::find(&name)? {
        counters::lift_deferred(&registration, &scope, loaded.get(c"period")?, loaded.get(c"last_value")?);
    }
    merge_loaded(Part::Counters, loaded)
}

fn spare_key(loaded: &Row) -> Result<bool> {
    let sql = "SELECT FROM id_gen.id_spare_key WHERE namespace = $1 AND set_aside_at = $2";
    store::exists(sql, &[&loaded_key(loaded)?.0, &loaded.get::<Timestamp>(c"set_aside_at")?])
}

/// The columns that may change keep this database's values.
fn namespace(loaded: &Row) -> Result<bool> {
    key_notes::take_turn()?;
    let theirs = rules::complete(registry::namespaces_table()?, loaded.parse()?)?;
    let name = quoted(theirs.name());
    let Some(ours) = registry::find(theirs.name())? else {
        return match namespaces::owner_of_prefix(theirs.definition.prefix.as_deref())? {
            Some(owner) => Err(Error::new(
                SqlState::DUPLICATE,
                format!("the prefix of the dump's namespace {name} belongs to namespace {} here", quoted(&owner)),
                "Disable and forget the namespace that has this prefix here, and load the dump again.",
            )),
            None => Ok(false),
        };
    };
    let Some(found) = registration_differences(&rules::fixed_traits(&ours), &rules::fixed_traits(&theirs)) else {
        return Ok(true);
    };
    let message = format!("namespace {name} has another definition here than in the dump");
    let hint = "Migrate this database to the dump's definition, or disable and forget the namespace here. Then load the dump again.";
    Err(Error::new(SqlState::DUPLICATE, message, hint).with_detail(format!("Its {found}.")))
}

fn is_key_used(registration: &Registration) -> Result<bool> {
    Ok(has_issued(registration) || key_notes::is_key_used(registration)?)
}

/// The namespace and the key of a loaded row. Logical replication may have brought that key before, in no usable form.
fn loaded_key(loaded: &Row) -> Result<(String, StoredKey)> {
    let (name, key): (String, _) = (loaded.get(c"namespace")?, StoredKey::read(loaded)?);
    key_rows::supply(&name, key.usable()).map(|_| (name, key))
}

/// If both keys turn out to be used, `id_gen._refuse_two_used_keys` fails the statement that shows it.
fn key(loaded: &Row) -> Result<bool> {
    key_notes::take_turn()?;
    let (name, theirs) = loaded_key(loaded)?;
    let ours = stored_keys::first(&name)?;
    let is_same = ours.is_some_and(|ours| ours.hash() == theirs.hash());
    if ours.is_some() && !is_same {
        // Without a namespace, the key is another dump's, which is half loaded.
        if registry::find(&name)?.map_or(Ok(true), |registration| is_key_used(&registration))? {
            // A subscription fires no statement's triggers, so its conflict is left to the primary key.
            return if process::has_client() { decline_key(&name, theirs).map(|()| true) } else { Ok(false) };
        }
        let is_use_loaded = key_notes::has(&name, USE_LOADED)?;
        spare_keys::set_current_aside(&name)?;
        if is_use_loaded {
            key_notes::add(&name, USE_LOADED)?;
        }
        log::admin(Some(&name), json!({ "action": "merge_key", "kept": "the dump's" }))?;
    }
    if !is_same {
        template_keys::note_own(&name)?;
    }
    key_notes::remove(&name, KEY_UNUSED)?;
    key_notes::remove(&name, KEY_DECLINED)?;
    key_notes::add(&name, KEY_LOADED).map(|()| is_same)
}

fn decline_key(name: &str, theirs: StoredKey) -> Result<()> {
    // The log loads before the keys, and the marks after them. Failing here lets the marks load all the same.
    if key_notes::is_use_logged_elsewhere(name)? {
        key_notes::add(name, USE_LOADED)?;
    }
    if spare_keys::keep(name, theirs)? {
        log::admin(Some(name), json!({ "action": "merge_key", "kept": "this database's" }))?;
    }
    key_notes::add(name, KEY_DECLINED)
}

/// It changes the texts of the IDs above its boundary, so none of those may have been granted here.
fn rotation(loaded: &Row) -> Result<bool> {
    key_notes::take_turn()?;
    let ((name, key), boundary): (_, i64) = (loaded_key(loaded)?, loaded.get(c"boundary")?);
    let ours = stored_rotations::stored(&name)?.into_iter().find(|(ours, _)| *ours == boundary);
    key_notes::add(&name, &key_notes::with_id(ROTATION_LOADED, boundary))?;
    if ours.is_some_and(|(_, ours)| ours.hash() == key.hash()) {
        return Ok(true);
    }
    let mut is_in_conflict = ours.is_some();
    if let Some(registration) = registry::find(&name)? {
        stored_rotations::lock_for_change()?;
        note_loaded_use(&registration)?;
        is_in_conflict |= has_issued(&registration) || rotations::has_granted_above(&registration, boundary)?;
    }
    // A subscription's tables arrive at different times, and it fires no statement's triggers.
    if is_in_conflict && process::has_client() {
        [KEY_DECLINED, USE_LOADED].into_iter().try_for_each(|fact| key_notes::add(&name, fact))?;
        return Ok(true);
    }
    Ok(false)
}

/// Before the row that shows the use is stored.
fn note_loaded_use(registration: &Registration) -> Result<()> {
    let name = registration.name();
    if !registration.definition.is_hidden() || key_notes::has(name, USE_LOADED)? {
        return Ok(());
    }
    if !key_notes::has(name, KEY_LOADED)? && !is_key_used(registration)? {
        key_notes::add(name, KEY_UNUSED)?;
    }
    key_notes::add(name, USE_LOADED)
}

fn mark(loaded: &Row) -> Result<bool> {
    key_notes::take_turn()?;
    let (name, max_id, last_size): (String, i64, i64) =
        (loaded.get(c"namespace")?, loaded.get(c"max_id")?, loaded.get(c"step")?);
    let Some(registration) = registry::find(&name)? else { return merge_loaded(Part::Marks, loaded) };
    key_notes::lock_first_mark(&name)?;
    if max_id > registration.first_mark() || last_size > 0 {
        note_loaded_use(&registration)?;
    }
    rotations::note_own_grants(&registration)?;
    warn_of_missing_rotation(&registration, max_id)?;
    let is_merged = Tables.read_mark(&registration, loaded.get(c"period")?)?.is_some();
    merge_loaded(Part::Marks, loaded)?;
    changes::note_advance(&name, loaded.get(c"period")?, max_id)?;
    if !registration.definition.kind.has_segments() {
        // Backends cache a snowflake's floor with its definition.
        registration.registry.announce_change();
    } else if is_merged && uncommitted::origin(registration.incarnation).is_some() {
        catch_up(&registration)?;
    } else if is_merged {
        namespaces::renew([registration.name()].into_iter(), Origin::Merged)?;
    }
    Ok(true)
}

/// The mark loads all the same, or IDs could repeat.
fn warn_of_missing_rotation(registration: &Registration, loaded_mark: i64) -> Result<()> {
    let name = registration.name();
    let loaded_max = key_notes::greatest_id(name, ROTATION_LOADED)?;
    let missing = stored_rotations::stored(name)?.into_iter().find(|(boundary, _)| Some(*boundary) > loaded_max);
    if let Some((boundary, _)) = missing
        && loaded_mark > boundary.max(registration.latest_mark()?)
    {
        let message =
            format!("the dump has IDs of namespace {} above {boundary}, and has shown no rotation there", quoted(name));
        let hint = "If their texts were printed without this database's rotation, they do not decode here. Move to a new namespace.";
        report::warn(&Error::warning(message, hint));
    }
    Ok(())
}

fn lease(loaded: &Row) -> Result<bool> {
    key_notes::take_turn()?;
    let (layout, generation): (String, i64) = (loaded.get(c"layout")?, loaded.get(c"generation")?);
    let has_layout = |each: &Registration| each.definition.kind.layout().is_some_and(|own| own.to_string() == layout);
    for name in key_notes::hidden_names()? {
        let Some(registration) = registry::find(&name)?.filter(has_layout) else { continue };
        rotations::note_own_grants(&registration)?;
        // A worker ID that was only disabled has never been leased.
        if generation > 0 {
            note_loaded_use(&registration)?;
        }
    }
    merge_loaded(Part::Leases, loaded)
}

fn require_one_coordinator(loaded: &Row) -> Result<()> {
    let (role, theirs): (String, String) = (loaded.get(c"role")?, loaded.get(c"authority_id")?);
    if role != "member" || membership::joined()?.is_none_or(|ours| ours == theirs) {
        return Ok(());
    }
    let hint = "Load it into a database that has joined the same coordinator, or none.";
    Err(Error::wrong_state("the dump is of a member of another coordinator", hint))
}

sql_functions! {
    fn put_back_key(namespace: Option<String>, set_aside_at: Option<Timestamp>) -> Result<Option<bool>> {
        let Some(namespace) = namespace else { return Ok(None) };
        registry::get(&namespace)?;
        transaction::require_writable("put back a key")?;
        spare_keys::put_back(&namespace, set_aside_at).map(Some)
    }
}
