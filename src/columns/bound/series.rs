//! `id_gen.series`: what the tables of a series hold, beside its counters, as one snapshot shows them.

use super::{Document, Place, series_of};
use crate::columns::repair::may_use;
use crate::pg::{Oid, Table, UserTable, role, spi, sql_functions, user_table};
use crate::store::{bindings, counters};
use id_gen_core::{Error, Result, quoted};
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Default)]
struct Series {
    last: i64,
    stored: Vec<i64>,
}

sql_functions! {
    fn series(table: Oid, column: String) -> Result<Value> {
        Ok(read(Table(table), &column)?.into_iter().filter_map(|((scope, period), series)| series.row(scope.unwrap_or_default(), period)).collect())
    }
}

fn read(table: Table, column: &str) -> Result<BTreeMap<(Option<String>, i32), Series>> {
    let all = bindings::all()?;
    let given = all.iter().find(|binding| binding.table == table && binding.column == column).ok_or_else(|| {
        let hint = "Name a table and a column that id_gen.number_column has bound, in their own letter case.";
        Error::bad_argument(format!("the table has no bound column {}", quoted(column)), hint)
    })?;
    let (namespace, numbering) = series_of(&given.namespace)?;
    // Anyone can write such triggers, to read the counters or to hide a gap.
    let is_trusted = |table: Table| table.owner().map_or(Ok(false), |owner| may_use(owner, &namespace));
    if !is_trusted(table)? && !may_use(role::current(), &namespace)? {
        namespace.authorize()?;
    }
    // To compare two empty texts takes the C library longer than to read a number.
    let key = |scope: String, period| (Some(scope).filter(|scope| !scope.is_empty()), period);
    let mut series = BTreeMap::<_, Series>::new();
    for binding in all.iter().filter(|binding| binding.is_root && binding.namespace == given.namespace) {
        let counts = binding.table.owner() == table.owner() || is_trusted(binding.table)?;
        let Some(locked) = UserTable::lock(binding.table, user_table::READ).filter(|_| counts) else { continue };
        let name_of = |name: &str| locked.column(name).map_or("NULL".into(), |column| column.name);
        let (number, scope) = (name_of(&binding.column), name_of(binding.scope_column.as_deref().unwrap_or_default()));
        let sql = format!("SELECT {number}, {scope} FROM {} WHERE {number} IS NOT NULL", locked.name);
        spi::scan(Some(binding.table), &sql, |row| {
            let document = Document::new(&namespace, [1, 2, 0].map(|number| row.cell(number)));
            if let Some(Place { scope, period, counter }) = document.place(&namespace, numbering) {
                series.entry(key(scope, period)).or_default().stored.push(counter);
            }
            Ok(())
        })?;
    }
    for (scope, period, last) in counters::all(&namespace)? {
        series.entry(key(scope, period)).or_default().last = last;
    }
    Ok(series)
}

impl Series {
    fn row(mut self, scope: String, period: i32) -> Option<Value> {
        self.stored.sort_unstable();
        let first = self.stored.first().copied();
        let bounds: Vec<i64> =
            [first.unwrap_or(0)].into_iter().chain(self.stored.iter().copied()).chain([self.last + 1]).collect();
        let gaps =
            bounds.windows(2).filter(|pair| pair[0] + 1 < pair[1]).map(|pair| format!("({},{})", pair[0], pair[1]));
        let missing = format!("{{{}}}", gaps.collect::<Vec<_>>().join(","));
        (self.last > 0 || first.is_some()).then(|| {
            json!({ "scope": scope, "period": period, "first_number": first, "last_number": self.last, "stored": self.stored.len(), "missing": missing })
        })
    }
}
