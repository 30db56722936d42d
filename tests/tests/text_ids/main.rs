//! The generators and text forms beyond plain counters and snowflakes, on real clusters.

mod derive;
mod gapless;
mod generators;
mod golden;
mod hidden;
mod order_numbers;
mod ordered;
mod reading;
mod serial;
mod vectors;
