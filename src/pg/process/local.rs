//! Statics that belong to one process, and to the first thread that uses any of them.

use crate::pg::call::quick::Site;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[repr(transparent)]
pub struct Local<T>(T);

// SAFETY: each way to the value shows that the caller is that one thread.
unsafe impl<T> Sync for Local<T> {}

impl<T> Local<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    /// With no check, for the quick path. Only PostgreSQL's own thread, which has loaded the library, has a `Site`.
    #[inline(always)]
    pub fn at(&self, _: &Site) -> &T {
        &self.0
    }
}

impl<T> Deref for Local<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        static OWNER: AtomicUsize = AtomicUsize::new(0);
        // SAFETY: no precondition. A fork keeps the value.
        let caller = unsafe { libc::pthread_self() } as usize;
        assert!(OWNER.load(Relaxed) == caller || OWNER.compare_exchange(0, caller, Relaxed, Relaxed).is_ok());
        &self.0
    }
}
