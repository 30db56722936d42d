//! An ID's text, on the stack.

use super::prefix;
use crate::{Error, Result, SqlState};
use arrayvec::ArrayString;
use std::fmt;

/// What does not fit is an error, never a shorter text: that could equal another ID's.
///
/// It is too large to move on every call, so the quick path fills one in place.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Text(ArrayString<{ Text::BYTES_MAX }>);

impl Text {
    /// What fits after any namespace's prefix and its underscore.
    pub const BODY_BYTES_MAX: usize = 255;
    pub const BYTES_MAX: usize = prefix::REGISTERED_BYTES_MAX + 1 + Self::BODY_BYTES_MAX;

    #[inline]
    pub fn new() -> Self {
        Self(ArrayString::new())
    }

    #[inline]
    pub fn push(&mut self, character: char) -> Result<()> {
        self.0.try_push(character).map_err(|_| too_long())
    }

    #[inline]
    pub fn push_str(&mut self, more: &str) -> Result<()> {
        self.0.try_push_str(more).map_err(|_| too_long())
    }

    /// Appends a digit of an ASCII alphabet.
    #[inline]
    pub fn push_ascii(&mut self, digit: u8) -> Result<()> {
        // The mask tells the compiler that it is one byte of UTF-8.
        self.push(char::from(digit & 0x7f))
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[cold]
pub(super) fn too_long() -> Error {
    Error::new(
        SqlState::TOO_LONG,
        "the text of the ID is too long",
        format!("Use a namespace whose texts have at most {} bytes, with the prefix.", Text::BYTES_MAX),
    )
}

impl std::ops::Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
