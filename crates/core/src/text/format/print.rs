//! Prints an ID by a format. This runs on the quick path.

use super::date::{Date, DateField};
use super::{Check, Format, Part};
use crate::text::digits::DECIMAL;
use crate::text::{check, digits, foreign_id, typed};
use crate::{Day, Error, Result, SqlState, Text, quoted};

impl Format {
    /// Fills an empty text. Only a format with a free date needs the document's `day`.
    #[inline]
    pub fn push(&self, text: &mut Text, id: i64, scope: &str, day: Option<Day>) -> Result<()> {
        if !self.has_free_date {
            return self.push_with(text, id, scope, Date::default());
        }
        let day = day.ok_or_else(|| {
            let hint = "Store the text that was issued. id_decode gives its number.";
            Error::new(SqlState::WRONG_KIND, "its format prints a date that its numbers do not hold", hint)
        })?;
        let has_year_of_week = self.has_week && !self.parts.contains(&Part::Date(DateField::Month));
        self.push_with(text, id, scope, Date::of(day, has_year_of_week))
    }

    pub(super) fn push_with(&self, text: &mut Text, id: i64, scope: &str, free: Date) -> Result<()> {
        let (period, counter) = match self.numbering {
            Some(numbering) => numbering.split(id).ok_or_else(|| foreign_id(id))?,
            None => (0, id),
        };
        let date = free.in_period(self.period(), period, self.has_week);
        self.check_year(date.year)?;
        self.check_scope(scope)?;
        self.parts.iter().try_for_each(|part| match part {
            Part::Literal(literal) => text.push_str(literal),
            Part::Scope => text.push_str(scope),
            Part::Counter { digits_min } => {
                let digit_count = counter.checked_ilog10().unwrap_or(0) as usize + 1;
                digits::push(text, DECIMAL, counter as u64, digit_count.max(*digits_min))
            }
            Part::Date(field) => digits::push(text, DECIMAL, date.get(*field) as u64, field.digit_count()),
            // Full-width digits count, as a reader cannot tell whether they were printed or typed so.
            Part::Check(kind) => {
                let digits = text.chars().filter_map(|character| typed::narrow(character).to_digit(10));
                let value = if *kind == Check::Luhn { check::luhn(digits) } else { check::mod_97_10(digits) };
                digits::push(text, DECIMAL, value.into(), kind.digit_count())
            }
        })
    }

    #[inline]
    pub fn check_period(&self, period: i32) -> Result<()> {
        self.numbering.filter(|_| period != 0).map_or(Ok(()), |numbering| {
            self.check_year(Date::default().in_period(numbering.period, period, false).year)
        })
    }

    #[inline]
    fn check_year(&self, year: i32) -> Result<()> {
        if self.years.contains(&year) {
            return Ok(());
        }
        if *self.years.start() == 0 {
            return Err(Error::bad_argument(format!("its format cannot print the year {year}"), "Check the date."));
        }
        Err(Error::bad_argument(
            format!("a format with {{yy}} cannot print the year {year}"),
            "Keep to the years 2000 to 2099, or use a namespace whose format has {yyyy} in its place.",
        ))
    }

    #[inline]
    pub fn check_scope(&self, scope: &str) -> Result<()> {
        let Some(bytes_max) = self.scope_bytes_max else { return Ok(()) };
        if scope.len() > bytes_max {
            return Err(Error::new(
                SqlState::TOO_LONG,
                format!("the scope is too long for the format: {} bytes", scope.len()),
                format!("Pass a scope of at most {bytes_max} bytes."),
            ));
        }
        // On paper, such a scope would look like another.
        if scope.trim().len() < scope.len()
            || scope.contains(|each: char| each.is_control() || typed::is_invisible(each))
        {
            return Err(Error::bad_argument(
                format!("scope {} cannot be printed", quoted(scope)),
                "Pass a scope with no white space at its ends, and no control or invisible characters.",
            ));
        }
        Ok(())
    }
}
