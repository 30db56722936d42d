//! Tables, transactions, roles and settings.

pub mod concurrent;
pub mod guc;
pub mod invalidation;
pub mod late_flush;
pub mod role;
pub mod snapshot;
pub mod spi;
pub mod table;
pub mod table_changes;
pub mod transaction;
pub mod transaction_end;
pub mod transaction_map;
pub mod user_table;
