//! Results that need nothing of PostgreSQL but memory. pgrx's `palloc` is guarded, which the quick path cannot afford.

use pgrx::pg_sys::{self, Datum};

pub trait Plain: Copy {
    /// # Safety
    /// `allocate` returns that many bytes, aligned as `palloc` does.
    unsafe fn datum(&self, allocate: impl FnOnce(usize) -> *mut u8) -> Datum;
}

impl Plain for i64 {
    unsafe fn datum(&self, _: impl FnOnce(usize) -> *mut u8) -> Datum {
        Datum::from(*self)
    }
}

/// A `uuid`.
impl Plain for u128 {
    unsafe fn datum(&self, allocate: impl FnOnce(usize) -> *mut u8) -> Datum {
        let uuid = allocate(16).cast::<[u8; 16]>();
        // SAFETY: just allocated.
        unsafe { uuid.write(self.to_be_bytes()) };
        uuid.into()
    }
}

/// It must be ASCII, unless the database is in UTF-8.
impl Plain for id_gen_core::text::Text {
    unsafe fn datum(&self, allocate: impl FnOnce(usize) -> *mut u8) -> Datum {
        let size = pg_sys::VARHDRSZ + self.len();
        let text = allocate(size);
        // SAFETY: just allocated, with room for the header and the bytes.
        unsafe {
            pgrx::varlena::set_varsize_4b(text.cast(), size as i32);
            text.add(pg_sys::VARHDRSZ).copy_from_nonoverlapping(self.as_ptr(), self.len());
        }
        text.into()
    }
}
