//! The entry points that `sql/` declares.

mod admin;
mod fleet;
mod issuing;
mod order_no;
mod reading;
mod registry_triggers;
