//! Values with texts in them, in a fixed number of bytes.

use id_gen_core::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Clone, Copy)]
pub struct Packed<const BYTES: usize> {
    bytes: [u8; BYTES],
}

impl<const BYTES: usize> Default for Packed<BYTES> {
    fn default() -> Self {
        Self { bytes: [0; BYTES] }
    }
}

impl<const BYTES: usize> Packed<BYTES> {
    /// None if it does not fit.
    pub fn new(value: &impl Serialize) -> Option<Self> {
        let mut packed = Self::default();
        postcard::to_slice(value, &mut packed.bytes).ok()?;
        Some(packed)
    }

    /// Packs `wrap(error)`, shortening the error's texts until it fits.
    pub fn with_error<T: Serialize>(error: &Error, wrap: impl Fn(Error) -> T) -> Self {
        let mut error = error.clone();
        loop {
            if let Some(packed) = Self::new(&wrap(error.clone())) {
                return packed;
            }
            let longer = if error.message.len() > error.detail.len() { &mut error.message } else { &mut error.detail };
            if longer.pop().or_else(|| error.hint.pop()).is_none() {
                return Self::default();
            }
        }
    }

    pub fn unpack<T: DeserializeOwned>(&self) -> Option<T> {
        postcard::from_bytes(&self.bytes).ok()
    }
}
