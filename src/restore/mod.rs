//! Rows that come from a dump, which `load` merges, and the disposable databases that may `reset`.

pub mod disposable;
pub mod load;

pub mod reset;
