//! What `id_gen.adopt` does to the namespace, and the lock that it takes.

use super::maxima::Maxima;
use super::scan::{Column, Extent, Skipped};
use crate::pg::{Table, UserTable, report, role, user_table};
use crate::registry::Namespace;
use id_gen_core::{Error, Result, SqlState, quoted};

/// Locks one of the caller's tables, and its children.
pub fn lock_own(table: Table, mode: u32) -> Result<UserTable> {
    let is_callers = |owner| role::has_rights_of(owner);
    // Before the lock too, or anyone could queue for one and so hold up a table's users.
    let locked = table.owner().filter(|owner| is_callers(*owner)).and_then(|_| UserTable::lock(table, mode));
    let locked = locked.filter(|locked| is_callers(locked.owner)).ok_or_else(|| {
        let hint = "Call this as the table's owner. If the table was just replaced, call it again.";
        Error::new(SqlState::NO_PRIVILEGE, "the table is gone, or is not the caller's", hint)
    })?;
    table.family(mode);
    Ok(locked)
}

/// Moves the namespace past a column and its sequence, or fails and moves nothing. True if it moved.
pub fn pass_column(
    namespace: &Namespace,
    table: Table,
    name: &str,
    holds_text: bool,
    scope_column: Option<&str>,
    sequence_max: Option<i64>,
) -> Result<bool> {
    // A locked counter can have a series for each scope, and only a format can show which.
    let may_hide_scopes =
        namespace.definition.kind.locks_row() && scope_column.is_none() && !(holds_text && namespace.form.has_scope());
    let extent = if may_hide_scopes { Extent::All } else { Extent::Greatest };
    let (column, root) = (Column { name, holds_text, scope_column, extent }, lock_own(table, user_table::READ)?);
    if !namespace.definition.kind.has_int64() {
        return Ok(false);
    }
    let (mut maxima, mut skipped) = (Maxima::new(namespace), Skipped::default());
    for member in table.family(user_table::READ) {
        column.scan(member, &mut maxima, &mut skipped)?;
    }
    if let Some(id) = sequence_max
        && !maxima.add(id, String::new())?
    {
        skipped.greatest_refused = skipped.greatest_refused.max(Some(id));
    }
    let place = column.describe(&root);
    if let Some(refusal) = skipped.greatest_refused.map(|id| maxima.refusal(id)) {
        return Err(Error { message: format!("cannot adopt {place}: {}", refusal.message), ..refusal });
    }
    if let Some(value) = &skipped.repeated {
        return Err(Error::bad_argument(
            format!("cannot adopt {place} as one series: it holds {} twice", quoted(value)),
            "If each tenant has a series, give the column that holds the scope to id_gen.number_column, as scope_column.",
        ));
    }
    skipped.unreadable(&place, namespace.name(), true).inspect(report::warn);
    if namespace.definition.kind.locks_row() {
        return maxima.pass_in_transaction();
    }
    Ok(maxima.pass(false)?.is_some())
}
