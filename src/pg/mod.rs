//! Safe wrappers around PostgreSQL and libpq. Nothing here issues IDs or knows the registry.
//!
//! A function of `pg_sys` turns a PostgreSQL error into a panic, which runs destructors on its way
//! to the nearest `report::at_boundary` or `report::catch`.

/// Reads one of PostgreSQL's variables.
macro_rules! global {
    ($name:ident) => {
        // SAFETY: only this process writes it, in the main thread or in a signal handler.
        unsafe { (&raw const pgrx::pg_sys::$name).read_volatile() }
    };
}

pub mod call;
pub mod db;
pub mod net;
pub mod process;

pub use call::value::{Json, Jsonb, LongText};
pub use call::{IsOnlyPlanned, Record, expression, report, text, trigger};
pub use call::{array::Array, site::CallSite, site::QueryNotes, site::RowNotes, trigger::Trigger};
pub(crate) use call::{sql_functions, trigger::trigger_function};
pub use db::transaction_end::{self, Listener, Outcome};
pub use db::{concurrent, guc, invalidation, role, snapshot, spi, transaction, user_table};
pub use db::{invalidation::CatalogCache, table::Table, transaction_map::TransactionMap, user_table::UserTable};
pub use net::libpq::{self, Deadline};
pub use pgrx::pg_sys::Oid;
pub use process::memory::{self, Arena, Lock, Locked};
pub use process::time::{self, Calendar, Date, Timestamp};
pub use process::wait::{self, Event};
pub use process::{background, local::Local, replay, standbys};
