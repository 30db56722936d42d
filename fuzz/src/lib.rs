//! The fuzz targets check the same laws as the core crate's property tests.

#[path = "../../crates/core/tests/api/edits.rs"]
pub mod edits;
#[path = "../../crates/core/tests/api/fixtures.rs"]
pub mod fixtures;
#[path = "../../crates/core/tests/api/laws.rs"]
pub mod laws;
