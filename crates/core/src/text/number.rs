//! The default text of a `bigint`: decimal, or a code if the namespace is hidden.

use super::digits::{self, DECIMAL};
use super::{Cause, Domain, Form, Text, code, typed};
use crate::error::Result;

/// 13 digits hold any bigint; the check digit follows.
const HIDDEN_LENGTH: u32 = 14;
pub const DOMAIN: Domain = code::domain(HIDDEN_LENGTH);

pub fn length_max(id_max: i64, is_hidden: bool) -> usize {
    if is_hidden { HIDDEN_LENGTH as usize } else { id_max.to_string().len() }
}

#[inline]
pub fn push(text: &mut Text, id: i64, form: &Form) -> Result<()> {
    match form.permutation() {
        Some(permutation) => code::push(text, id, permutation),
        None => text.push_str(itoa::Buffer::new().format(id)),
    }
}

pub fn read(clean: &str, form: &Form) -> std::result::Result<u128, Cause> {
    if let Some(permutation) = form.permutation() {
        return code::read(&form.after_prefix(clean, typed::fold_lookalikes)?, permutation);
    }
    let body = form.after_prefix(clean, str::to_owned)?;
    if !(1..=19).contains(&body.len()) {
        return Err("it does not end in a number of 1 to 19 digits".into());
    }
    digits::read(&body, DECIMAL)
}
