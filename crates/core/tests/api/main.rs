//! The core crate through its public interface.

mod edits;
mod fixtures;
mod generators;
mod idempotency;
mod keys;
mod laws;
mod protocol;
mod segments;
mod snowflake;
mod text;

use id_gen_core::{Result, SqlState};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus as Rng;
use std::fmt::Debug;

fn seeded() -> Rng {
    Rng::seed_from_u64(7064)
}

/// The rows of a tab-separated table, without its header.
fn rows<const COLUMNS: usize>(table: &str) -> Vec<[String; COLUMNS]> {
    let split = |line: &str| line.split('\t').map(String::from).collect::<Vec<_>>().try_into().unwrap();
    let rows: Vec<_> = table.lines().skip(1).map(split).collect();
    assert!(!rows.is_empty());
    rows
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T>, state: SqlState, cause: &str) {
    let error = outcome.expect_err(cause);
    assert_eq!(error.state, state, "{error}");
    assert!(error.message.contains(cause), "{:?} does not say {cause:?}", error.message);
    assert!(error.hint.ends_with('.'), "{error:?}");
}
