//! C strings and varlenas.

pub use super::encoding::{from_database, to_database};
use pgrx::pg_sys::{self, Datum};
use std::ffi::{CStr, CString, c_char, c_int};

/// Names of roles and databases, and settings, are shared by all databases, and may be in another one's encoding.
///
/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn from_c(pointer: *const c_char) -> Option<String> {
    // SAFETY: by the contract above.
    let bytes = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })?.to_bytes();
    Some(if super::encoding::is_valid(bytes) { from_database(bytes) } else { String::from_utf8_lossy(bytes).into() })
}

/// Text from PostgreSQL never holds a NUL, so nothing is lost by dropping them.
pub fn c_string(bytes: impl AsRef<[u8]>) -> CString {
    CString::new(bytes.as_ref().iter().copied().filter(|byte| *byte != 0).collect::<Vec<_>>()).unwrap_or_default()
}

/// # Safety
/// `datum` is a `text` or `bytea`, and the result is used before its memory context ends.
pub unsafe fn varlena_bytes<'a>(datum: Datum) -> &'a [u8] {
    // SAFETY: by the contract above.
    unsafe { pgrx::varlena::varlena_to_byte_slice(pg_sys::pg_detoast_datum_packed(datum.cast_mut_ptr())) }
}

pub fn varlena(bytes: &[u8]) -> Datum {
    // SAFETY: the bytes are copied, and their length is passed.
    unsafe { pg_sys::cstring_to_text_with_len(bytes.as_ptr().cast(), bytes.len() as c_int) }.into()
}
