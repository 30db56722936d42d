//! Safe wrappers around PostgreSQL and libpq. Nothing here issues IDs or knows the registry.
//!
//! A function of `pg_sys` turns a PostgreSQL error into a panic, which runs destructors on its way
//! to the nearest `report::at_boundary` or `report::catch`.

pub mod call;
pub mod db;
pub mod net;
pub mod process;

pub use pgrx::pg_sys::Oid;
