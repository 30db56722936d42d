//! Assertions on what a query gives, now or soon.

use crate::checks::comes_true;
use crate::session::Session;

impl Session {
    /// Asserts what a query prints, in the form of `Session::text`.
    #[track_caller]
    pub fn prints(&mut self, sql: &str, expected: &str) -> &mut Self {
        assert_eq!(self.text(sql), expected, "{sql}");
        self
    }

    /// Asserts that a query gives true.
    #[track_caller]
    pub fn confirm(&mut self, sql: &str) -> &mut Self {
        assert_eq!(self.one::<Option<bool>>(sql), Some(true), "{sql}");
        self
    }

    /// Polls until a query prints `expected`, for a minute at most.
    #[track_caller]
    pub fn comes_to_print(&mut self, sql: &str, expected: &str) -> &mut Self {
        let mut printed = String::new();
        let has_printed = comes_true(|| {
            printed = self.text(sql);
            printed == expected
        });
        assert!(has_printed, "{sql}: still {printed:?}, not {expected:?}");
        self
    }

    /// Polls until a query gives true.
    #[track_caller]
    pub fn poll(&mut self, sql: &str) -> &mut Self {
        self.comes_to_print(sql, "t")
    }

    /// Polls until `count` sessions wait for a lock.
    #[track_caller]
    pub fn wait_for_blocked(&mut self, count: usize) -> &mut Self {
        self.comes_to_print("SELECT count(*) FROM pg_locks WHERE NOT granted", &count.to_string())
    }
}
