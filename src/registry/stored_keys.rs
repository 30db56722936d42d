//! Reading the secret keys. The tables hold them wrapped, since any table can be published.

use super::table;
use crate::pg::Table;
use crate::pg::db::spi::Row;
use crate::{registry, settings};
use id_gen_core::keys::wrapping::{KeyHash, WrappedKey, key_hash};
use id_gen_core::{Error, Key, Result, quoted};

/// A key as a row or a dump has it.
#[derive(Clone, Copy)]
pub enum StoredKey {
    Usable(Key),
    /// Another database has wrapped it, and logical replication has brought it here.
    Foreign(WrappedKey),
}

impl StoredKey {
    /// From a key itself, or from a wrapped one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if let Ok(key) = bytes.try_into() {
            return Ok(Self::Usable(key));
        }
        let wrapped = WrappedKey::from_bytes(bytes).ok_or_else(|| {
            Error::bad_argument(
                format!("a key cannot have {} bytes", bytes.len()),
                "Give its 16 bytes, as a dump has them.",
            )
        })?;
        Ok(wrapping_key()?
            .and_then(|wrapping_key| wrapped.open(&wrapping_key))
            .map_or(Self::Foreign(wrapped), Self::Usable))
    }

    /// While the row's table is locked, which keeps the wrapping key as it is.
    pub fn read(row: &Row) -> Result<Self> {
        Self::from_bytes(&row.get_bytes(c"key")?)
    }

    pub fn usable(self) -> Option<Key> {
        if let Self::Usable(key) = self { Some(key) } else { None }
    }

    pub fn hash(self) -> KeyHash {
        match self {
            Self::Usable(key) => key_hash(&key),
            Self::Foreign(wrapped) => wrapped.hash,
        }
    }
}

pub fn wrapping_key_holder() -> Result<Table> {
    table(c"_wrapping_key")
}

pub fn wrapping_key() -> Result<Option<Key>> {
    let Ok(holder) = wrapping_key_holder() else { return Ok(None) };
    let rows = holder.scan(None, settings::wait_timeout_ms(), |row| row.get::<Vec<u8>>(c"key"))?;
    Ok(rows.first().and_then(|bytes| bytes.as_slice().try_into().ok()))
}

/// The first key of a name, even if no namespace is registered under it yet.
pub fn first(name: &str) -> Result<Option<StoredKey>> {
    Ok(registry::scan(c"id_key", Some(name), StoredKey::read)?.pop())
}

/// The key, or why the namespace cannot be used. `table` is where its row belongs.
pub fn require(name: &str, table: &str, stored: Option<StoredKey>) -> Result<Key> {
    stored.and_then(StoredKey::usable).ok_or_else(|| {
        let message = format!("namespace {} has lost its key", quoted(name));
        if stored.is_none() {
            let hint = format!("Restore table id_gen.{table} from the same dump as the registry.");
            return Error::wrong_state(message, hint);
        }
        let hint = format!(
            "Load table id_gen.{table} from a dump of the database that has the key. If that is the coordinator, call \
             id_gen.sync_namespaces()."
        );
        Error::wrong_state(message, hint)
            .with_detail("Its row is wrapped for another database. Logical replication brings no usable key.")
    })
}
