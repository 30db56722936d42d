//! Moving namespaces past the IDs that users' columns hold, for `adopt` and `repair`.

pub mod adopt;
mod maxima;
pub mod repair;
mod scan;
