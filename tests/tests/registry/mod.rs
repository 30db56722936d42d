//! The registry, its rules, and what holds for every namespace in it.

pub mod admin_rights;
pub mod columns;
pub mod definitions;
pub mod errors;
pub mod failed_changes;
pub mod lifecycle;
pub mod owners;
pub mod plans;
pub mod privileges;
pub mod refusals;
pub mod same_text;
pub mod side_effects;
pub mod slots;
