//! `id_gen.define`, which the text of `id_gen.definitions` calls.

use crate::pg::call::sql_functions;
use crate::pg::call::value::Json;
use crate::pg::db::transaction;
use crate::registry::{self, Registration, Row, following, role, rules};
use crate::store::{namespaces, rights};
use id_gen_core::definition::registration_differences;
use id_gen_core::error::quoted;
use id_gen_core::{Error, Result, SqlState};

sql_functions! {
    fn define(row: Json<Row>) -> Result<bool> {
        rights::require_admin("define")?;
        transaction::require_writable("define a namespace")?;
        let given = rules::complete(registry::namespaces_table()?, row.0)?;
        rules::check_defined(&given).map_err(|error| error.about(given.name()))?;
        let standing = registry::find(given.name())?;
        role::refuse_on_citus_worker("register a namespace")?;
        standing.as_ref().map_or(Ok(()), following::refuse_local_change)?;
        let is_new = namespaces::create_exactly(&given)?;
        if !is_new {
            require_same(&given)?;
            namespaces::update_exactly(&given)?;
        }
        rules::warn_of_missing_role(&given);
        Ok(is_new)
    }
}

fn require_same(given: &Registration) -> Result<()> {
    let name = quoted(given.name());
    let standing = registry::find(given.name())?.ok_or_else(|| {
        let hint = "Give it another prefix, or disable and forget the namespace that has this one.";
        Error::new(SqlState::DUPLICATE, format!("the prefix of namespace {name} belongs to another"), hint)
    })?;
    registration_differences(&rules::fixed_traits(&standing), &rules::fixed_traits(given)).map_or(Ok(()), |found| {
        let message = format!("namespace {name} already exists with another definition");
        let hint = "Bring this database up to date with its migrations, or load the definitions into a new one.";
        Err(Error::new(SqlState::DUPLICATE, message, hint).with_detail(format!("Its {found}.")))
    })
}
