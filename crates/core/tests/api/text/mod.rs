//! Printing IDs, and reading them back.

mod alphabets;
mod buffer;
mod fitness;
mod formats;
mod golden;
mod identify;
mod properties;
mod shapes;
mod stored;
mod typing;
mod vectors;
