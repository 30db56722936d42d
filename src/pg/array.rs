//! A `bigint[]` that is filled in place. pgrx would build it from a copy.

use super::value::ToSql;
use pgrx::pg_sys::{self, Datum};

pub struct Int64Array {
    array: *mut pg_sys::ArrayType,
    capacity: usize,
    len: usize,
}

impl Int64Array {
    /// The header, then the one dimension's length and lower bound.
    const HEADER_BYTES: usize = size_of::<pg_sys::ArrayType>() + 8;

    /// It must be filled before it is returned.
    pub fn with_capacity(capacity: usize) -> Self {
        let bytes = Self::HEADER_BYTES + 8 * capacity;
        // SAFETY: this is the layout of an array of one dimension without NULLs, in a new allocation.
        let array = unsafe {
            if capacity == 0 {
                pg_sys::construct_empty_array(pg_sys::INT8OID)
            } else {
                let array = pg_sys::palloc(bytes).cast::<pg_sys::ArrayType>();
                prefer_huge_pages(array.cast(), bytes);
                array.write(pg_sys::ArrayType { vl_len_: 0, ndim: 1, dataoffset: 0, elemtype: pg_sys::INT8OID });
                pgrx::varlena::set_varsize_4b(array.cast(), bytes as i32);
                array.add(1).cast::<[i32; 2]>().write([capacity as i32, 1]);
                array
            }
        };
        Self { array, capacity, len: 0 }
    }

    fn elements(&self) -> *mut i64 {
        self.array.wrapping_byte_add(Self::HEADER_BYTES).cast()
    }

    pub fn room(&self) -> usize {
        self.capacity - self.len
    }

    pub fn extend(&mut self, values: impl Iterator<Item = i64>) {
        let (elements, mut len) = (self.elements(), self.len);
        for (at, value) in (len..self.capacity).zip(values) {
            // SAFETY: below the capacity.
            unsafe { elements.add(at).write(value) };
            len = at + 1;
        }
        self.len = len;
    }

    pub fn filled(&mut self) -> &mut [i64] {
        // SAFETY: the first `len` elements are written.
        unsafe { std::slice::from_raw_parts_mut(self.elements(), self.len) }
    }
}

impl ToSql for Int64Array {
    fn to_sql(&self) -> Option<Datum> {
        assert_eq!(self.room(), 0);
        Some(self.array.into())
    }
}

/// Faulting in small pages is three quarters of a large batch's time.
fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let skipped = start.align_offset(HUGE_PAGE_BYTES);
    let whole_pages = bytes.saturating_sub(skipped) / HUGE_PAGE_BYTES;
    if whole_pages > 0 {
        // SAFETY: advice about memory within the allocation, which the kernel may ignore.
        unsafe { libc::madvise(start.add(skipped).cast(), whole_pages * HUGE_PAGE_BYTES, libc::MADV_HUGEPAGE) };
    }
}
