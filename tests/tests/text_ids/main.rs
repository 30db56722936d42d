//! The generators and text forms beyond plain counters and snowflakes, on real clusters.

mod compose_audit;
mod derive;
mod encoded;
mod encodings;
mod gapless;
mod gapless_runs;
mod generators;
mod golden;
mod hidden;
mod mixed_encodings;
mod nanoid;
mod order_numbers;
mod ordered;
mod passing_errors;
mod reading;
mod serial;
mod vectors;
