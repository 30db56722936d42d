//! Moving namespaces past the IDs that users' columns hold, for `adopt` and `repair`, and columns past namespaces, for `release`.

pub mod adopt;
mod maxima;
pub mod release;
pub mod repair;
mod scan;
