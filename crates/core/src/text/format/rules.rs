//! What a format must have, so that no two numbers print alike.
//!
//! Only the counter and the scope vary in length. If one does, the text's length places every field, whatever digits
//! stand beside the counter. If both do, the counter's far end is placed by the text's, and its near end by the first
//! character that is no digit. That must be the format's own: then it does not matter what a scope holds.

use super::{Check, DateField, Format, Part, Refusal, refuse};
use crate::period::Period;
use crate::text::typed;
use crate::{Kind, Text};

pub(super) fn check(format: &Format, has_scopes: bool) -> Result<(), Refusal> {
    let Some(counter) = only_place(format, "{n}", |part| matches!(part, Part::Counter { .. }))? else {
        return refuse("it has no {n}, so all numbers of a period would print alike", "Add {n}, or {n:5} to pad it.");
    };
    for (name, check) in [("{luhn}", Check::Luhn), ("{mod97}", Check::Mod97)] {
        if only_place(format, name, |part| *part == Part::Check(check))?.is_some_and(|place| place < counter) {
            return refuse(
                format!("{name} stands before {{n}}, so it would not check the counter"),
                format!("Put {name} after {{n}}."),
            );
        }
    }
    if let Some(scope) = only_place(format, "{scope}", |part| *part == Part::Scope)? {
        if !has_scopes {
            let hint = format!("Leave the field out: only {} has scopes.", Kind::names(Kind::locks_row));
            return refuse("it has {scope}, and the namespace has no scopes", hint);
        }
        check_separated(format, &format.parts[scope.min(counter)..scope.max(counter)])?;
    }
    if format.pattern.trim() != format.pattern {
        return refuse("it starts or ends with white space", "Remove it: columns and forms often drop it.");
    }
    check_date_fields(format)
}

fn only_place(format: &Format, name: &str, is_it: impl Fn(&Part) -> bool) -> Result<Option<usize>, Refusal> {
    if format.parts.iter().filter(|part| is_it(part)).count() > 1 {
        return refuse(format!("it has {name} more than once"), format!("Keep one {name}."));
    }
    Ok(format.parts.iter().position(is_it))
}

fn check_separated(format: &Format, between: &[Part]) -> Result<(), Refusal> {
    // What cannot be seen, or looks like a digit, separates nothing for a reader.
    let separates = |character| !typed::narrow(character).is_ascii_digit() && !typed::is_invisible(character);
    let is_separated = between.iter().any(|part| matches!(part, Part::Literal(text) if text.chars().any(separates)));
    if is_separated || format.counter_digits_min() == format.counter_digits_max() {
        return Ok(());
    }
    refuse(
        "nothing but digits can stand between {scope} and {n}, so numbers of two scopes could print alike",
        format!(
            "Put another character between them, as in {{scope}}/{{n}}, or pad the counter in full with {{n:{}}}.",
            format.counter_digits_max()
        ),
    )
}

fn check_date_fields(format: &Format) -> Result<(), Refusal> {
    let period = format.period();
    let has = |field| format.parts.contains(&Part::Date(field));
    let has_year = has(DateField::Year) || has(DateField::ShortYear);
    if has(DateField::NextShortYear) && !has_year && period != Period::Never {
        return refuse(
            "it has {yy+1} without {yyyy} or {yy}, so numbers of two centuries could print alike",
            "Add the year itself, as in {yyyy}-{yy+1}.",
        );
    }
    for (name, unit, is_given, is_needed) in [
        ("{yyyy} or {yy}", "year", has_year, period != Period::Never),
        ("{ww}", "week", has(DateField::Week), period == Period::Week),
        ("{MM}", "month", has(DateField::Month), matches!(period, Period::Month | Period::Day)),
        ("{dd}", "day", has(DateField::Day), period == Period::Day),
    ] {
        if is_needed && !is_given {
            return refuse(
                format!("it has no {name}, so numbers of two {unit}s could print alike"),
                format!("Add {name}, or give a period other than \"{}\".", period.name()),
            );
        }
    }
    Ok(())
}

/// The bytes that the longest text leaves for a scope.
pub(super) fn room_left(format: &Format) -> Result<usize, Refusal> {
    match Text::BYTES_MAX.checked_sub(format.fixed_length(str::len) + format.counter_digits_max()) {
        Some(room) => Ok(room),
        None => refuse("its texts are too long", format!("Shorten it to print at most {} bytes.", Text::BYTES_MAX)),
    }
}
