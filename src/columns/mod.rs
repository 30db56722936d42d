//! Users' columns: `adopt`, `derive`, `number_column`, `repair` and `release`.

pub mod adopt;
pub mod api;
pub mod bound;
pub mod derive;
pub mod issued_columns;
pub mod maxima;
pub mod release;
pub mod repair;
pub mod scan;
