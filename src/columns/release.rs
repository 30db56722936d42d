//! The number that a released column must go on above.

use super::adopt::lock_own;
use super::issued_columns;
use super::scan::whole_part;
use crate::pg::{Table, UserTable, report, role, spi, transaction, user_table};
use crate::registry::{Registration, hand_over, uncommitted};
use crate::requests::coordinator;
use crate::store::{Tables, counters, workers};
use crate::{issue, registry};
use id_gen_core::authority::marks;
use id_gen_core::generator::Source;
use id_gen_core::{Error, Result, quoted};
use serde::Serialize;
use std::ffi::CStr;

#[derive(Default, Serialize)]
pub struct Survey {
    greatest: i64,
    has_nulls: bool,
}

/// Reads an integer column, in children too, and the namespaces that it draws on.
pub fn survey(table: Table, column: &str, namespaces: &[String]) -> Result<Survey> {
    lock_own(table, user_table::READ)?;
    let (family, mut survey) = (table.family(user_table::READ), Survey::default());
    for name in namespaces {
        let Some(namespace) = registry::find(name)? else {
            let message = format!("namespace {} does not exist, so only the column's values are passed", quoted(name));
            let hint = "If it has issued greater IDs, restart the column's sequence above them.";
            report::warn(&Error::warning(message, hint));
            continue;
        };
        require_authority(&namespace)?;
        survey.greatest = survey.greatest.max(greatest_reserved(&namespace)?);
    }
    family.iter().try_for_each(|member| read_values(*member, column, &mut survey))?;

    let is_released = |other: &issued_columns::IssuedColumn| other.name == column && family.contains(&other.table);
    if let Some(other) =
        issued_columns::all()?.iter().find(|other| namespaces.contains(&other.namespace) && !is_released(other))
    {
        let message = format!("other columns still draw on namespace {}", quoted(&other.namespace));
        let hint = "Their new IDs can equal this column's. If the two must differ, give them one sequence.";
        report::warn(&Error::warning(message, hint));
    }
    Ok(survey)
}

/// Reads a table's own rows as they are committed now, with its owner's rights.
fn read_values(table: Table, column: &str, survey: &mut Survey) -> Result<()> {
    let Some(table) = UserTable::lock(table, user_table::READ).filter(|table| table.has_rows) else { return Ok(()) };
    let Some(column) = table.column(column) else { return Ok(()) };
    let (name, from) = (&column.name, &table.name);
    // No sequence reaches a greater number, or NaN.
    let sql = format!(
        "SELECT (SELECT concat(max({name})) FROM ONLY {from} WHERE {name} <= {}) AS greatest,
                EXISTS (SELECT FROM ONLY {from} WHERE {name} IS NULL) AS has_nulls",
        i64::MAX
    );
    role::acting_as(table.owner, || {
        spi::scan_latest(Some(table.table), &sql, |row: &spi::Row| {
            survey.greatest = survey.greatest.max(whole_part(&row.get::<String>(c"greatest")?).unwrap_or(0));
            survey.has_nulls |= row.get::<bool>(c"has_nulls")?;
            Ok(())
        })
    })
}

/// A member knows only its own grants, and the others would go on issuing above any number that it chose.
fn require_authority(namespace: &Registration) -> Result<()> {
    // After a hand-over, the marks and counters here fall behind the successor's.
    hand_over::hold_off()?;
    if namespace.definition.kind.locks_row() || coordinator::why_member()?.is_none() {
        return Ok(());
    }
    Err(Error::wrong_state(
        format!("a member cannot tell what namespace {} has reserved", quoted(namespace.name())),
        "Take the coordinator's place with id_gen.take_over(). Or stop the others, advance it past the coordinator's \
         mark, and call id_gen.detach().",
    ))
}

/// No ID above this was issued, or lies in a buffer or a lease.
fn greatest_reserved(namespace: &Registration) -> Result<i64> {
    let period = namespace.period_now();
    match namespace.definition.kind.source() {
        Source::Lease(layout) => workers::greatest_leased(namespace, layout, 0),
        Source::RowLock(_) => {
            let current = namespace.id_of(period, counters::fullest(namespace, period)?);
            Ok(greatest_stored(namespace, c"id_counter", c"last_value")?.max(current))
        }
        Source::Segment(_) => {
            let current = namespace.id_of(period, resume_point(namespace, period)?);
            Ok(greatest_stored(namespace, c"id_segment", c"max_id")?.max(current))
        }
        Source::Nothing => Ok(0),
    }
}

/// The mark, with any margin that is due after a promotion or a restore.
fn resume_point(namespace: &Registration, period: i32) -> Result<i64> {
    if uncommitted::origin(namespace.incarnation).is_some() {
        return issue::uncommitted::last(namespace, period);
    }
    let mut point = 0;
    // The rollback frees the mark's row for the keeper.
    transaction::without_effects(|| {
        marks::resume_point(&mut Tables, namespace, period, namespace.cap(period)).map(|found| point = found)
    })?;
    Ok(point)
}

/// Over all periods and scopes, as committed now.
fn greatest_stored(namespace: &Registration, table: &'static CStr, counter_column: &CStr) -> Result<i64> {
    let ids = registry::scan(table, Some(namespace.name()), |row| {
        Ok(namespace.id_of(row.get(c"period")?, row.get(counter_column)?))
    })?;
    Ok(ids.into_iter().max().unwrap_or(0))
}
