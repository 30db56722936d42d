//! Assertions that many tests share.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;

use std::ops::Range;
use std::time::{Duration, Instant};

/// Polls for a minute at most. False if `condition` never held.
pub(crate) fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    assert!(comes_true(condition), "timed out waiting until {what}");
}

/// Asserts that `work` takes a number of milliseconds within `expected_ms`.
#[track_caller]
pub fn lasting<T>(expected_ms: Range<u128>, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    let took_ms = start.elapsed().as_millis();
    assert!(expected_ms.contains(&took_ms), "it took {took_ms} ms, not {expected_ms:?}");
    result
}

/// No ID repeats, and at least `count_min` were issued.
#[track_caller]
pub fn assert_distinct<T: Eq + Hash + Debug>(ids: &[T], count_min: usize) {
    assert!(ids.len() >= count_min, "only {} IDs were issued, not {count_min}", ids.len());
    let mut seen = HashSet::with_capacity(ids.len());
    for id in ids {
        assert!(seen.insert(id), "{id:?} was issued twice");
    }
}

/// Each ID exceeds the one before, and at least `count_min` were issued.
#[track_caller]
pub fn assert_ascending<T: Ord + Debug>(ids: &[T], count_min: usize) {
    assert!(ids.len() >= count_min, "only {} IDs were issued, not {count_min}", ids.len());
    for pair in ids.windows(2) {
        assert!(pair[0] < pair[1], "{:?} came after {:?}", pair[1], pair[0]);
    }
}

/// A CODE's next counter is `expected`, but for the few that it may pass over under a random key.
#[track_caller]
pub fn assert_next_code(counter: i64, expected: i64) {
    assert!((expected..expected + 4).contains(&counter), "{counter} came in place of {expected}");
}
