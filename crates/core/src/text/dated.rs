//! The text of a running number: the period's digits, then the padded counter.

use super::digits::DECIMAL;
use super::{Cause, Form, Text, digits, foreign_id};
use crate::{Numbering, Result};

#[inline]
pub fn length(numbering: Numbering) -> usize {
    (numbering.period.digit_count() + numbering.width) as usize
}

pub fn push(text: &mut Text, id: i64, numbering: Numbering) -> Result<()> {
    numbering.split(id).ok_or_else(|| foreign_id(id))?;
    digits::push(text, DECIMAL, id as u64, length(numbering))
}

pub fn read(clean: &str, form: &Form, numbering: Numbering) -> std::result::Result<u128, Cause> {
    let body = form.after_prefix(clean, str::to_owned)?;
    digits::expect_length(&body, length(numbering))?;
    let id = digits::read(&body, DECIMAL)?;
    numbering.split(id as i64).ok_or("its first digits are not a date")?;
    Ok(id)
}
