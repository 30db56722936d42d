//! Idempotency, migration, the log and monitoring, on real clusters.

mod admin_rights;
mod adopt;
mod adopt_warnings;
mod audit;
mod awkward_text;
mod broken_setups;
mod claims;
mod dry_run;
mod errors;
mod failure_floods;
mod health;
mod key_secrecy;
mod keys;
mod log;
mod odd_tables;
mod owners;
mod release;
mod repair;
mod rewind;
mod session_settings;
mod shop;
mod stats;
mod suspect_values;
mod swapped_tables;
mod upkeep;
mod wait_events;
