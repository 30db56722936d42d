//! Arrays that are filled in place. pgrx would build them from a copy.

use super::text;
use super::value::ToSql;
use crate::pg::spi::Parameter;
use pgrx::pg_sys::{self, Datum, Oid};
use std::marker::PhantomData;

/// The header, then the one dimension's length and lower bound.
const HEADER_BYTES: usize = size_of::<pg_sys::ArrayType>() + 8;

/// A `bigint[]` of `i64`, a `uuid[]` of `u128`, a `text[]` of `String` or a `bytea[]` of `Vec<u8>`, without NULLs.
pub struct Array<Element> {
    start: *mut u8,
    capacity_bytes: usize,
    used_bytes: usize,
    len: usize,
    element_type: Oid,
    element: PhantomData<Element>,
}

impl<Element> Array<Element> {
    fn new(element_type: Oid, bytes: usize) -> Self {
        let capacity_bytes = HEADER_BYTES + bytes;
        // SAFETY: no precondition.
        let start = unsafe { pg_sys::palloc(capacity_bytes) }.cast();
        prefer_huge_pages(start, capacity_bytes);
        Self { start, capacity_bytes, used_bytes: HEADER_BYTES, len: 0, element_type, element: PhantomData }
    }

    /// Adds `count` elements, and returns their place. The caller writes all its bytes.
    #[inline]
    fn grow(&mut self, count: usize, bytes: usize) -> *mut u8 {
        if self.used_bytes + bytes > self.capacity_bytes {
            self.capacity_bytes = (self.used_bytes + bytes) / 4 * 5 + 4;
            // SAFETY: it came from `palloc`.
            self.start = unsafe { pg_sys::repalloc(self.start.cast(), self.capacity_bytes) }.cast();
        }
        (self.len, self.used_bytes) = (self.len + count, self.used_bytes + bytes);
        self.start.wrapping_add(self.used_bytes - bytes)
    }

    #[inline]
    fn push_varlena(&mut self, bytes: &[u8]) {
        let size = pg_sys::VARHDRSZ + bytes.len();
        let place = self.grow(1, size.next_multiple_of(4));
        // SAFETY: the place holds the header, the bytes and the padding, which lies within its last four bytes.
        unsafe {
            place.add(size.next_multiple_of(4) - 4).cast::<u32>().write(0);
            pgrx::varlena::set_varsize_4b(place.cast(), size as i32);
            place.add(pg_sys::VARHDRSZ).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
    }
}

impl Array<i64> {
    pub fn of_int64(capacity: usize) -> Self {
        Self::new(pg_sys::INT8OID, 8 * capacity)
    }

    #[inline]
    pub fn extend(&mut self, count: usize, value_at: impl Fn(usize) -> i64) {
        let place = self.grow(count, 8 * count).cast::<i64>();
        // SAFETY: within the place, which is aligned as the header's size is.
        (0..count).for_each(|at| unsafe { place.add(at).write(value_at(at)) });
    }

    pub fn values(&mut self) -> &mut [i64] {
        // SAFETY: so many are written.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(HEADER_BYTES).cast(), self.len) }
    }
}

impl Array<u128> {
    pub fn of_uuid(capacity: usize) -> Self {
        Self::new(pg_sys::UUIDOID, 16 * capacity)
    }

    pub fn push(&mut self, bits: u128) {
        // SAFETY: the place has that size.
        unsafe { self.grow(1, 16).cast::<[u8; 16]>().write(bits.to_be_bytes()) }
    }
}

impl Array<String> {
    /// It grows if the texts are longer than expected.
    pub fn of_text(capacity: usize, expected_bytes: usize) -> Self {
        Self::new(pg_sys::TEXTOID, (pg_sys::VARHDRSZ + expected_bytes).next_multiple_of(4) * capacity)
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.push_varlena(&text::to_database(text))
    }
}

impl Array<Vec<u8>> {
    pub fn of_bytea(capacity: usize, bytes: usize) -> Self {
        Self::new(pg_sys::BYTEAOID, (pg_sys::VARHDRSZ + bytes).next_multiple_of(4) * capacity)
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.push_varlena(bytes)
    }
}

impl<Element> Parameter for Array<Element> {
    fn oid(&self) -> Oid {
        // SAFETY: no precondition.
        unsafe { pg_sys::get_array_type(self.element_type) }
    }
}

impl<Element> ToSql for Array<Element> {
    fn to_sql(&self) -> Option<Datum> {
        // SAFETY: this is the layout of an array of one dimension without NULLs.
        unsafe {
            if self.len == 0 {
                return Some(pg_sys::construct_empty_array(self.element_type).into());
            }
            let array = self.start.cast::<pg_sys::ArrayType>();
            array.write(pg_sys::ArrayType { vl_len_: 0, ndim: 1, dataoffset: 0, elemtype: self.element_type });
            pgrx::varlena::set_varsize_4b(array.cast(), self.used_bytes as i32);
            array.add(1).cast::<[i32; 2]>().write([self.len as i32, 1]);
            Some(array.into())
        }
    }
}

/// Faulting in small pages is three quarters of a large batch's time.
pub(in crate::pg) fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let skipped = start.align_offset(HUGE_PAGE_BYTES);
    let whole_pages = bytes.saturating_sub(skipped) / HUGE_PAGE_BYTES;
    if whole_pages > 0 {
        // SAFETY: advice about memory within the allocation, which the kernel may ignore.
        unsafe { libc::madvise(start.add(skipped).cast(), whole_pages * HUGE_PAGE_BYTES, libc::MADV_HUGEPAGE) };
    }
}
