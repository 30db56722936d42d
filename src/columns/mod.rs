//! Moving namespaces past the IDs that users' columns hold, for `adopt` and `repair`, and columns past namespaces, for `release`.

pub mod adopt;
pub mod api;
pub mod issued_columns;
pub mod maxima;
pub mod release;
pub mod repair;
pub mod scan;
