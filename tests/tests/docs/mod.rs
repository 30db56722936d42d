//! The manual: its examples run, its links resolve, and its reference is complete.

mod examples;
mod links;
mod page;
mod reference;
mod script;
