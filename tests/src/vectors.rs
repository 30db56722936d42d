//! Published test vectors, from `../shared/vectors` beside the checkout. A test that reads them needs `cfg(has_vectors)`.

use crate::project_root;

/// A table's text.
pub fn vectors(file: &str) -> String {
    let path = project_root().join("../shared/vectors").join(file);
    let table = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{file}: {error}"));
    assert!(table.lines().count() > 1, "{file} has no rows");
    table
}
