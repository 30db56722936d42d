//! Idempotency keys.

use sha2::{Digest, Sha256};

/// SHA-256 over the parts: a NULL as the byte 0, any other as the byte 1, its length in four
/// big-endian bytes and its UTF-8. Users store the result, so this must never change.
pub fn idempotency_key<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update([u8::from(part.is_some())]);
        if let Some(part) = part {
            hash.update((part.len() as u32).to_be_bytes());
            hash.update(part);
        }
    }
    hex::encode(hash.finalize())
}
