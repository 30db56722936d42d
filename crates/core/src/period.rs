//! Dated running numbers: the period's digits, then a counter of fixed width.

use crate::options::{Options, bad_value, not_one_of};
use crate::{Error, Result};
use serde_json::{Value, json};
use time::Date;

/// A day of the Gregorian calendar, in the years 1 to 9999.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day {
    /// As `yyyyMMdd`.
    digits: i32,
}

impl Day {
    pub fn new(year: i32, month: i32, day: i32) -> Option<Self> {
        ((1..=9999).contains(&year) && date(year, month, day).is_some())
            .then(|| Self { digits: year * 10_000 + month * 100 + day })
    }

    pub fn from_digits(digits: i32) -> Option<Self> {
        let (year, month, day) = Self { digits }.year_month_day();
        Self::new(year, month, day)
    }

    pub fn digits(self) -> i32 {
        self.digits
    }

    pub fn year_month_day(self) -> (i32, i32, i32) {
        (self.digits / 10_000, self.digits / 100 % 100, self.digits % 100)
    }

    /// The ISO week, as `yyyyww`. Around New Year its year is not the day's.
    pub(crate) fn week(self) -> i32 {
        let (year, month, day) = self.year_month_day();
        date(year, month, day).map(Date::to_iso_week_date).map_or(0, |(year, week, _)| year * 100 + i32::from(week))
    }
}

fn date(year: i32, month: i32, day: i32) -> Option<Date> {
    Date::from_calendar_date(year, u8::try_from(month).ok()?.try_into().ok()?, day.try_into().ok()?).ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Day,
    Week,
    Month,
    Year,
    Never,
}

impl Period {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Year => "year",
            Self::Never => "never",
        }
    }

    pub fn digit_count(self) -> u32 {
        match self {
            Self::Day => 8,
            Self::Week | Self::Month => 6,
            Self::Year => 4,
            Self::Never => 0,
        }
    }

    pub fn days_max(self) -> i64 {
        match self {
            Self::Day => 1,
            Self::Week => 7,
            Self::Month => 31,
            _ => 366,
        }
    }

    /// The calendar's period that holds `day`. A namespace's is `Numbering::period_of`.
    #[inline]
    pub fn of(self, day: Day) -> i32 {
        match self {
            Self::Day => day.digits,
            Self::Week => day.week(),
            Self::Month => day.digits / 100,
            Self::Year => day.digits / 10_000,
            Self::Never => 0,
        }
    }

    pub(crate) fn exists(self, digits: i64) -> bool {
        let Ok(digits) = i32::try_from(digits) else { return false };
        let is_year = |year| (1..=9999).contains(&year);
        match self {
            Self::Day => Day::from_digits(digits).is_some(),
            Self::Week => {
                is_year(digits / 100) && (1..=time::util::weeks_in_year(digits / 100).into()).contains(&(digits % 100))
            }
            Self::Month => is_year(digits / 100) && (1..=12).contains(&(digits % 100)),
            Self::Year => is_year(digits),
            Self::Never => digits == 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numbering {
    pub period: Period,
    pub width: u32,
    /// As `MMdd`. Only a yearly period may have one.
    pub fiscal_year_start: Option<u16>,
}

impl Numbering {
    /// The most digits that always fit a bigint.
    pub const DIGITS_MAX: u32 = 18;

    /// Reads `period`, which must be one of `periods`, `width` and `fiscal_year_start`.
    pub fn from_options(options: &mut Options, periods: &[Period]) -> Result<Self> {
        let given = options.text("period", "day")?;
        let Some(&period) = periods.iter().find(|period| period.name().eq_ignore_ascii_case(given.trim())) else {
            return Err(not_one_of("period", given, &periods.iter().map(|period| period.name()).collect::<Vec<_>>()));
        };
        let width = options.number("width", 8, 1..=Self::DIGITS_MAX - period.digit_count())?;
        let start = options.optional_text("fiscal_year_start", "04-01")?;
        Ok(Self { period, width, fiscal_year_start: start.map(|start| year_start(start, period)).transpose()? })
    }

    pub fn options(self) -> Vec<(&'static str, Value)> {
        let mut options = vec![("period", json!(self.period.name())), ("width", json!(self.width))];
        let spell = |start: u16| json!(format!("{:02}-{:02}", start / 100, start % 100));
        options.extend(self.fiscal_year_start.map(|start| ("fiscal_year_start", spell(start))));
        options
    }

    /// The period that holds `day`, as its digits: 20260429, 202604, 2026 or 0. A fiscal year has the number of the
    /// year in which it began.
    #[inline]
    pub fn period_of(self, day: Day) -> i32 {
        let is_before_start = self.fiscal_year_start.is_some_and(|start| day.digits % 10_000 < start.into());
        self.period.of(day) - i32::from(is_before_start)
    }

    #[inline]
    pub fn counter_max(self) -> i64 {
        const POWERS_OF_TEN: [i64; Numbering::DIGITS_MAX as usize + 1] = {
            let mut powers = [1; Numbering::DIGITS_MAX as usize + 1];
            let mut exponent = 1;
            while exponent < powers.len() {
                powers[exponent] = powers[exponent - 1] * 10;
                exponent += 1;
            }
            powers
        };
        POWERS_OF_TEN[self.width as usize] - 1
    }

    #[inline]
    pub fn join(self, period: i32, counter: i64) -> i64 {
        i64::from(period) * (self.counter_max() + 1) + counter
    }

    /// The period and counter of an ID; none if no such period exists.
    pub fn split(self, id: i64) -> Option<(i32, i64)> {
        let (period, counter) = (id / (self.counter_max() + 1), id % (self.counter_max() + 1));
        (id >= 0 && self.period.exists(period)).then_some((period as i32, counter))
    }

    /// The greatest counter of `period` whose ID is at most `id_max`.
    #[inline]
    pub fn cap(self, period: i32, id_max: i64) -> i64 {
        (id_max - self.join(period, 0)).min(self.counter_max())
    }
}

fn year_start(given: &str, period: Period) -> Result<u16> {
    const COMMON_YEAR: i32 = 2001;
    if period != Period::Year {
        return Err(Error::bad_argument(
            format!("option \"fiscal_year_start\" does not suit the period \"{}\"", period.name()),
            "Set the option \"period\" to \"year\".",
        ));
    }
    let number = |digits: &str| (digits.len() == 2 && !digits.starts_with('+')).then(|| digits.parse().ok())?;
    let day = given.trim().split_once('-').and_then(|(month, day)| Day::new(COMMON_YEAR, number(month)?, number(day)?));
    let hint = "Give the month and then the day, such as \"04-01\" for 1 April. Every year must have that day.";
    day.map(|day| (day.digits % 10_000) as u16).ok_or_else(|| bad_value("fiscal_year_start", given, hint))
}
