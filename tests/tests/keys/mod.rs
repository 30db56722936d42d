//! Secret keys and their rotation.

pub mod hidden;
pub mod logical_stream;
pub mod missed_rotations;
pub mod rotation;
pub mod rotation_in_dumps;
pub mod rotation_in_fleet;
pub mod secrecy;
pub mod template_keys;
