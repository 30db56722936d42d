//! Prints an ID by a format. This runs on the quick path.

use super::{DateField, Format, Part, SHORT_YEAR_MIN};
use crate::error::{Error, Result, SqlState, quoted};
use crate::text::digits::{self, DECIMAL};
use crate::text::{Text, check, foreign_id, typed};

impl Format {
    /// Fills an empty text.
    pub fn push(&self, text: &mut Text, id: i64, scope: &str) -> Result<()> {
        let (period, counter) = match self.numbering {
            Some(numbering) => numbering.split(id).ok_or_else(|| foreign_id(id))?,
            None => (0, id),
        };
        let (year, month, day) = self.year_month_day(period);
        self.check_year(year)?;
        self.check_scope(scope)?;
        self.parts.iter().try_for_each(|part| match part {
            Part::Literal(literal) => text.push_str(literal),
            Part::Scope => text.push_str(scope),
            Part::Counter { digits_min } => {
                let digit_count = counter.checked_ilog10().unwrap_or(0) as usize + 1;
                digits::push(text, DECIMAL, counter as u64, digit_count.max(*digits_min))
            }
            Part::Date(field) => {
                let value = match field {
                    DateField::Year | DateField::ShortYear => year,
                    DateField::NextShortYear => year + 1,
                    DateField::Month => month,
                    DateField::Day => day,
                };
                digits::push(text, DECIMAL, value as u64, field.digit_count())
            }
            // Full-width digits count, as a reader cannot tell whether they were printed or typed so.
            Part::Luhn => {
                let digits = text.chars().filter_map(|character| typed::narrow(character).to_digit(10));
                text.push_ascii(b'0' + check::luhn(digits))
            }
        })
    }

    #[inline]
    pub fn check_period(&self, period: i32) -> Result<()> {
        self.check_year(self.year_month_day(period).0)
    }

    #[inline]
    fn year_month_day(&self, period: i32) -> (i32, i32, i32) {
        self.numbering.map_or((0, 0, 0), |numbering| numbering.period.year_month_day(period))
    }

    #[inline]
    fn check_year(&self, year: i32) -> Result<()> {
        if !self.has_short_year || (SHORT_YEAR_MIN..SHORT_YEAR_MIN + 100).contains(&year) {
            return Ok(());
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
