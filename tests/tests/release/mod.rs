//! What a release promises to later ones. See tests/fixtures/README.md.

mod dump;
mod first_release;
mod fixture;
mod fleet;
mod kept_rights;
mod released;
mod signatures;
mod surface;
mod update;
mod upgrade;

use std::collections::BTreeSet;

/// The lines that only one side has: `-` for the expected, `+` for the actual.
fn differences<Line: AsRef<str>>(expected: &[Line], actual: &[Line]) -> Vec<String> {
    let [expected, actual] = [expected, actual].map(|lines| lines.iter().map(AsRef::as_ref).collect::<BTreeSet<_>>());
    let missing = expected.difference(&actual).map(|line| format!("- {line}"));
    missing.chain(actual.difference(&expected).map(|line| format!("+ {line}"))).collect()
}
