//! Assertions that many tests share.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;
use std::time::{Duration, Instant};

/// Polls until `condition` holds, for a minute at most.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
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
