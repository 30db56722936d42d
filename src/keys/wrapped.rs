//! The type `id_gen.wrapped_key`. Its input wraps, so no load stores a key itself, whatever it does to triggers.

use crate::pg::call::value::{ByteaMessage, ByteaText};
use crate::pg::{report, sql_functions};
use crate::registry::StoredKey;
use crate::store::{key_rows, rights};
use id_gen_core::{Error, Result};

fn wrap(bytes: &[u8]) -> Result<Vec<u8>> {
    key_rows::wrapped(StoredKey::from_bytes(bytes)?)
}

sql_functions! {
    fn create_wrapping_key() -> Result<bool> {
        key_rows::create_wrapping_key()
    }

    fn wrapped_key_in(key: ByteaText) -> Result<Vec<u8>> {
        wrap(&key.0)
    }

    fn wrapped_key_receive(key: ByteaMessage) -> Result<Vec<u8>> {
        wrap(&key.0)
    }

    fn wrap_key(key: Vec<u8>) -> Result<Vec<u8>> {
        wrap(&key)
    }

    fn unwrap_key(key: Vec<u8>) -> Result<Vec<u8>> {
        rights::require_backup("unwrap_key")?;
        Ok(StoredKey::from_bytes(&key)?.usable().map(Vec::from).unwrap_or_else(|| {
            // One such key must not fail the dump of everything else.
            let hint = "The check \"key\" of id_gen.health names the namespaces that lack a key.";
            report::warn(&Error::warning("a key stays wrapped, as it is another database's", hint));
            key
        }))
    }
}
