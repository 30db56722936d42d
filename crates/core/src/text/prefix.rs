//! What a prefix may be.

use super::typed::PUNCTUATION;
use crate::{Error, Result, quoted};

pub const REGISTERED_BYTES_MAX: usize = 32;
pub const TYPEID_BYTES_MAX: usize = 63;

#[derive(Clone, Copy, Debug)]
pub enum Style {
    /// Joined directly to the digits that follow.
    Capitals,
    TypeId,
    Word,
}

impl Style {
    /// What stands between a prefix and the rest of the text.
    pub(crate) fn separator(self) -> &'static str {
        match self {
            Self::Capitals => "",
            Self::TypeId | Self::Word => "_",
        }
    }

    pub(super) fn allows(self, prefix: &str) -> bool {
        let edged = |edge: fn(&u8) -> bool, inner: &[char]| {
            let bytes = prefix.as_bytes();
            bytes.first().is_some_and(edge)
                && bytes.last().is_some_and(edge)
                && bytes.iter().all(|byte| edge(byte) || inner.contains(&char::from(*byte)))
        };
        match self {
            Self::Capitals => edged(u8::is_ascii_uppercase, &[]),
            Self::TypeId => edged(u8::is_ascii_lowercase, &['_']),
            Self::Word => edged(u8::is_ascii_alphanumeric, &PUNCTUATION),
        }
    }
}

pub fn check(prefix: &str, style: Style, bytes_max: usize) -> Result<()> {
    if prefix.len() <= bytes_max && style.allows(prefix) {
        return Ok(());
    }
    let allowed = match style {
        Style::Capitals => "upper-case letters, A to Z",
        Style::TypeId => "lower-case letters, with underscores only between them",
        Style::Word => "letters and digits, with _ - . : only between them; the separator is added for you",
    };
    Err(Error::bad_argument(format!("invalid prefix {}", quoted(prefix)), format!("Use 1 to {bytes_max} {allowed}.")))
}
