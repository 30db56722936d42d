//! `id_next_dated`: a number of the period that holds a document's date.

use super::full::{admit, call, record, take};
use super::{row_lock, uncommitted};
use crate::pg::{Date, time};
use crate::registry::Namespace;
use crate::requests::{Message, client};
use id_gen_core::{About, Day, Error, Kind, Numbering, Result, Text};

pub fn text(name: &str, date: Result<Date>, scope: Result<String>) -> Result<Text> {
    call(name, |namespace| {
        let (date, scope) = (date.clone().about(name)?, scope.clone().about(name)?);
        admit(namespace)?;
        let Some(numbering) = namespace.definition.kind.numbering() else {
            let dated = Kind::names(|kind| kind.numbering().is_some());
            let hint = format!("Call id_next_string instead: only {dated} has periods.");
            return Err(Error { hint, ..namespace.definition.has_no("periods") });
        };
        namespace.require_scopes(Some(scope.as_str()).filter(|scope| !scope.is_empty()))?;
        let (day, period) = period_of(namespace, numbering, time::day_of(date)).about(name)?;
        let id = if namespace.definition.kind.locks_row() {
            row_lock::take(namespace, &scope, period, 1)?.first
        } else {
            take_of_period(namespace, numbering, period)?
        };
        let text = namespace.print(id, &scope, Some(day))?;
        record(namespace, 1, Some((id, id)), || text.to_string()).map(|()| text)
    })
}

/// `day` is none for a date beyond the calendar.
pub fn period_of(namespace: &Namespace, numbering: Numbering, day: Option<Day>) -> Result<(Day, i32)> {
    const YEAR_IN_DIGITS: i32 = 10_000;
    let refusal = |message| Error::bad_argument(message, "Check the document's date.");
    let day = day.filter(|day| day.digits() >= 1000 * YEAR_IN_DIGITS);
    let day = day.ok_or_else(|| refusal("the day is not in the years 1000 to 9999"))?;
    let today = namespace.calendar.day_at(time::now_ms());
    if today.is_some_and(|today| day.digits() > today.digits() + YEAR_IN_DIGITS) {
        return Err(refusal("the day lies over a year ahead"));
    }
    let period = numbering.period_of(day);
    // After a failover, only the periods that have begun get a margin.
    if period > namespace.period_now() && !namespace.definition.kind.locks_row() {
        let hint = format!("Check the document's date. Only {} issues ahead.", Kind::names(Kind::locks_row));
        return Err(Error::bad_argument("the day lies in a period that has not begun", hint));
    }
    Ok((day, period))
}

fn take_of_period(namespace: &Namespace, numbering: Numbering, period: i32) -> Result<i64> {
    namespace.check_printable(period, "")?;
    if period == namespace.period_now() {
        let id = take(namespace, "", 0, 1, false)?.first;
        // The period may have ended during the call.
        if numbering.split(id).is_some_and(|(taken, _)| taken == period) {
            return Ok(id);
        }
    }
    let Some(slot) = namespace.slot().about(namespace.name())? else {
        uncommitted::require_authority(namespace)?;
        return Ok(uncommitted::take(namespace, period, 1)?.first);
    };
    // The buffer serves a past period until the first call of the next.
    let view = slot.view.read().filter(|view| view.period == period);
    slot.view.turn(&slot.buffer);
    let counter = match view.and_then(|view| slot.view.take(&slot.buffer, view, 1, namespace.cap(period))) {
        Some(run) => Some(run.first),
        None => client::ask(&Message::ReserveOne { key: *slot.key(), period }).about(namespace.name())?,
    };
    counter.map(|counter| numbering.join(period, counter)).ok_or_else(|| namespace.used_up(period))
}
