//! Text forms. What they print outlives every release, so none of them may change.

mod alphabet;
mod buffer;
pub mod check;
pub mod code;
pub mod dated;
pub mod digits;
mod fitness;
mod form;
mod format;
mod index;
pub mod number;
pub mod order_no;
pub mod prefix;
mod shape;
mod typed;
pub mod wide;

pub use crate::keys::permutation::{Domain, Key, Permutation};
pub use crate::keys::rotation::Rotation;
pub use alphabet::Alphabet;
pub use buffer::Text;
pub(crate) use form::WRONG_DATE;
pub use form::{Decoded, Form, Identified};
pub(crate) use format::Format;
pub use index::Index;
pub use shape::Shape;

use crate::{Error, SqlState, quoted};

/// Why a text is no ID, as the end of a sentence.
pub type Cause = String;

/// The error for an ID that has no text in a namespace.
#[cold]
pub fn foreign_id(id: i64) -> Error {
    Error::bad_argument(format!("{id} is not one of its IDs"), "Pass an ID that this namespace could have issued.")
}

/// The number in a column of digits, as `Form::read_stored` reads it.
pub fn stored_number(text: &str) -> Option<i64> {
    text.trim().parse().ok().or_else(|| Format::plain("", None).read_stored(text).map(|decoded| decoded.id))
}

fn invalid(what: &str, text: &str, cause: &str) -> Error {
    Error::new(
        SqlState::BAD_TEXT,
        format!("invalid {what} {}: {cause}", quoted(text)),
        "Compare it with the original, and enter it again.",
    )
}
