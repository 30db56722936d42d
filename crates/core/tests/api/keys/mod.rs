//! Hiding IDs under secret keys.

mod ff1;
mod hiding;
mod rotations;
