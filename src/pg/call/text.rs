//! C strings and varlenas. pgrx's `String` panics on a database that is not in UTF-8.

use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::{FromDatum, IntoDatum};
use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};

const UTF8: i32 = pg_sys::pg_enc::PG_UTF8 as i32;

fn encoding() -> i32 {
    // SAFETY: reads a global.
    unsafe { pg_sys::GetDatabaseEncoding() }
}

pub fn is_utf8() -> bool {
    encoding() == UTF8
}

/// What does not convert raises PostgreSQL's error.
fn convert(bytes: &[u8], conversion: unsafe fn(*const c_char, i32, i32) -> *mut c_char) -> Cow<'_, [u8]> {
    if bytes.is_ascii() || is_utf8() {
        return bytes.into();
    }
    let given = c_string(bytes);
    // SAFETY: the result is a C string: the given one, or one in the current memory context.
    unsafe { CStr::from_ptr(conversion(given.as_ptr(), given.count_bytes() as i32, UTF8)) }.to_bytes().to_vec().into()
}

pub fn from_database(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&convert(bytes, pg_sys::pg_server_to_any)).into_owned()
}

pub fn from_stored(bytes: &[u8]) -> String {
    if encoding() == pg_sys::pg_enc::PG_SQL_ASCII as i32 {
        String::from_utf8_lossy(bytes).into()
    } else {
        from_database(bytes)
    }
}

pub fn to_database(text: &str) -> Cow<'_, [u8]> {
    convert(text.as_bytes(), pg_sys::pg_any_to_server)
}

/// For a text that is only shown, and whose encoding is not known: a role's name is shared by all databases.
pub fn label(bytes: &[u8]) -> String {
    let escaped = |byte: &u8| if byte.is_ascii() { char::from(*byte).into() } else { byte.escape_ascii().to_string() };
    if is_utf8() { String::from_utf8_lossy(bytes).into() } else { bytes.iter().map(escaped).collect() }
}

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn label_from_c(pointer: *const c_char) -> Option<String> {
    // SAFETY: by the contract above.
    (!pointer.is_null()).then(|| label(unsafe { CStr::from_ptr(pointer) }.to_bytes()))
}

/// # Safety
/// `pointer` is null or a C string.
pub unsafe fn from_c(pointer: *const c_char) -> Option<String> {
    // SAFETY: by the contract above.
    (!pointer.is_null()).then(|| from_database(unsafe { CStr::from_ptr(pointer) }.to_bytes()))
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
