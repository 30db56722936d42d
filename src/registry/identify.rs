//! Which namespaces a text could belong to.

use super::derived::Derived;
use super::{Namespace, cache};
use id_gen_core::text::{Identified, Index};
use id_gen_core::{Result, SqlState};
use std::rc::Rc;

/// Each namespace that the caller may use and whose form the text has, by name.
/// `with_keys` gives the namespace with all the keys that the text can need.
pub fn identify(
    text: &str,
    with_keys: fn(Rc<Namespace>, &str) -> Result<Rc<Namespace>>,
) -> Result<Vec<(String, Identified)>> {
    static INDEX: Derived<Rc<Index<String>>> = Derived::new();
    let index = INDEX.get(|| super::namespaces_table().ok(), load)?.unwrap_or_default();
    let mut found = Vec::new();
    for name in index.candidates(text)? {
        let namespace = match cache::get(name) {
            // One that is gone, or has lost its key, must not hide the others.
            Err(error) if [SqlState::UNKNOWN, SqlState::WRONG_STATE].contains(&error.state) => continue,
            namespace => namespace?,
        };
        if namespace.authorize().is_ok() {
            let namespace = with_keys(namespace, text)?;
            let identified = namespace.form.identify(text, |unix_ms| namespace.calendar.day_at(unix_ms));
            found.extend(identified.map(|identified| (name.clone(), identified)));
        }
    }
    found.sort_by(|(a, _), (b, _)| a.cmp(b));
    Ok(found)
}

fn load() -> Result<Rc<Index<String>>> {
    let mut index = Index::default();
    for registration in super::all()? {
        index.insert(&registration.definition, registration.name().to_owned());
    }
    Ok(index.into())
}
