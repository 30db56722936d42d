//! The tables of keys, and what is known of their use.

pub mod key_notes;
pub mod key_rows;
pub mod template_keys;
