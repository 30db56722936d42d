//! Reads the numbers in a column that another program wrote: with any padding and separators, and with a suffix.
//!
//! Every way to lay the format's parts over the text is tried, and the closest one counts.

use super::date::{Date, DateField};
use super::{Format, Part};
use crate::period::Period;
use crate::text::{Decoded, typed};
use crate::{Numbering, Text};
use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

/// Other digits in a year's place are more likely a counter.
const YEARS: RangeInclusive<i32> = 1970..=2099;
/// For a suffix that other parts follow.
const INNER_SUFFIX_LENGTH_MAX: usize = 3;
/// The digits of any bigint, in groups.
const COUNTER_LENGTH_MAX: usize = 40;

struct Search<'a> {
    format: &'a Format,
    given: Vec<char>,
    capitals: Vec<char>,
    best: Option<(Closeness, Decoded)>,
}

/// Whether the counter is padded in full, how much is left over, and whether the check digit is there.
type Closeness = (bool, Reverse<usize>, bool);

#[derive(Clone, Default)]
struct Fields {
    date: Date,
    counter: i64,
    counter_digits: usize,
    scope: Range<usize>,
    suffix_length: usize,
    has_check: bool,
}

impl Format {
    /// What a counter without the option `format` prints, for `read_stored`.
    pub fn plain(prefix: &str, numbering: Option<Numbering>) -> Self {
        let fields: &[_] = match numbering.map_or(Period::Never, |numbering| numbering.period) {
            Period::Day => &[DateField::Year, DateField::Month, DateField::Day],
            Period::Week => &[DateField::Year, DateField::Week],
            Period::Month => &[DateField::Year, DateField::Month],
            Period::Year => &[DateField::Year],
            Period::Never => &[],
        };
        let mut parts = Vec::from_iter((!prefix.is_empty()).then(|| Part::Literal(prefix.into())));
        parts.extend(fields.iter().copied().map(Part::Date));
        parts.push(Part::Counter { digits_min: numbering.map_or(1, |numbering| numbering.width as usize) });
        Self::of_parts("", parts, numbering)
    }

    pub fn read_stored(&self, text: &str) -> Option<Decoded> {
        let given: Vec<char> = typed::trim(text).chars().filter(|each| !typed::is_invisible(*each)).collect();
        if given.len() > Text::BYTES_MAX {
            return None;
        }
        let capitals = given.iter().copied().map(typed::capital).collect();
        let mut search = Search { format: self, given, capitals, best: None };
        search.walk(0, 0, &Fields::default());
        search.best.map(|(_, decoded)| decoded)
    }
}

impl Search<'_> {
    fn is_digit(&self, place: usize) -> bool {
        self.capitals.get(place).is_some_and(char::is_ascii_digit)
    }

    fn splits_digits(&self, place: usize) -> bool {
        place > 0 && self.is_digit(place - 1) && self.is_digit(place)
    }

    fn after_separators(&self, place: usize) -> usize {
        (place..).find(|place| self.capitals.get(*place).is_none_or(|each| each.is_alphanumeric())).unwrap_or(place)
    }

    fn digits(&self, places: Range<usize>) -> impl Iterator<Item = i64> {
        self.capitals[places].iter().filter_map(|each| each.to_digit(10)).map(i64::from)
    }

    fn number(&self, places: Range<usize>) -> Option<i64> {
        self.digits(places).try_fold(0_i64, |value, digit| value.checked_mul(10)?.checked_add(digit))
    }

    /// Lays the parts from `index` on over the text from `place` on.
    fn walk(&mut self, index: usize, place: usize, fields: &Fields) {
        let start = self.after_separators(place);
        // Digits after a separator that the format lacks are more likely a suffix.
        let after_gap = || {
            let is_stray = start > place && !matches!(self.format.parts[..index].last(), Some(Part::Literal(_)));
            let suffix_length = fields.suffix_length + usize::from(is_stray) * (INNER_SUFFIX_LENGTH_MAX + 1);
            Fields { suffix_length, ..fields.clone() }
        };
        match self.format.parts.get(index) {
            None => self.finish(place, fields),
            Some(Part::Literal(literal)) => {
                if let Some(end) = self.literal_end(index, literal, place) {
                    self.walk(index + 1, end, fields);
                }
            }
            // The longest first, so that it wins a tie: a scope may hold the format's separators.
            Some(Part::Scope) => (place..=self.capitals.len())
                .rev()
                .for_each(|end| self.walk(index + 1, end, &Fields { scope: place..end, ..fields.clone() })),
            Some(Part::Date(field)) => self.walk_date(index, *field, start, &after_gap()),
            Some(Part::Counter { digits_min }) => self.walk_counter(index, *digits_min, start, fields),
            Some(Part::Check(check)) => {
                let end = start + check.digit_count();
                if (start..end).all(|place| self.is_digit(place)) {
                    self.walk(index + 1, end, &Fields { has_check: true, ..after_gap() });
                }
                self.walk(index + 1, place, fields);
            }
        }
    }

    /// Its letters and digits must be there. Its separators may differ, but must not be missing between two digits.
    fn literal_end(&self, index: usize, literal: &str, mut place: usize) -> Option<usize> {
        // Only they show where a scope begins and ends.
        let is_beside_scope = self.format.parts[index.saturating_sub(1)..].iter().take(3).any(|it| *it == Part::Scope);
        for expected in literal.chars().filter(|each| !typed::is_invisible(*each)).map(typed::capital) {
            if expected.is_alphanumeric() || is_beside_scope {
                place = if is_beside_scope { place } else { self.after_separators(place) };
                let found = *self.capitals.get(place)?;
                (found == expected || typed::is_filler(found) && typed::is_filler(expected)).then_some(())?;
                place += 1;
            } else if self.splits_digits(place) {
                return None;
            }
        }
        Some(place)
    }

    fn walk_date(&mut self, index: usize, field: DateField, start: usize, fields: &Fields) {
        for digit_count in if field.is_year() { [4, 2] } else { [2, 1] } {
            let end = start + digit_count;
            let is_delimited = digit_count == field.digit_count() || !self.splits_digits(start) && !self.is_digit(end);
            let is_number = is_delimited && (start..end).all(|place| self.is_digit(place));
            let date = is_number.then(|| fields.date.with(field, self.number(start..end)?, digit_count)).flatten();
            if let Some(date) = date.filter(|date| !field.is_year() || YEARS.contains(&date.year)) {
                self.walk(index + 1, end, &Fields { date, ..fields.clone() });
            }
        }
    }

    fn walk_counter(&mut self, index: usize, digits_min: usize, start: usize, fields: &Fields) {
        if !self.is_digit(start) {
            return;
        }
        let has_later_parts = index + 1 < self.format.parts.len();
        let text_end = self.capitals.len().min(start + COUNTER_LENGTH_MAX);
        for end in start + 1..=text_end {
            if self.capitals[end - 1].is_alphabetic() {
                break;
            }
            if !self.is_digit(end - 1) || !has_later_parts && self.is_digit(end) {
                continue;
            }
            let Some(counter) = self.number(start..end) else { break };
            if !typed::is_one_number(&String::from_iter(&self.capitals[start..end]), digits_min) {
                continue;
            }
            let fields = Fields { counter, counter_digits: self.digits(start..end).count(), ..fields.clone() };
            self.walk(index + 1, end, &fields);
            for suffix_length in 1..=INNER_SUFFIX_LENGTH_MAX.min(self.capitals.len() - end) {
                let is_suffix = self.capitals[end + suffix_length - 1].is_alphanumeric()
                    && !self.splits_digits(end + suffix_length);
                if has_later_parts && !self.is_digit(end) && is_suffix {
                    self.walk(index + 1, end + suffix_length, &Fields { suffix_length, ..fields.clone() });
                }
            }
        }
    }

    fn finish(&mut self, place: usize, fields: &Fields) {
        let (format, end) = (self.format, self.capitals.len());
        let suffix_digits = self.digits(place..end).count();
        if self.splits_digits(place) || suffix_digits > typed::SUFFIX_DIGITS_MAX.max(fields.counter_digits - 1) {
            return;
        }
        let is_padded = fields.counter_digits >= format.counter_digits_min();
        let closeness = (is_padded, Reverse(fields.suffix_length + end - place), fields.has_check);

        let id = format.numbering.map_or(Some(fields.counter), |numbering| {
            let period = fields.date.digits(numbering.period);
            let is_id = numbering.period.exists(period.into()) && fields.counter <= numbering.counter_max();
            is_id.then(|| numbering.join(period, fields.counter))
        });
        let scope = String::from_iter(&self.given[fields.scope.clone()]).trim().to_owned();
        // Digits that nothing parts from the counter are the counter's, unless its padding says otherwise.
        let takes_digits = format.has_scope() && !is_padded && self.splits_digits(fields.scope.end);
        if let Some(id) = id.filter(|_| !takes_digits && format.check_scope(&scope).is_ok())
            && self.best.as_ref().is_none_or(|(best, _)| closeness > *best)
        {
            self.best = Some((closeness, Decoded { id, scope: format.has_scope().then_some(scope) }));
        }
    }
}
