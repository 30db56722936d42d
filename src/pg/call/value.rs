//! SQL values as Rust values. pgrx converts them, but for texts, which need the database's encoding and a limit.

use super::{array, text};
use crate::pg::Timestamp;
use id_gen_core::error::check_input_size;
use id_gen_core::{Error, Result, Text};
use pgrx::datetime::{Date, Interval};
use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::{Array, FromDatum, IntoDatum, Uuid};
use serde::de::DeserializeOwned;
use std::ffi::CStr;

pub trait FromSql: Sized {
    /// What SPI checks a column against, and calls a parameter.
    const OID: Oid = Oid::INVALID;

    /// # Safety
    /// `datum` is NULL, or has the SQL type that `Self` stands for.
    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self>;
}

pub trait ToSql {
    fn to_sql(&self) -> Option<Datum>;
}

/// A `json` or `text` of any length, read as `T`.
pub struct Json<T>(pub T);

pub struct Jsonb(pub serde_json::Value);

/// A `text` of any length.
pub struct LongText(pub String);

/// A `text` of these parts, which may be too long to copy twice.
pub struct Joined(pub Vec<String>);

/// A `text` that must be readable even if SQL_ASCII has let in bytes that are no UTF-8.
pub struct Label(pub String);

/// A `text` in the database's own bytes.
pub struct StoredText(pub(in crate::pg) Vec<u8>);

/// A `name`.
pub struct Name(pub String);

/// The argument of a type's input function, read as a `bytea`.
pub struct ByteaText(pub Vec<u8>);

/// The same for its receive function.
pub struct ByteaMessage(pub Vec<u8>);

/// # Safety
/// As for `from_sql`.
pub(in crate::pg) unsafe fn required<T: FromDatum>(datum: Option<Datum>, name: &str) -> Result<T> {
    // SAFETY: by the contract above.
    let value = datum.and_then(|datum| unsafe { T::from_datum(datum, false) });
    value.ok_or_else(|| Error::bad_argument(format!("{name} is NULL"), "Pass a value."))
}

/// Each line names a type, its SQL type, what pgrx reads it as, and the ways from that and to a datum.
macro_rules! conversions {
    ($($type:ty, $oid:ident, $read:ty: |$given:ident, $name:pat_param| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl FromSql for $type {
            const OID: Oid = pg_sys::$oid;

            unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
                // SAFETY: the same contract.
                let ($given, $name) = (unsafe { required::<$read>(datum, name) }?, name);
                Ok($from)
            }
        }
        impl ToSql for $type {
            fn to_sql(&self) -> Option<Datum> {
                let $value = self;
                $to
            }
        }
    )*};
}

conversions! {
    bool, BOOLOID, bool: |given, _| given, |value| value.into_datum();
    i32, INT4OID, i32: |given, _| given, |value| value.into_datum();
    i64, INT8OID, i64: |given, _| given, |value| value.into_datum();
    Oid, OIDOID, Oid: |given, _| given, |value| Some(value.to_u32().into());
    Interval, INTERVALOID, Interval: |given, _| given, |value| value.into_datum();
    Date, DATEOID, Date: |given, _| given, |value| value.into_datum();
    Timestamp, TIMESTAMPTZOID, i64: |given, _| Timestamp(given), |value| value.0.into_datum();
    u128, UUIDOID, Uuid: |given, _| u128::from_be_bytes(*given), |value| Uuid::from_bytes(value.to_be_bytes()).into_datum();
    LongText, TEXTOID, &[u8]: |given, _| LongText(text::from_database(given)), |value| text::to_datum(&value.0);
    Label, TEXTOID, &[u8]: |given, _| Label(text::from_stored(given)), |value| text::to_datum(&value.0);
    StoredText, TEXTOID, Vec<u8>: |given, _| StoredText(given), |value| value.0.as_slice().into_datum();
    Vec<u8>, BYTEAOID, Vec<u8>: |given, _| given, |value| value.as_slice().into_datum();
}

impl FromSql for ByteaText {
    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: `byteain` takes a C string, and returns a `bytea`.
        unsafe { required(pgrx::direct_function_call_as_datum(pg_sys::byteain, &[datum]), name).map(Self) }
    }
}

impl FromSql for ByteaMessage {
    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: `bytearecv` takes a message's buffer, and returns a `bytea`.
        unsafe { required(pgrx::direct_function_call_as_datum(pg_sys::bytearecv, &[datum]), name).map(Self) }
    }
}

impl FromSql for Name {
    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: a `name` is a C string.
        Ok(Self(text::from_database(unsafe { required::<&CStr>(datum, name) }?.to_bytes())))
    }
}

impl FromSql for String {
    const OID: Oid = pg_sys::TEXTOID;

    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: a `text` is stored as a `bytea` is. It is measured first, so that a huge one is not even unpacked.
        let bytes = unsafe {
            check_input_size(name, pg_sys::toast_raw_datum_size(required(datum, name)?) - pg_sys::VARHDRSZ)?;
            required(datum, name)?
        };
        limited_text(bytes, name)
    }
}

fn limited_text(bytes: &[u8], name: &str) -> Result<String> {
    check_input_size(name, bytes.len())?;
    let text = text::from_database(bytes);
    check_input_size(name, text.len()).map(|()| text)
}

impl FromSql for Vec<Option<String>> {
    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: a `text[]` is stored as a `bytea[]` is.
        let parts = unsafe { required::<Array<&[u8]>>(datum, name) }?;
        parts.iter().map(|part| part.map(|bytes| limited_text(bytes, "a part")).transpose()).collect()
    }
}

impl<T: FromSql> FromSql for Option<T> {
    const OID: Oid = T::OID;

    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: the same contract.
        datum.map(|_| unsafe { T::from_sql(datum, name) }).transpose()
    }
}

/// Leaves it to the function what a bad argument means.
impl<T: FromSql> FromSql for Result<T> {
    const OID: Oid = T::OID;

    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: the same contract.
        Ok(unsafe { T::from_sql(datum, name) })
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    const OID: Oid = pg_sys::JSONOID;

    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: `json` is stored as a `bytea` is.
        let json = text::from_database(unsafe { required(datum, name) }?);
        parse_json(&json, name).map(Json)
    }
}

impl FromSql for Jsonb {
    const OID: Oid = pg_sys::JSONBOID;

    unsafe fn from_sql(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: `jsonb_out` takes a `jsonb`, and returns a C string.
        let json = unsafe {
            let printed = pgrx::direct_function_call_as_datum(pg_sys::jsonb_out, &[Some(required(datum, name)?)]);
            text::from_database(required::<&CStr>(printed, name)?.to_bytes())
        };
        parse_json(&json, name).map(Self)
    }
}

pub(in crate::pg) fn parse_json<T: DeserializeOwned>(json: &str, name: &str) -> Result<T> {
    let hint = "Check its values, and that all servers run the same id_gen.";
    serde_json::from_str(json).map_err(|cause| Error::bad_argument(format!("cannot read {name}: {cause}"), hint))
}

impl<T: ToSql> ToSql for Option<T> {
    fn to_sql(&self) -> Option<Datum> {
        self.as_ref()?.to_sql()
    }
}

/// A `bytea`.
impl ToSql for [u8; 32] {
    fn to_sql(&self) -> Option<Datum> {
        self.as_slice().into_datum()
    }
}

impl ToSql for &str {
    fn to_sql(&self) -> Option<Datum> {
        text::to_datum(self)
    }
}

impl ToSql for String {
    fn to_sql(&self) -> Option<Datum> {
        text::to_datum(self)
    }
}

impl ToSql for Text {
    fn to_sql(&self) -> Option<Datum> {
        text::to_datum(self)
    }
}

impl ToSql for Joined {
    fn to_sql(&self) -> Option<Datum> {
        let parts: Vec<_> = self.0.iter().map(|part| text::to_database(part)).collect();
        let size = pg_sys::VARHDRSZ + parts.iter().map(|part| part.len()).sum::<usize>();
        // SAFETY: allocated with room for the header and all the parts. `palloc` refuses more than a header can say.
        unsafe {
            let text = pg_sys::palloc(size).cast::<u8>();
            array::prefer_huge_pages(text, size);
            pgrx::varlena::set_varsize_4b(text.cast(), size as i32);
            parts.iter().fold(text.add(pg_sys::VARHDRSZ), |place, part| {
                place.copy_from_nonoverlapping(part.as_ptr(), part.len());
                place.add(part.len())
            });
            Some(text.into())
        }
    }
}

/// A `jsonb`.
impl ToSql for serde_json::Value {
    fn to_sql(&self) -> Option<Datum> {
        let json = text::c_string(text::to_database(&self.to_string()));
        // SAFETY: `jsonb_in` takes a C string.
        unsafe { pgrx::direct_function_call_as_datum(pg_sys::jsonb_in, &[Some(json.as_ptr().into())]) }
    }
}
