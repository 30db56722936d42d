//! Rows that come from a dump, which `load` hands to `merge`, and the disposable databases that may `reset`.

pub mod disposable;
pub mod load;
pub mod merge;
pub mod reset;
