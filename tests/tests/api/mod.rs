//! Printing and reading IDs, and the upkeep of a registry.

pub mod fit_codes;
pub mod formats;
pub mod golden;
pub mod identify;
pub mod order_numbers;
pub mod reading;
pub mod snowflake_parts;
pub mod upkeep;
pub mod vectors;
