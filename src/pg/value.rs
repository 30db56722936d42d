//! SQL values as Rust values.

use super::plain::Plain;
use super::text;
use super::time::{Date, Timestamp};
use id_gen_core::error::check_input_size;
use id_gen_core::text::Text;
use id_gen_core::{Error, Result};
use pgrx::pg_sys::{self, Datum, Oid};
use serde::de::DeserializeOwned;

pub trait FromSql: Sized {
    /// # Safety
    /// `datum` has the SQL type that `Self` stands for.
    unsafe fn from_sql(datum: Datum, name: &str) -> Result<Self>;

    /// # Safety
    /// As for `from_sql`.
    unsafe fn from_nullable(datum: Option<Datum>, name: &str) -> Result<Self> {
        let datum = datum.ok_or_else(|| Error::bad_argument(format!("{name} is NULL"), "Pass a value."))?;
        // SAFETY: by the contract above.
        unsafe { Self::from_sql(datum, name) }
    }
}

pub trait ToSql {
    fn to_sql(&self) -> Option<Datum>;
}

/// A type that SPI can check.
pub trait SqlType {
    const OID: Oid;
}

/// A `json` or `text` of any length, read as `T`.
pub struct Json<T>(pub T);

macro_rules! conversions {
    ($($type:ty $(as $oid:ident)?: |$datum:ident, $name:pat_param| $from:expr $(, |$value:ident| $to:expr)?;)*) => {$(
        impl FromSql for $type {
            unsafe fn from_sql($datum: Datum, $name: &str) -> Result<Self> {
                #[allow(unused_unsafe)]
                // SAFETY: the datum has this type, and what is read from it is copied.
                Ok(unsafe { $from })
            }
        }
        $(impl SqlType for $type {
            const OID: Oid = pg_sys::$oid;
        })?
        $(impl ToSql for $type {
            fn to_sql(&self) -> Option<Datum> {
                let $value = self;
                Some($to)
            }
        })?
    )*};
}

conversions! {
    bool as BOOLOID: |datum, _| datum.value() != 0, |value| Datum::from(*value);
    i32 as INT4OID: |datum, _| datum.value() as i32, |value| Datum::from(*value);
    i64 as INT8OID: |datum, _| datum.value() as i64, |value| Datum::from(*value);
    Oid as OIDOID: |datum, _| Oid::from(datum.value() as u32), |value| Datum::from(value.to_u32());
    Date: |datum, _| Date(datum.value() as i32), |value| Datum::from(value.0);
    Timestamp as TIMESTAMPTZOID: |datum, _| Timestamp(datum.value() as i64), |value| Datum::from(value.0);
    u128: |datum, _| u128::from_be_bytes(*datum.cast_mut_ptr()), |value| in_guarded_memory(value);
    Vec<u8> as BYTEAOID: |datum, _| text::varlena_bytes(datum).to_vec(), |value| text::varlena(value);
    String as TEXTOID: |datum, name| limited_text(datum, name)?, |value| text::varlena(&text::to_database(value));
    Vec<Option<String>>: |datum, _| limited_texts(datum)?;
}

/// Measures before it unpacks, so that a huge value is refused at once.
unsafe fn limited_text(datum: Datum, name: &str) -> Result<String> {
    // SAFETY: the caller passes a `text`.
    let text = unsafe {
        check_input_size(name, pg_sys::toast_raw_datum_size(datum) - pg_sys::VARHDRSZ)?;
        text::from_database(text::varlena_bytes(datum))
    };
    check_input_size(name, text.len())?;
    Ok(text)
}

unsafe fn limited_texts(datum: Datum) -> Result<Vec<Option<String>>> {
    let (mut values, mut nulls, mut count) = (std::ptr::null_mut(), std::ptr::null_mut(), 0);
    // SAFETY: the caller passes a `text[]`, and both output arrays get `count` elements.
    unsafe {
        let array = pg_sys::pg_detoast_datum(datum.cast_mut_ptr()).cast();
        let alignment = pg_sys::TYPALIGN_INT as _;
        pg_sys::deconstruct_array(array, pg_sys::TEXTOID, -1, false, alignment, &mut values, &mut nulls, &mut count);
        (0..count as usize)
            .map(|at| (!*nulls.add(at)).then(|| limited_text(*values.add(at), "a part")).transpose())
            .collect()
    }
}

fn in_guarded_memory(value: &impl Plain) -> Datum {
    // SAFETY: this is `palloc`.
    unsafe { value.datum(|size| pg_sys::palloc(size).cast()) }
}

impl<T: FromSql> FromSql for Option<T> {
    unsafe fn from_sql(datum: Datum, name: &str) -> Result<Self> {
        // SAFETY: the same contract.
        unsafe { T::from_sql(datum, name) }.map(Some)
    }

    unsafe fn from_nullable(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: the same contract.
        datum.map(|datum| unsafe { T::from_sql(datum, name) }).transpose()
    }
}

/// Leaves it to the function what a bad argument means.
impl<T: FromSql> FromSql for Result<T> {
    unsafe fn from_sql(datum: Datum, name: &str) -> Result<Self> {
        // SAFETY: the same contract.
        Ok(unsafe { T::from_sql(datum, name) })
    }

    unsafe fn from_nullable(datum: Option<Datum>, name: &str) -> Result<Self> {
        // SAFETY: the same contract.
        Ok(unsafe { T::from_nullable(datum, name) })
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    unsafe fn from_sql(datum: Datum, name: &str) -> Result<Self> {
        // SAFETY: `json` is stored as `text` is.
        let json = text::from_database(unsafe { text::varlena_bytes(datum) });
        serde_json::from_str(&json).map(Json).map_err(|cause| {
            Error::bad_argument(
                format!("cannot read {name}: {cause}"),
                "Check its values, and that all servers run the same id_gen.",
            )
        })
    }
}

impl<T> SqlType for Json<T> {
    const OID: Oid = pg_sys::JSONOID;
}

impl<T: SqlType> SqlType for Option<T> {
    const OID: Oid = T::OID;
}

impl<T: SqlType> SqlType for Result<T> {
    const OID: Oid = T::OID;
}

impl SqlType for &str {
    const OID: Oid = pg_sys::TEXTOID;
}

impl<T: ToSql> ToSql for Option<T> {
    fn to_sql(&self) -> Option<Datum> {
        self.as_ref()?.to_sql()
    }
}

impl ToSql for &str {
    fn to_sql(&self) -> Option<Datum> {
        Some(text::varlena(&text::to_database(self)))
    }
}

impl ToSql for Text {
    fn to_sql(&self) -> Option<Datum> {
        Some(in_guarded_memory(self))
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
