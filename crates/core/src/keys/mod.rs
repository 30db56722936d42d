//! Secret keys: the permutation that hides an ID, its rotations, and the form in which a key is stored.

pub mod ff1;
pub(crate) mod permutation;
pub mod rotation;
pub mod wrapping;
