//! Moving a namespace past IDs that came from elsewhere.

use super::newborn;
use crate::keeper::client;
use crate::keeper::letter::{Advance, Letter};
use crate::pg::table::Table;
use crate::pg::{role, spi, time, transaction};
use crate::registry::Namespace;
use crate::shmem::database;
use crate::store::counters;
use crate::store::log::Caller;
use id_gen_core::definition::Kind;
use id_gen_core::error::quoted;
use id_gen_core::{Error, Result};
use std::collections::BTreeMap;

/// Anyone with a table can store such a value, and a mark can never be lowered again.
const SUSPECT_ID: i64 = 1 << 62;

/// Makes every later ID exceed `past`. True if that changed anything.
pub fn advance(namespace: &Namespace, past: i64, scope: Option<&str>) -> Result<bool> {
    namespace.require_int64()?;
    namespace.require_scopes(scope)?;
    let (period, counter) = match namespace.definition.kind.numbering() {
        None => (0, past),
        Some(numbering) if past <= numbering.counter_max() => (namespace.period_now(), past),
        Some(numbering) => {
            numbering.split(past).filter(|(period, _)| *period <= namespace.period_now()).ok_or_else(|| {
                Error::bad_argument(
                    format!(
                        "{past} is not a number of namespace {} from this period or an earlier one",
                        quoted(namespace.name())
                    ),
                    format!(
                        "Pass one of its numbers, or a counter of the current period, up to {}.",
                        numbering.counter_max()
                    ),
                )
            })?
        }
    };
    lift(namespace, period, counter, scope.unwrap_or_default())
}

fn lift(namespace: &Namespace, period: i32, past: i64, scope: &str) -> Result<bool> {
    if past < 0 {
        return Ok(false);
    }
    if transaction::on_standby() {
        transaction::require_writable(&format!("advance namespace {}", quoted(namespace.name())))?;
    }
    refuse_future_snowflake(namespace, past)?;
    let advance =
        Advance { namespace: namespace.name().into(), period, past, scope: scope.into(), caller: Caller::current() };
    match namespace.definition.kind {
        // The keeper could not write these until this transaction ends.
        Kind::Gapless(_) if namespace.is_newborn || counters::is_held_here(namespace, scope, period)? => {
            advance.write(namespace)
        }
        _ if namespace.is_newborn => {
            let was_lower = newborn::skip_past(namespace, period, past)?;
            advance.write(namespace).map(|is_raised| is_raised && was_lower)
        }
        _ => {
            client::send(database::attach()?, &Letter::Advance(advance)).map_err(|error| error.about(namespace.name()))
        }
    }
}

fn refuse_future_snowflake(namespace: &Namespace, past: i64) -> Result<()> {
    let Some(key) = namespace.lease_key() else { return Ok(()) };
    let last = database::attach()?.used_lease(&key).and_then(|slot| slot.counter.last());
    let ahead_ms = key.ring.layout.time_of(past).saturating_sub(time::now_ms());
    if ahead_ms <= 0 || last >= Some(past) {
        return Ok(());
    }
    Err(Error::bad_argument(
        format!(
            "namespace {} cannot advance past {past}, which is {ahead_ms} ms ahead of the clock",
            quoted(namespace.name())
        ),
        "Snowflakes follow the clock. Use a layout with an earlier epoch, or a SEGMENT.",
    ))
}

/// Advances past a column's values, and returns the greatest; none if it was past them already.
///
/// `column` and `table_name` are quoted for SQL. Values that the namespace cannot issue are ignored.
pub fn above_column(
    namespace: &Namespace,
    table: Table,
    table_name: &str,
    column: &str,
    holds: Holds,
) -> Result<Option<i64>> {
    let (Some(owner), true) = (table.owner(), namespace.definition.kind.has_int64()) else { return Ok(None) };
    let numbering = namespace.definition.kind.numbering();
    let sql = match (holds, numbering) {
        // Through the column's own type, so that its index answers.
        (Holds::Numbers, None) => {
            format!("SELECT floor(max({column})::numeric)::text FROM {table_name} WHERE {column} <= {}", i64::MAX)
        }
        (Holds::Numbers, Some(numbering)) => {
            format!(
                "SELECT floor(max({column})::numeric)::text FROM {table_name} GROUP BY div({column}, {})",
                numbering.counter_max() + 1
            )
        }
        _ => format!("SELECT {column}::text FROM {table_name}"),
    };
    let mut greatest: BTreeMap<i32, i64> = BTreeMap::new();
    role::acting_as(owner, || {
        spi::scan_latest(table_name, &sql, |row| {
            let text = row.get::<Result<String>>(0)?.unwrap_or_default();
            let id = if holds == Holds::Texts { namespace.decode(&text).ok() } else { text.parse().ok() };
            if let Some((period, counter)) =
                id.and_then(|id| numbering.map_or(Some((0, id)), |numbering| numbering.split(id)))
            {
                greatest.entry(period).and_modify(|greatest| *greatest = counter.max(*greatest)).or_insert(counter);
            }
            Ok(())
        })
    })?;
    let mut advanced_past = None;
    for (period, counter) in greatest {
        let layout = namespace.definition.kind.layout();
        if layout.is_none() && counter >= SUSPECT_ID && counter > namespace.latest_mark()? {
            let message = format!("its value {counter} would use up most of namespace {}", quoted(namespace.name()));
            return Err(Error::bad_argument(
                message,
                "If that is a true ID and not a marker, pass it to id_gen.advance.",
            ));
        }
        // The clock has passed an older snowflake by itself, so its new floor is no news.
        let is_news = layout.is_none_or(|layout| layout.time_of(counter) >= time::now_ms());
        if lift(namespace, period, counter, "")? && is_news {
            advanced_past = Some(namespace.id_of(period, counter));
        }
    }
    Ok(advanced_past)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Numbers,
    /// Numbers in a column of another type.
    Digits,
    /// What `id_next_string` gives.
    Texts,
}
