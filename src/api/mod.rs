//! The entry points that `sql/` declares.

mod admin;
mod cluster;
mod columns;
mod cutover;
mod definitions;
mod derive;
mod disposable;
mod issuing;
mod merging;
mod monitoring;
mod order_no;
mod reading;
mod registry_triggers;
mod rotation;
mod wrapped_keys;
