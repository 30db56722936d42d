//! Rotating secret keys, and making sure of having them.
//!
//! The authority's keeper commits a rotation in `rotate`. A member's stores it in `member_keys` before any grant that it
//! concerns, and `lookup` fetches it for an ID from elsewhere.

pub mod api;
pub mod lookup;
pub mod member_keys;
pub mod rotate;
pub mod rotations;
pub mod spare_keys;
pub mod texts;
pub mod wrapped;
