//! Issuing. `quick` serves a call from what is buffered; all else goes through `full`, which may wait.

pub mod advance;
pub mod batch;
pub mod claim;
pub mod claim_rows;
pub mod dated;
pub mod full;
pub mod horizon;
pub mod inputs;
pub mod quick;
pub mod row_lock;
pub mod segment;
pub mod snowflake;
pub mod uncommitted;
pub mod unstored;
