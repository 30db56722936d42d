//! C strings and varlenas. pgrx's `String` panics on a database that is not in UTF-8.

pub use super::encoding::{from_database, to_database};
use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::{FromDatum, IntoDatum};
use std::ffi::{CStr, CString, c_char};

/// Names of roles and databases, and settings, are shared by all databases, and may be in another one's encoding.
pub fn from_any_database(bytes: &[u8]) -> String {
    if super::encoding::is_valid(bytes) { from_database(bytes) } else { String::from_utf8_lossy(bytes).into() }
}

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn from_c(pointer: *const c_char) -> Option<String> {
    // SAFETY: by the contract above.
    (!pointer.is_null()).then(|| from_any_database(unsafe { CStr::from_ptr(pointer) }.to_bytes()))
}

/// Text from PostgreSQL never holds a NUL, so nothing is lost by dropping them.
pub fn c_string(bytes: impl AsRef<[u8]>) -> CString {
    CString::new(bytes.as_ref().iter().copied().filter(|byte| *byte != 0).collect::<Vec<_>>()).unwrap_or_default()
}

/// # Safety
/// `datum` is a `text` or `bytea`, and the result is used before its memory context ends.
pub unsafe fn varlena_bytes<'a>(datum: Datum) -> &'a [u8] {
    // SAFETY: by the contract above.
    unsafe { <&[u8]>::from_datum(datum, false) }.unwrap_or_default()
}

/// A `text`, which is stored as a `bytea` is.
pub fn to_datum(text: &str) -> Option<Datum> {
    to_database(text).as_ref().into_datum()
}

/// Whether a collation puts every capital letter before every small one, as their bytes do.
pub fn sorts_capitals_first(collation: Oid) -> bool {
    // SAFETY: each length is passed, and the collation is known to exist.
    unsafe {
        pg_sys::get_collation_name(collation).is_null()
            || pg_sys::varstr_cmp(c"Z".as_ptr(), 1, c"a".as_ptr(), 1, collation) < 0
    }
}
