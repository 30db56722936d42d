//! Statics that belong to one process.

use std::ops::Deref;

#[repr(transparent)]
pub struct Local<T>(T);

// SAFETY: only the main thread touches a `Local`, and never in a signal handler.
unsafe impl<T> Sync for Local<T> {}

impl<T> Local<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Local<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
