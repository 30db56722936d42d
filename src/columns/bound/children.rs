//! Tables that become partitions or children of a bound one. Their rows arrive with no trigger, and are an import.

use super::{require_importer, series_of};
use crate::columns::adopt;
use crate::pg::{Listener, Oid, Table, TransactionMap, UserTable, role, spi, trigger, user_table};
use crate::store::bindings::{self, Binding};
use id_gen_core::{Error, Result, quoted};
use indexmap::IndexMap;

/// By parent and child: the role that joined them, until the rows are imported. It is one value, so that an import leaves
/// nothing for each later row to step over.
static JOINED: TransactionMap<(), IndexMap<(Oid, Oid), Oid>> = TransactionMap::new();

pub const LISTENER: Listener = Listener {
    has_work: || !JOINED.is_unused(),
    before_commit: import_all,
    after_end: |_| JOINED.clear(),
    after_savepoint_rollback: |savepoint| JOINED.undo(savepoint),
};

pub fn note(parent: Table, child: Table) {
    if !trigger::is_replicating() {
        JOINED.change((), |joined| joined.insert((parent.0, child.0), role::current()));
    }
}

/// For the transaction's next row, or else its commit.
pub fn import_all() -> Result<()> {
    if JOINED.is_unused() {
        return Ok(());
    }
    for ((parent, child), joiner) in JOINED.change((), std::mem::take) {
        let all = bindings::all()?;
        for binding in all.iter().filter(|binding| binding.table.0 == parent && binding.is_enabled) {
            // It may have left, or been dropped since.
            if binding.table.family(0).contains(&Table(child))
                && let Some(child) = UserTable::lock(Table(child), user_table::READ)
            {
                require_bound(binding, &child, &all)?;
                role::acting_as(child.owner, || import(binding, &child, joiner))?;
            }
        }
    }
    Ok(())
}

/// A partition gets its parent's triggers, but a child does not.
fn require_bound(binding: &Binding, child: &UserTable, all: &[Binding]) -> Result<()> {
    let is_same = |other: &Binding| (&other.column, &other.namespace) == (&binding.column, &binding.namespace);
    if child.table.family(0).iter().all(|table| all.iter().any(|other| other.table == *table && is_same(other))) {
        return Ok(());
    }
    let message =
        format!("table {} inherits bound column {}, but not its binding", child.name, quoted(&binding.column));
    Err(Error::wrong_state(
        message,
        "Call id_gen.number_column on the parent again, in the transaction that adds the child.",
    ))
}

fn import(binding: &Binding, child: &UserTable, joiner: Oid) -> Result<()> {
    let Some(column) = child.column(&binding.column).map(|column| column.name) else { return Ok(()) };
    let sql = format!("SELECT {column} FROM {} WHERE rtrim(concat({column})) <> '' LIMIT 1", child.name);
    let mut numbers = Vec::new();
    spi::scan_latest(Some(child.table), &sql, |row| row.cell(1).short_text().map(|number| numbers.push(number)))?;
    let Some(number) = numbers.first() else { return Ok(()) };
    let Binding { namespace, column, holds_text, scope_column, .. } = binding;
    require_importer(joiner, namespace, number)?;
    adopt::pass_column(&series_of(namespace)?.0, child.table, column, *holds_text, scope_column.as_deref(), None)
        .map(drop)
}
