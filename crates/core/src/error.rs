//! The one error type. It cannot be built without a SQLSTATE and a hint.

use serde::{Deserialize, Serialize};
use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// The longest key, scope, part or typed number.
pub const INPUT_BYTES_MAX: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SqlState(pub [u8; 5]);

impl SqlState {
    pub const WARNING: Self = Self(*b"01000");
    pub const TOO_LONG: Self = Self(*b"22001");
    pub const USED_UP: Self = Self(*b"2200H");
    pub const BAD_ARGUMENT: Self = Self(*b"22023");
    pub const BAD_TEXT: Self = Self(*b"22P02");
    pub const UNTRANSLATABLE: Self = Self(*b"22P05");
    pub const REUSE: Self = Self(*b"23001");
    pub const DUPLICATE: Self = Self(*b"23505");
    pub const GAP: Self = Self(*b"23514");
    pub const KEY_CONFLICT: Self = Self(*b"23P01");
    pub const STANDBY: Self = Self(*b"25006");
    pub const OLD_SNAPSHOT: Self = Self(*b"40001");
    pub const NO_PRIVILEGE: Self = Self(*b"42501");
    pub const UNKNOWN: Self = Self(*b"42704");
    pub const WRONG_KIND: Self = Self(*b"42809");
    pub const NO_ROOM: Self = Self(*b"53400");
    pub const WRONG_STATE: Self = Self(*b"55000");
    pub const NOT_IN_TIME: Self = Self(*b"55P03");
    pub const CLOCK_BEHIND: Self = Self(*b"58000");
    pub const IO_ERROR: Self = Self(*b"58030");

    /// Whether a waiting caller should hear of this at once, as a quick retry would fail alike.
    pub fn is_final(self) -> bool {
        [
            Self::USED_UP,
            Self::BAD_ARGUMENT,
            Self::UNTRANSLATABLE,
            Self::STANDBY,
            Self::NO_PRIVILEGE,
            Self::UNKNOWN,
            Self::WRONG_KIND,
            Self::WRONG_STATE,
            Self::CLOCK_BEHIND,
        ]
        .contains(&self)
    }
}

impl fmt::Debug for SqlState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Error {
    pub state: SqlState,
    pub message: String,
    /// Empty when the message says it all.
    pub detail: String,
    pub hint: String,
}

impl Error {
    #[cold]
    pub fn new(state: SqlState, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { state, message: message.into(), detail: String::new(), hint: hint.into() }
    }

    pub fn bad_argument(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(SqlState::BAD_ARGUMENT, message, hint)
    }

    pub fn wrong_state(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(SqlState::WRONG_STATE, message, hint)
    }

    pub fn warning(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(SqlState::WARNING, message, hint)
    }

    /// A failure that may pass. Callers see it as the cause of their timeout.
    pub fn transient(message: impl Into<String>) -> Self {
        Self::new(SqlState::NOT_IN_TIME, message, "Retry. If it goes on, read id_gen.health.")
    }

    pub fn clock_behind(by_ms: i64) -> Self {
        Self::new(
            SqlState::CLOCK_BEHIND,
            "the clock is behind the last ID issued",
            "Check the server's time synchronization, then retry. If the clock was wrong before and is \
             right now, call id_gen.switch_worker().",
        )
        .with_detail(format!("The clock is {by_ms} ms behind."))
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// Names the namespace in an error that arose where it was not known.
    pub fn about(self, namespace: &str) -> Self {
        Self { message: format!("namespace {}: {}", quoted(namespace), self.message), ..self }
    }
}

/// `Error::about`, for a result.
pub trait About {
    fn about(self, namespace: &str) -> Self;
}

impl<T> About for Result<T> {
    #[inline]
    fn about(self, namespace: &str) -> Self {
        self.map_err(|error| error.about(namespace))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, ". {}", self.detail) }
    }
}

impl std::error::Error for Error {}

/// A user's text as messages show it: short, quoted, and unable to forge a log line.
pub fn quoted(text: &str) -> String {
    const CHARS_MAX: usize = 100;
    match text.char_indices().nth(CHARS_MAX) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

pub fn check_input_size(what: &str, bytes: usize) -> Result<()> {
    if bytes <= INPUT_BYTES_MAX {
        return Ok(());
    }
    Err(Error::bad_argument(
        format!("{what} is too long: {bytes} bytes"),
        format!("Pass at most {INPUT_BYTES_MAX} bytes."),
    ))
}
