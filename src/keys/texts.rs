//! Encoding and decoding IDs that may have been issued elsewhere.

use super::lookup;
use crate::registry::Namespace;
use crate::requests::catch_up;
use id_gen_core::error::INPUT_BYTES_MAX;
use id_gen_core::{Result, SqlState, Text};
use std::rc::Rc;

/// A namespace whose IDs the caller may encode and decode.
fn readable(name: &str) -> Result<Rc<Namespace>> {
    let namespace = catch_up::namespace(name)?;
    namespace.authorize()?;
    namespace.require_int64()?;
    Ok(namespace)
}

pub fn encode(name: &str, id: i64, scope: &str) -> Result<Text> {
    let namespace = readable(name)?;
    namespace.require_scopes(Some(scope).filter(|scope| !scope.is_empty()))?;
    lookup::with_keys_for(namespace, id)?.encode(id, scope)
}

pub fn decode(name: &str, text: &str) -> Result<i64> {
    lookup::with_keys_for_text(readable(name)?, text)?.decode(text).map(|decoded| decoded.id)
}

pub fn try_decode(name: &str, text: &str) -> Result<Option<i64>> {
    match decode(name, if text.len() > INPUT_BYTES_MAX { "" } else { text }) {
        Err(error) if error.state == SqlState::BAD_TEXT => Ok(None),
        id => id.map(Some),
    }
}
