//! What a DBA calls, and what the DBA functions in `sql/` build on.

use crate::columns::issued_columns;
use crate::issue::{advance, snowflake};
use crate::pg::{Json, sql_functions, transaction};
use crate::registry::{Mirroring, Registration, Row, following, role, rules};
use crate::requests::{Message, catch_up, client};
use crate::shmem::database;
use crate::store::{log, namespaces, rights};
use crate::{monitor, registry, store};
use id_gen_core::{About, Error, Result, quoted};
use serde_json::{Value, json};

/// Logs what no rollback undoes, so that the row does not roll back either.
fn log_for_good(action: &str) -> Result<()> {
    let entry = log::admin_entry(log::caller(), None, &json!({ "action": action }));
    if registry::namespaces_table()?.is_uncommitted() {
        log::write(&entry)
    } else if transaction::on_standby() {
        Ok(())
    } else {
        client::send(&Message::Log(entry)).map(drop)
    }
}

sql_functions! {
    fn advance(namespace: Option<String>, past: Option<i64>, scope: Option<String>) -> Result<Option<bool>> {
        let (Some(namespace), Some(past)) = (namespace, past) else { return Ok(None) };
        advance::advance(&*catch_up::namespace(&namespace)?, past, scope.as_deref()).map(Some)
    }

    fn rewind(namespace: Option<String>, to_value: Option<i64>, scope: Option<String>) -> Result<Option<bool>> {
        rights::require_admin("rewind")?;
        let (Some(namespace), Some(to_value)) = (namespace, to_value) else { return Ok(None) };
        advance::rewind(&*catch_up::namespace(&namespace)?, to_value, scope.as_deref().unwrap_or_default()).map(Some)
    }

    fn forget(namespace: String) -> Result<bool> {
        let registration = registry::get(&namespace)?;
        if registration.row.mirroring != Some(Mirroring::Forgotten) {
            following::refuse_local_change(&registration)?;
        }
        transaction::require_writable("forget a namespace")?;
        // A member's namesake will take its grants from the coordinator, and so repeats nothing.
        if registration.status == registry::Status::Disabled
            && registration.row.mirroring.is_none()
            && !registry::Role::current()?.is_dependent()
            && let Some(user) = issued_columns::user_of(&namespace)?
        {
            let message = format!("cannot forget namespace {}, which {user} names", quoted(&namespace));
            let hint = "Registered anew, it would repeat the IDs there. Call id_gen.release on the column, or drop the trigger.";
            return Err(Error::wrong_state(message, hint));
        }
        if namespaces::remove(&namespace)? {
            return Ok(true);
        }
        let hint = "Set its status to DISABLED first, and make sure that nothing still holds its IDs.";
        Err(Error::wrong_state(format!("namespace {} is not DISABLED", quoted(&namespace)), hint))
    }

    fn switch_worker() -> Result<bool> {
        database::attach()?;
        let has_switched = snowflake::switch_workers()?;
        if has_switched {
            log_for_good("switch_worker")?;
        }
        Ok(has_switched)
    }

    fn reset_stats() -> Result<bool> {
        monitor::reset()?;
        log_for_good("reset_stats").map(|()| true)
    }

    fn namespace_reach(namespace: String) -> Result<Value> {
        if registry::find(&namespace)?.is_none() {
            catch_up::namespace(&namespace)?;
        }
        Ok(registry::properties(&registry::get(&namespace)?).into())
    }

    /// It raises any that it finds.
    fn definition_differences(_namespace: String, row: Json<Row>) -> Result<Option<String>> {
        let given = Registration::new(registry::namespaces_table()?, row.0)?;
        rules::require_same(&given, |each| each.definition.traits()).map(|()| None)
    }

    fn define(row: Json<Row>) -> Result<bool> {
        rights::require_admin("define")?;
        transaction::require_writable("define a namespace")?;
        let given = rules::complete(registry::namespaces_table()?, row.0)?;
        rules::check_defined(&given).about(given.name())?;
        role::refuse_on_citus_worker("register a namespace")?;
        registry::find(given.name())?.as_ref().map_or(Ok(()), following::refuse_local_change)?;
        let is_new = namespaces::create_exactly(&given)?;
        if !is_new {
            rules::require_same(&given, rules::fixed_traits)?;
            namespaces::update_exactly(&given)?;
        }
        rules::warn_of_missing_role(&given);
        Ok(is_new)
    }

    fn log_admin(namespace: Option<String>, change: Json<Value>) -> Result<bool> {
        log::admin(namespace.as_deref(), change.0).map(|()| true)
    }

    fn is_own_write() -> Result<bool> {
        Ok(store::is_internal_write())
    }
}
