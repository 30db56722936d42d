//! Idempotency, migration, the log and monitoring, on real clusters.

mod admin_rights;
mod adopt;
mod audit;
mod awkward_text;
mod claims;
mod errors;
mod health;
mod keys;
mod log;
mod owners;
mod repair;
mod shop;
mod stats;
mod upkeep;
mod wait_events;
