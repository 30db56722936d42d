//! Moving an authority to another database. `take_over` reads its tables in pages, and merges them.

pub mod api;
pub mod rows;
pub mod take_over;
