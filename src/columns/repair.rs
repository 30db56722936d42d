//! `id_gen.repair`. It reads anyone's tables with an admin's power over the marks, so it trusts none of them.

use super::issued_columns::{self, IssuedColumn};
use super::maxima::Maxima;
use super::scan::{Column, Extent, Skipped};
use crate::pg::{Oid, Table, UserTable, guc, report, role, transaction, user_table};
use crate::registry::{Namespace, Status, cache};
use crate::store::rights;
use id_gen_core::{Error, Result, quoted};
use std::collections::HashSet;

/// One namespace's repair.
struct Repair<'a> {
    maxima: Maxima<'a>,
    /// A partition has its parent's DEFAULT, and is found through both.
    scanned: HashSet<(Oid, String, bool)>,
    problems: Vec<Error>,
}

/// Each namespace that moved, or would, and the ID that it passed.
pub fn repair_all(is_dry_run: bool) -> Result<Vec<(String, i64)>> {
    let mut moved = Vec::new();
    for columns in issued_columns::all()?.chunk_by(|a, b| a.namespace == b.namespace) {
        let namespace = cache::get(&columns[0].namespace)?;
        if !namespace.definition.kind.has_int64() {
            continue;
        }
        let mut repair = Repair::new(&namespace);
        for column in columns {
            let scanned = scanned(column, Extent::Greatest);
            repair.scan_family(column.table, &scanned, unreadable(&namespace, column))?;
            repair.problems.drain(..).for_each(|problem| report::warn(&problem));
        }
        moved.extend(repair.maxima.pass(is_dry_run)?.map(|id| (namespace.name().to_owned(), id)));
    }
    Ok(moved)
}

fn scanned(column: &IssuedColumn, extent: Extent) -> Column<'_> {
    Column { name: &column.name, holds_text: column.holds_text, scope_column: column.scope_column.as_deref(), extent }
}

/// Whether a role's tables speak for the namespace.
pub fn may_use(owner: Oid, namespace: &Namespace) -> Result<bool> {
    Ok(namespace.row.usage_role.as_ref().is_none_or(|usage_role| role::is_member_of(owner, usage_role))
        || rights::is_admin(owner)?)
}

/// Why a column is skipped, and a hint.
type Objection = (String, &'static str);

fn unreadable(namespace: &Namespace, column: &IssuedColumn) -> Option<Objection> {
    if column.is_generated {
        return Some(("it is a generated column".into(), "If it holds IDs, pass the greatest to id_gen.advance."));
    }
    let hint = "Pass the greatest number of each scope to id_gen.advance, with that scope.";
    let hides_scope = column.is_scoped && !(column.holds_text && namespace.form.has_scope());
    hides_scope.then(|| ("its values do not say which scope they belong to".into(), hint))
}

/// Each namespace with a column that holds an ID which it has yet to issue, as far as a quick look shows.
pub fn behind() -> Result<Vec<(String, String)>> {
    let mut found = Vec::new();
    for column in issued_columns::all()? {
        let Ok(namespace) = cache::get(&column.namespace) else { continue };
        let kind = &namespace.definition.kind;
        if !kind.has_int64() || kind.layout().is_some() || namespace.status == Status::Disabled {
            continue;
        }
        let (mut repair, mut place) = (Repair::new(&namespace), None);
        let scanned = scanned(&column, Extent::Newest);
        let looked = transaction::without_effects(|| {
            // A table that is being altered must not hold up a monitor.
            guc::set_for_transaction(c"lock_timeout", c"1ms");
            repair.scan_family(column.table, &scanned, unreadable(&namespace, &column))?;
            if repair.maxima.is_ahead()? {
                place = UserTable::lock(column.table, user_table::READ).map(|table| scanned.describe(&table));
            }
            Ok(())
        });
        if looked.as_ref().is_err_and(is_interruption) {
            return looked.map(|()| found);
        }
        found.extend(place.map(|place| (column.namespace, place)));
    }
    Ok(found)
}

/// A cancel or a shutdown.
fn is_interruption(error: &Error) -> bool {
    error.state.0.starts_with(b"57")
}

impl<'a> Repair<'a> {
    fn new(namespace: &'a Namespace) -> Self {
        Self { maxima: Maxima::new(namespace), scanned: HashSet::new(), problems: Vec::new() }
    }

    /// The rollback releases the locks, too: a repair of thousands of tables would run out of them.
    fn scan_family(&mut self, table: Table, column: &Column, objection: Option<Objection>) -> Result<()> {
        transaction::without_effects(|| {
            let Some(root) = UserTable::lock(table, user_table::READ) else { return Ok(()) };
            if let Some((cause, hint)) = objection.map_or_else(|| self.objection(&root), |given| Ok(Some(given)))? {
                self.problems.push(Error::bad_argument(format!("skipped {}: {cause}", column.describe(&root)), hint));
                return Ok(());
            }
            table.family(user_table::READ).into_iter().try_for_each(|member| self.scan(member, column))
        })
    }

    fn objection(&self, table: &UserTable) -> Result<Option<Objection>> {
        let namespace = self.maxima.namespace;
        let hint = "If it holds true IDs, grant the usage_role to its owner, or pass the greatest to id_gen.advance.";
        let cause = format!("its owner may not use namespace {}", quoted(namespace.name()));
        Ok((!may_use(table.owner, namespace)?).then_some((cause, hint)))
    }

    fn scan(&mut self, table: Table, column: &Column) -> Result<()> {
        let Some(locked) = UserTable::lock(table, user_table::READ) else { return Ok(()) };
        if !self.scanned.insert((table.0, column.name.into(), column.holds_text)) {
            return Ok(());
        }
        let (place, mut skipped) = (column.describe(&locked), Skipped::default());
        match transaction::without_effects(|| column.scan(table, &mut self.maxima, &mut skipped)) {
            Err(error) if is_interruption(&error) => return Err(error),
            Err(error) => self.problems.push(Error::bad_argument(
                format!("skipped {place}: {}", error.message),
                "Let the table's owner read the column and repair again, or pass its greatest ID to id_gen.advance.",
            )),
            Ok(()) => {}
        }
        if let Some(refusal) = skipped.greatest_refused.map(|id| self.maxima.refusal(id)) {
            self.problems.push(Error { message: format!("skipped in {place}: {}", refusal.message), ..refusal });
        }
        self.problems.extend(skipped.unreadable(&place, self.maxima.namespace.name(), false));
        Ok(())
    }
}
