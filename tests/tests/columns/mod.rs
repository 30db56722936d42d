//! Users' columns.

pub mod adopt;
pub mod adopt_warnings;
pub mod bound;
pub mod derive;
pub mod dry_run;
pub mod fresh_derive;
pub mod named_namespaces;
pub mod odd_tables;
pub mod release;
pub mod repair;
pub mod session_settings;
pub mod shard_columns;
pub mod stored_values;
pub mod suspect_values;
pub mod swapped_tables;
