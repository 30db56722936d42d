//! What happens once a bound column's row is stored or deleted.

use super::{Document, MOVE, Origin, PENDING, Pending, Place, require_importer, series_of};
use crate::issue::{full, row_lock, unstored};
use crate::pg::call::cell::Cell;
use crate::pg::{Table, role, sql_functions, trigger};
use crate::registry::Namespace;
use crate::store::{bindings, counters};
use id_gen_core::{Error, Numbering, Result, quoted};

// Each result says whether its trigger is to fire when the statement ends.
sql_functions! {
    fn number_inserted(name: String, number: Cell, scope: Cell, date: Cell) -> Result<bool> {
        let (namespace, numbering) = series_of(&name)?;
        stored(&namespace, numbering, None, &Document::new(&namespace, [number, scope, date])).map(|()| false)
    }

    fn number_updated(name: String, number: Cell, scope: Cell, date: Cell, old_number: Cell, old_scope: Cell, old_date: Cell) -> Result<bool> {
        let (namespace, numbering) = series_of(&name)?;
        let old = Document::new(&namespace, [old_number, old_scope, old_date]);
        stored(&namespace, numbering, Some(old), &Document::new(&namespace, [number, scope, date])).map(|()| false)
    }

    fn number_deleted(name: String, number: Cell, scope: Cell, date: Cell) -> Result<bool> {
        let (namespace, _) = series_of(&name)?;
        let old = Document::new(&namespace, [number, scope, date]);
        if !old.has_number() {
            return Ok(false);
        }
        let earlier = PENDING.change(namespace.incarnation, |pending| pending.deleted.replace(old));
        earlier.map_or(Ok(()), |earlier| earlier.refuse(&namespace, "delete the row with")).map(|()| true)
    }
}

pub fn check_truncate(table: Table) -> Result<()> {
    let all = bindings::all()?;
    let bound = all.iter().find(|binding| binding.table == table && binding.is_enabled && !trigger::is_replicating());
    bound.map_or(Ok(()), |binding| {
        super::refuse(&binding.namespace, &format!("truncate the table of bound column {}", quoted(&binding.column)))
    })
}

fn stored(namespace: &Namespace, numbering: Numbering, old: Option<Document>, new: &Document) -> Result<()> {
    let is_update = old.is_some();
    let Pending { number, deleted } = PENDING.change(namespace.incarnation, |pending| Pending {
        number: pending.number.take(),
        deleted: pending.deleted.take_if(|deleted| !is_update && deleted.number == new.number),
    });
    let old = old.filter(Document::has_number).or(deleted);
    match &old {
        Some(old) if old.stays_in(new, namespace, numbering) => return Ok(()),
        Some(old) => old.refuse(namespace, MOVE)?,
        None => {}
    }
    match number.filter(|(number, _)| *number == new.number).map(|(_, origin)| origin) {
        _ if !new.has_number() => return Ok(()),
        Some(Origin::Next { place, .. }) => spend(namespace, numbering, new, &place)?,
        // A row that changed partitions is seen again as an update, if a foreign key refers to its table.
        Some(Origin::Stored) if is_update => return Ok(()),
        origin => {
            let place = new.place(namespace, numbering);
            if let Some(place) = place.as_ref().filter(|place| place.scope != new.scope && old.is_none()) {
                let message =
                    format!("number {} is of scope {}, and its row is not", quoted(&new.number), quoted(&place.scope));
                return Err(
                    Error::bad_argument(message, "Correct the number or the row's scope.").about(namespace.name())
                );
            }
            if !place
                .as_ref()
                .is_some_and(|place| unstored::remove(namespace, &place.scope, place.period, place.counter))
            {
                // Only a disposable database gets here with an old number.
                match (&old, origin) {
                    (Some(_), _) => {}
                    (None, Some(Origin::Given)) => require_importer(role::current(), namespace.name(), &new.number)?,
                    (None, _) => return Err(disturbed(namespace, new)),
                }
                row_lock::allow_writing(namespace)?;
                place.map_or(Ok(()), |place| counters::pass(namespace, &place.scope, place.period, place.counter))?;
            }
        }
    }
    PENDING.change(namespace.incarnation, |pending| pending.number = Some((new.number.clone(), Origin::Stored)));
    Ok(())
}

fn spend(namespace: &Namespace, numbering: Numbering, new: &Document, place: &Place) -> Result<()> {
    let Place { scope, period, counter } = place;
    if *scope != new.scope
        || new.day.is_some_and(|day| numbering.period_of(day) != *period)
        || !counters::is_next(namespace, scope, *period, *counter)
    {
        return Err(disturbed(namespace, new));
    }
    counters::spend(namespace, scope, *period, *counter);
    let id = numbering.join(*period, *counter);
    full::record(namespace, 1, Some((id, id)), || new.number.clone())
}

fn disturbed(namespace: &Namespace, new: &Document) -> Error {
    let message = format!(
        "another trigger changed the row with number {}, or its series, before it was stored",
        quoted(&new.number)
    );
    let hint = "Make that trigger an AFTER trigger, or give it a name that sorts before zz_id_gen.";
    Error::wrong_state(message, hint).about(namespace.name())
}
