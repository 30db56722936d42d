//! Keys made from their parts: idempotency hashes and COMPOSITE IDs.

use crate::error::{Error, Result, quoted};
use sha2::{Digest, Sha256};

/// SHA-256 over the parts: a NULL as the byte 0, any other as the byte 1, its length in four
/// big-endian bytes and its UTF-8. Users store the result, so this must never change.
pub fn idempotency_key<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update([u8::from(part.is_some())]);
        if let Some(part) = part {
            hash.update((part.len() as u32).to_be_bytes());
            hash.update(part);
        }
    }
    hex::encode(hash.finalize())
}

/// Joins the parts so that no other list of parts gives the same text.
pub fn compose<'a>(
    prefix: Option<&'a str>,
    separator: &str,
    parts: impl IntoIterator<Item = Option<&'a str>>,
) -> Result<String> {
    let refuse = |cause: String| {
        let hint = format!("Pass one or more parts, each with some text and none with {}.", quoted(separator));
        Err(Error::bad_argument(cause, hint))
    };
    // With "::" between them, ("a:", "b") would read as ("a", ":b").
    let in_separator = |character| separator.contains(character);
    let mut joined = Vec::new();
    for (number, part) in (1..).zip(parts) {
        match part {
            None => return refuse(format!("part {number} is NULL")),
            Some("") => return refuse(format!("part {number} is empty")),
            Some(part) if part.contains(separator) => {
                return refuse(format!("part {number}, {}, holds the separator", quoted(part)));
            }
            Some(part) if part.starts_with(in_separator) || part.ends_with(in_separator) => {
                return refuse(format!("part {number}, {}, runs into the separator", quoted(part)));
            }
            Some(part) => joined.push(part),
        }
    }
    if joined.is_empty() {
        return refuse("there are no parts".into());
    }
    joined.splice(..0, prefix);
    Ok(joined.join(separator))
}
