//! The trigger function of a bound column, which writes numbers into rows.

use super::{Document, MOVE, Origin, PENDING, Place, children, series_of};
use crate::columns::derive;
use crate::issue::{dated, full, row_lock};
use crate::pg::db::spi::Row;
use crate::pg::{CatalogCache, Trigger, transaction, trigger_function};
use crate::registry::Namespace;
use crate::store::counters;
use id_gen_core::error::check_input_size;
use id_gen_core::{About, Error, Numbering, Result, quoted};

use std::rc::Rc;

trigger_function!(bound_column, fire);

/// `keep`, `number`, `inserted`, `updated` and `deleted`.
const TRIGGER_COUNT: usize = 5;

/// A binding, as a table's triggers declare it.
struct Declaration {
    purpose: String,
    namespace: String,
    column: String,
    /// The number's, the scope's and the date's; 0 for one that it lacks.
    columns: [i16; 3],
    /// The arguments of each `derive` from the number.
    derived: Vec<[String; 3]>,
}

impl Declaration {
    fn of(trigger: &Trigger) -> Result<Rc<Self>> {
        static KNOWN: CatalogCache<u32, Rc<Declaration>> = CatalogCache::new();
        KNOWN.get(trigger.declared().oid().to_u32(), || Self::read(trigger).map(Rc::new))
    }

    fn read(trigger: &Trigger) -> Result<Self> {
        let [purpose, label, namespace, options] = trigger.arguments()?;
        let (own, mut columns, mut count, mut derived) = (trigger.declared(), Vec::new(), 0, Vec::new());
        for other in trigger.of_table() {
            if other.function() != own.function() {
                derived.extend(other.arguments().filter(|_| derive::is_trigger(&other)));
            } else if other.arguments::<4>().is_some_and(|theirs| theirs[1] == label) && other.is_enabled_like(&own) {
                columns.extend(other.columns());
                count += 1;
            }
        }
        // With no trigger to spend it, one number would go to every row.
        if count != TRIGGER_COUNT || columns.is_empty() {
            let message = format!("a trigger of bound column {} is missing or disabled", quoted(&label));
            return Err(Error::wrong_state(message, "Call id_gen.number_column again."));
        }
        let mut numbers = columns.into_iter();
        let mut next_if = |is_there: bool| is_there.then(|| numbers.next()).flatten().unwrap_or(0);
        let columns = [next_if(true), next_if(options.contains("scope")), next_if(options.contains("date"))];
        let column = trigger.column_name(columns[0])?;
        derived.retain(|[_, _, from_column]: &[String; 3]| *from_column == column);
        Ok(Self { purpose, namespace, column, columns, derived })
    }

    fn document(&self, namespace: &Namespace, row: Option<Row>) -> Option<Document> {
        row.map(|row| Document::new(namespace, self.columns.map(|number| row.cell(number))))
    }

    fn set(&self, trigger: &mut Trigger, number: &str) -> Result<()> {
        trigger.set(&self.column, Some(number).filter(|number| !number.is_empty()))?;
        // Their triggers have run by now.
        self.derived.iter().try_for_each(|arguments| derive::fill(trigger, arguments))
    }
}

fn fire(trigger: &mut Trigger) -> Result<()> {
    children::import_all()?;
    let declared = Declaration::of(trigger)?;
    let (namespace, numbering) = series_of(&declared.namespace)?;
    let Some(new) = declared.document(&namespace, trigger.new_row()) else {
        // The statement has ended, and a row that only moved has arrived.
        let deleted = PENDING.change(namespace.incarnation, |pending| pending.deleted.take());
        return deleted.map_or(Ok(()), |deleted| deleted.refuse(&namespace, "delete the row with"));
    };
    let new = keep(trigger, &declared, &namespace, numbering, new)?;
    if declared.purpose == "number" && !new.has_number() {
        full::call(&declared.namespace, |namespace| next(&declared, namespace, numbering, &new)).and_then(
            |(number, place)| {
                declared.set(trigger, &number)?;
                // As the column holds it, which may be with decimals.
                let number = trigger.new_row().map(|row| row.cell(declared.columns[0]).text()).unwrap_or_default();
                let origin =
                    Origin::Next { place, is_for_insert: trigger.old_row().is_none(), command: transaction::command() };
                PENDING.change(namespace.incarnation, |pending| pending.number = Some((number, origin)));
                Ok(())
            },
        )?;
    }
    Ok(())
}

/// Leaves the row with the number that it had or was given, if any.
fn keep(
    trigger: &mut Trigger,
    declared: &Declaration,
    namespace: &Namespace,
    numbering: Numbering,
    mut new: Document,
) -> Result<Document> {
    let old = declared.document(namespace, trigger.old_row());
    // The number that an upsert offers in EXCLUDED, or that a row got before it changed partitions, is not its own.
    let is_unspent = match PENDING.change(namespace.incarnation, |pending| pending.number.take()) {
        Some((number, Origin::Next { place, is_for_insert, command })) => {
            (&number, is_for_insert, command) == (&new.number, old.is_some(), transaction::command())
                && counters::is_next(namespace, &place.scope, place.period, place.counter)
        }
        _ => false,
    };
    let old = old.filter(Document::has_number);
    if is_unspent || !new.has_number() && old.is_some() {
        new.number = old.as_ref().map(|old| old.number.clone()).unwrap_or_default();
        declared.set(trigger, &new.number)?;
    }
    match old {
        Some(old) if old.stays_in(&new, namespace, numbering) => return Ok(new),
        Some(old) => old.refuse(namespace, MOVE)?,
        None => {}
    }
    if new.has_number() {
        PENDING.change(namespace.incarnation, |pending| pending.number = Some((new.number.clone(), Origin::Given)));
    }
    Ok(new)
}

fn next(
    declared: &Declaration,
    namespace: &Namespace,
    numbering: Numbering,
    new: &Document,
) -> Result<(String, Place)> {
    full::admit(namespace)?;
    let lacks = |what: &str| {
        let message = format!("cannot number column {} of a row with no {what}", quoted(&declared.column));
        Err(Error::bad_argument(message, format!("Give the row a {what}.")).about(namespace.name()))
    };
    let [_, has_scope, has_date] = declared.columns.map(|number| number != 0);
    if has_scope && new.scope.is_empty() {
        return lacks("scope");
    }
    check_input_size("the scope", new.scope.len())?;
    let period = match (has_date, new.day) {
        (false, _) => namespace.period_now(),
        (true, None) => return lacks("date"),
        (true, day) => dated::period_of(namespace, numbering, day).about(namespace.name())?.1,
    };
    let counter = row_lock::peek(namespace, &new.scope, period)?;
    let id = numbering.join(period, counter);
    let number = if new.holds_text { namespace.print(id, &new.scope, new.day)?.to_string() } else { id.to_string() };
    Ok((number, Place { scope: new.scope.clone(), period, counter }))
}
