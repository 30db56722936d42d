//! The default text of a `bigint`: decimal, or a code if the namespace is hidden.

use super::digits::DECIMAL;
use super::{Alphabet, Cause, Domain, Form, Shape, Text, code, digits};
use crate::{Error, Result};

/// `domain`, for a generator without the option `alphabet`.
pub const DOMAIN: Domain = code::domain(14);

/// The least that holds any bigint.
pub fn domain(alphabet: Option<Alphabet>) -> Domain {
    alphabet.map_or(DOMAIN, |alphabet| alphabet.domain(alphabet.bigint_digits()))
}

pub fn length_max(id_max: i64, is_hidden: bool, alphabet: Option<Alphabet>) -> usize {
    if is_hidden { domain(alphabet).digits as usize + 1 } else { id_max.to_string().len() }
}

pub fn shape(start: Shape, hidden: Option<Domain>, alphabet: Option<Alphabet>) -> Shape {
    match hidden.map(|domain| domain.digits as usize + 1) {
        Some(length) => start.among(alphabet.unwrap_or_default().characters(), length..=length),
        None => start.number(1, 19),
    }
}

/// A plain number is decimal, so an alphabet would do nothing for it.
pub fn check_alphabet(alphabet: Option<Alphabet>, is_hidden: bool) -> Result<()> {
    if is_hidden || alphabet.is_none() {
        return Ok(());
    }
    Err(Error::bad_argument(
        "option \"alphabet\" is only for hidden IDs",
        "Set expose_scope to EXTERNAL or MIXED, or leave the option out.",
    ))
}

#[inline]
pub fn push(text: &mut Text, id: i64, form: &Form) -> Result<()> {
    match form.permutation() {
        Some(permutation) => code::push(text, id, permutation, form.alphabet()),
        None => text.push_str(itoa::Buffer::new().format(id)),
    }
}

pub fn read(clean: &str, form: &Form) -> std::result::Result<u128, Cause> {
    if let Some(permutation) = form.permutation() {
        return code::read(clean, form, permutation);
    }
    let body = form.after_prefix(clean, str::to_owned)?;
    if !(1..=19).contains(&body.len()) {
        return Err("it does not end in a number of 1 to 19 digits".into());
    }
    digits::read(&body, DECIMAL)
}
