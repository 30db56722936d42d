//! The form in which a table holds a secret key. It is of no use without the database's wrapping key.

use crate::Key;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use sha2::{Digest, Sha256};

/// Tells one key from another, and nothing more of it.
pub type KeyHash = [u8; 8];

pub fn key_hash(key: &Key) -> KeyHash {
    let digest = Sha256::digest(key);
    std::array::from_fn(|at| digest[at])
}

/// A key as one AES block, and its hash. The hash shows which key it is, also to a database that cannot unwrap it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WrappedKey {
    block: [u8; 16],
    pub hash: KeyHash,
}

impl WrappedKey {
    pub fn new(key: &Key, wrapping_key: &Key) -> Self {
        let mut block = (*key).into();
        aes::Aes128::new(wrapping_key.into()).encrypt_block(&mut block);
        Self { block: block.into(), hash: key_hash(key) }
    }

    /// None if it was wrapped under another key, or is damaged.
    pub fn open(&self, wrapping_key: &Key) -> Option<Key> {
        let mut block = self.block.into();
        aes::Aes128::new(wrapping_key.into()).decrypt_block(&mut block);
        Some(block.into()).filter(|key| key_hash(key) == self.hash)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (block, hash) = bytes.split_first_chunk()?;
        Some(Self { block: *block, hash: hash.try_into().ok()? })
    }

    /// These are stored, so they must never change.
    pub fn to_bytes(self) -> Vec<u8> {
        [&self.block[..], &self.hash].concat()
    }
}
