//! Text between the database's encoding and Rust's.

use pgrx::pg_sys::{self, Datum};
use std::ffi::{CStr, CString, c_char, c_int};

const UTF8: c_int = pg_sys::pg_enc::PG_UTF8 as c_int;

/// Applies one of PostgreSQL's conversions, which return their input if there is nothing to do.
fn convert(bytes: &[u8], conversion: unsafe fn(*const c_char, c_int, c_int) -> *mut c_char) -> &[u8] {
    if bytes.is_ascii() {
        return bytes;
    }
    // SAFETY: the input's length is passed. A new result ends in NUL, and lasts as long as the memory context.
    unsafe {
        let converted = conversion(bytes.as_ptr().cast(), bytes.len() as c_int, UTF8).cast_const();
        if converted == bytes.as_ptr().cast() { bytes } else { CStr::from_ptr(converted).to_bytes() }
    }
}

pub fn from_database(bytes: &[u8]) -> String {
    String::from_utf8_lossy(convert(bytes, pg_sys::pg_server_to_any)).into_owned()
}

pub fn to_database(text: &str) -> &[u8] {
    convert(text.as_bytes(), pg_sys::pg_any_to_server)
}

/// # Safety
/// `pointer` is null or a C string in the database's encoding.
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
    unsafe { pgrx::varlena::varlena_to_byte_slice(pg_sys::pg_detoast_datum_packed(datum.cast_mut_ptr())) }
}

pub fn varlena(bytes: &[u8]) -> Datum {
    // SAFETY: the bytes are copied, and their length is passed.
    unsafe { pg_sys::cstring_to_text_with_len(bytes.as_ptr().cast(), bytes.len() as c_int) }.into()
}
