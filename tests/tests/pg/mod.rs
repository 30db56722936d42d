//! Texts and errors on their way through PostgreSQL.

pub mod awkward_text;
pub mod encoded;
pub mod encodings;
pub mod mixed_encodings;
pub mod passing_errors;
