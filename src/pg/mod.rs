//! Safe wrappers around PostgreSQL and libpq. Nothing here issues IDs or knows the registry.
//!
//! A function of `pg_sys` turns a PostgreSQL error into a panic, which runs destructors on its way
//! to the nearest `report::at_boundary` or `report::catch`.

pub mod array;
pub mod background;
pub mod call;
pub mod call_site;
pub mod concurrent;
pub mod data_directory;

pub mod expression;
pub mod guc;
mod host_name;
pub mod invalidation;

mod late_flush;
pub mod libpq;
pub mod local;
pub mod memory;
pub mod plain;
pub mod planning;
pub mod process;
pub mod quick;
pub mod replay;
pub mod report;
pub mod role;
pub mod shutdown;
pub mod spi;
pub mod standbys;
pub mod table;
pub mod text;
pub mod time;
pub mod transaction;
pub mod transaction_end;
pub mod trigger;
pub mod user_table;
pub mod value;
pub mod wait;

pub use pgrx::pg_sys::Oid;
