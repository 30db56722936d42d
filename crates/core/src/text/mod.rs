//! Text forms. What they print outlives every release, so none of them may change.

pub mod check;
pub mod code;
mod digits;
mod form;
pub mod order_no;
pub mod prefix;
mod typed;
pub mod wide;

pub use form::{Form, Key};

use crate::error::{Error, SqlState, quoted};

/// An ID's text, on the stack. The longest is a TypeID: 63 characters, an underscore and 26 more.
pub type Text = arrayvec::ArrayString<90>;

/// Why a text is no ID, as the end of a sentence.
type Cause = String;

fn invalid(what: &str, text: &str, cause: &str) -> Error {
    Error::new(
        SqlState::BAD_TEXT,
        format!("invalid {what} {}: {cause}", quoted(text)),
        "Compare it with the original, and enter it again.",
    )
}
