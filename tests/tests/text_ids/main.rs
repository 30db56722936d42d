//! The generators and text forms beyond plain counters and snowflakes, on real clusters.

mod compose_audit;
mod dated;
mod derive;
mod encoded;
mod encodings;
mod fit_codes;
mod formats;
mod fresh_derive;
mod gapless;
mod gapless_runs;
mod generators;
mod golden;
mod hidden;
mod identify;
mod mixed_encodings;
mod nanoid;
mod order_numbers;
mod ordered;
mod passing_errors;
mod reading;
mod rotation;
mod same_text;
mod serial;
mod vectors;
