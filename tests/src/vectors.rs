//! Published test vectors, from `../shared/vectors` beside the checkout.

use crate::{project_root, say_skipped};

/// A table's text. If there are no vectors, it says so in the run's output and gives none.
pub fn vectors(file: &str) -> Option<String> {
    let directory = project_root().join("../shared/vectors");
    if !directory.is_dir() {
        say_skipped(&format!("{file}: ../shared/vectors is absent"));
        return None;
    }
    let table = std::fs::read_to_string(directory.join(file)).unwrap_or_else(|error| panic!("{file}: {error}"));
    assert!(table.lines().count() > 1, "{file} has no rows");
    Some(table)
}
