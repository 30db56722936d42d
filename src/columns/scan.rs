//! Reading the IDs in one column of a user's table.

use super::maxima::Maxima;
use crate::pg::{Table, UserTable, guc, role, spi, user_table};
use foldhash::quality::FixedState;
use id_gen_core::text::{Decoded, stored_number};
use id_gen_core::{Error, Result, quoted};
use std::collections::HashSet;
use std::hash::BuildHasher;

pub(super) struct Column<'a> {
    pub name: &'a str,
    /// It holds what `id_next_string` gives, and not numbers.
    pub holds_text: bool,
    /// It says which series each row belongs to.
    pub scope_column: Option<&'a str>,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// What is quick to read, however large the table.
    Newest,
    /// Enough to find the greatest ID.
    Greatest,
    /// Every row, to find a value that is there twice.
    All,
}

/// For `Extent::Newest`.
const NEWEST_PAGES: u32 = 8;

/// The values of a column that the namespace will not pass.
#[derive(Default)]
pub(super) struct Skipped {
    pub greatest_refused: Option<i64>,
    pub repeated: Option<String>,
    /// The hashes of the values so far.
    seen: HashSet<u64>,
    unreadable: u64,
    example: Option<String>,
}

impl Skipped {
    /// Only a table's owner may see an example.
    pub fn unreadable(&self, place: &str, namespace: &str, is_for_owner: bool) -> Option<Error> {
        let example = self.example.as_deref().filter(|_| is_for_owner);
        let example = example.map_or(String::new(), |text| format!(", such as {}", quoted(text)));
        let values = if self.unreadable == 1 { "1 value".into() } else { format!("{} values", self.unreadable) };
        let message = format!("namespace {} cannot read {values} in {place}{example}", quoted(namespace));
        let hint = "If the namespace is to go on from their numbers, pass the greatest to id_gen.advance.";
        (self.unreadable > 0).then(|| Error::warning(message, hint))
    }
}

impl Column<'_> {
    pub fn describe(&self, table: &UserTable) -> String {
        format!("column {} of table {}", quoted(self.name), table.name)
    }

    /// Reads a table's own rows. A child may have another owner, whose code must not run with the parent's rights.
    pub fn scan(&self, table: Table, maxima: &mut Maxima, skipped: &mut Skipped) -> Result<()> {
        let Some(table) = UserTable::lock(table, user_table::READ).filter(|table| table.has_rows) else {
            return Ok(());
        };
        let Some(column) = table.column(self.name) else { return Ok(()) };
        let (name, from) = (&column.name, &table.name);
        let scope = self.scope_column.and_then(|scope| table.column(scope)).map_or("NULL".into(), |scope| scope.name);

        let is_newest = self.extent == Extent::Newest;
        let has_max = column.is_number
            && !self.holds_text
            && self.scope_column.is_none()
            && self.extent != Extent::All
            && (column.is_indexed || !is_newest);
        let queries = match maxima.limit()?.filter(|_| has_max) {
            // Through the column's own type, so that its index answers.
            Some(limit) => [limit, i64::MAX]
                .map(|bound| format!("SELECT max({name}) FROM ONLY {from} WHERE {name} <= {bound}"))
                .into(),
            None if is_newest => {
                let Some(first_page) = table.page_count().map(|count| count.saturating_sub(NEWEST_PAGES)) else {
                    return Ok(());
                };
                vec![format!("SELECT {name}, {scope} FROM ONLY {from} WHERE ctid >= '({first_page},0)'::tid")]
            }
            None => vec![format!("SELECT {name}, {scope} FROM ONLY {from}")],
        };
        let mut read = |row: &spi::Row| {
            let text = row.cell(1).short_text();
            let unscoped = |id| Decoded { id, scope: None };
            let decoded = match text.as_deref().map(|text| (text, text.trim())) {
                Ok((_, "")) => return Ok(()),
                Ok((text, _)) if self.holds_text => maxima.namespace.read_stored(text),
                Ok((_, trimmed)) if column.is_number => Some(unscoped(whole_part(trimmed).unwrap_or(-1))),
                Ok((_, trimmed)) => stored_number(trimmed).map(unscoped),
                Err(_) => None,
            };
            match decoded {
                Some(Decoded { id, scope }) => {
                    if self.extent == Extent::All
                        && !skipped.seen.insert(FixedState::default().hash_one(text.as_ref().ok()))
                    {
                        skipped.repeated = skipped.repeated.take().or(text.ok());
                    }
                    if !maxima.add(id, scope.unwrap_or_else(|| row.cell(2).text()))? {
                        skipped.greatest_refused = skipped.greatest_refused.max(Some(id));
                    }
                }
                None => {
                    skipped.unreadable += 1;
                    skipped.example = skipped.example.take().or(text.ok());
                }
            }
            Ok(())
        };
        role::acting_as(table.owner, || {
            guc::with_setting(c"extra_float_digits", c"1", || {
                queries.iter().try_for_each(|sql| spi::scan_latest(Some(table.table), sql, &mut read))
            })
        })
    }
}

/// None for what no bigint equals or exceeds.
pub(super) fn whole_part(number: &str) -> Option<i64> {
    if number.contains('e') {
        return number.parse::<f64>().ok().filter(|number| *number < i64::MAX as f64).map(|number| number as i64);
    }
    number.split('.').next()?.parse().ok()
}
