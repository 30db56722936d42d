//! A format's date fields. Those that the ID's period does not hold are *free*: they print the document's day.

use crate::Day;
use crate::period::Period;
use std::ops::RangeInclusive;

/// The first of the hundred years that `{yy}` tells apart.
pub(super) const SHORT_YEAR_MIN: i32 = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DateField {
    Year,
    ShortYear,
    NextYear,
    NextShortYear,
    Month,
    Week,
    Day,
}

impl DateField {
    #[inline]
    pub fn digit_count(self) -> usize {
        if matches!(self, Self::Year | Self::NextYear) { 4 } else { 2 }
    }

    pub fn is_year(self) -> bool {
        !matches!(self, Self::Month | Self::Week | Self::Day)
    }

    pub fn is_held_by(self, period: Period) -> bool {
        match self {
            Self::Day => period == Period::Day,
            Self::Week => matches!(period, Period::Day | Period::Week),
            Self::Month => matches!(period, Period::Day | Period::Month),
            _ => period != Period::Never,
        }
    }

    fn values(self) -> RangeInclusive<i32> {
        match self {
            Self::Month => 1..=12,
            Self::Week => 1..=53,
            Self::Day => 1..=31,
            _ => 0..=9999,
        }
    }
}

/// What the fields print. A text that is read may show only some of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Date {
    pub year: i32,
    month: i32,
    week: i32,
    day: i32,
}

impl Date {
    /// A week that stands without a month is printed with its own year.
    pub fn of(given: Day, has_year_of_week: bool) -> Self {
        let ((year, month, day), week) = (given.year_month_day(), given.week());
        Self { year: if has_year_of_week { week / 100 } else { year }, month, week: week % 100, day }
    }

    /// With the parts that a period's digits hold.
    #[inline]
    pub fn in_period(self, period: Period, digits: i32, has_week: bool) -> Self {
        match period {
            Period::Day if has_week => Day::from_digits(digits).map_or(self, |day| Self::of(day, false)),
            Period::Day => Self { year: digits / 10_000, month: digits / 100 % 100, day: digits % 100, ..self },
            Period::Week => Self { year: digits / 100, week: digits % 100, ..self },
            Period::Month => Self { year: digits / 100, month: digits % 100, ..self },
            Period::Year => Self { year: digits, ..self },
            Period::Never => self,
        }
    }

    /// Undoes `in_period`, whether or not there is such a period.
    pub fn digits(self, period: Period) -> i32 {
        match period {
            Period::Day => self.year * 10_000 + self.month * 100 + self.day,
            Period::Week => self.year * 100 + self.week,
            Period::Month => self.year * 100 + self.month,
            Period::Year => self.year,
            Period::Never => 0,
        }
    }

    #[inline]
    pub fn get(self, field: DateField) -> i32 {
        match field {
            DateField::Year | DateField::ShortYear => self.year,
            DateField::NextYear | DateField::NextShortYear => self.year + 1,
            DateField::Month => self.month,
            DateField::Week => self.week,
            DateField::Day => self.day,
        }
    }

    /// With a field as it was read, in that many digits. None if no date has it.
    pub fn with(mut self, field: DateField, value: i64, digit_count: usize) -> Option<Self> {
        let value = i32::try_from(value).ok().filter(|value| field.values().contains(value))?;
        let year = if digit_count == 2 { SHORT_YEAR_MIN + value } else { value };
        match field {
            DateField::Year | DateField::ShortYear => self.year = year,
            DateField::NextYear | DateField::NextShortYear if self.year != 0 => {}
            DateField::NextYear | DateField::NextShortYear => self.year = year - 1,
            DateField::Month => self.month = value,
            DateField::Week => self.week = value,
            DateField::Day => self.day = value,
        }
        Some(self)
    }
}
