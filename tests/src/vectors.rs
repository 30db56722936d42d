//! Published test vectors, from `../shared/vectors` beside the checkout.

use crate::project_root;
use std::io::Write;

/// A table's text. If there are no vectors, it says so in the run's output and gives none.
pub fn vectors(file: &str) -> Option<String> {
    let directory = project_root().join("../shared/vectors");
    if !directory.is_dir() {
        // Straight to the stream, as the test runner hides what a passing test prints.
        let notice = format!("skipped {file}: ../shared/vectors is absent\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    }
    let table = std::fs::read_to_string(directory.join(file)).unwrap_or_else(|error| panic!("{file}: {error}"));
    assert!(table.lines().count() > 1, "{file} has no rows");
    Some(table)
}
