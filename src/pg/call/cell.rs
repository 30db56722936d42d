//! A value of a type that a user chose. No cast is applied, as a cast could be anyone's code.

use super::{Argument, Call, text};
use crate::pg::{Calendar, Timestamp, time};
use id_gen_core::error::check_input_size;
use id_gen_core::{Day, Result};
use pgrx::FromDatum;
use pgrx::pg_sys::{self, Datum, Oid};
use std::marker::PhantomData;

pub struct Cell<'a> {
    datum: Option<Datum>,
    kind: Oid,
    source: PhantomData<&'a ()>,
}

impl Argument for Cell<'_> {
    unsafe fn read(call: &mut Call, _: &str) -> Result<Self> {
        call.next_index += 1;
        let index = call.next_index - 1;
        // SAFETY: the argument is declared as "any", so the expression has its type.
        Ok(unsafe { Self::new(pgrx::pg_getarg_datum(call.info, index), pgrx::pg_getarg_type(call.info, index)) })
    }
}

impl Cell<'_> {
    /// # Safety
    /// `datum` has the type `kind`, and lasts as long as the cell.
    pub(in crate::pg) unsafe fn new(datum: Option<Datum>, kind: Oid) -> Self {
        let is_built_in = kind.to_u32() < pg_sys::FirstNormalObjectId;
        // SAFETY: the type exists.
        let kind = if is_built_in { kind } else { unsafe { pg_sys::getBaseType(kind) } };
        Self { datum, kind, source: PhantomData }
    }

    pub fn is_number(&self) -> bool {
        [pg_sys::INT2OID, pg_sys::INT4OID, pg_sys::INT8OID, pg_sys::NUMERICOID].contains(&self.kind)
    }

    /// As a cast to `text` would give it. NULL gives the empty text.
    pub fn text(&self) -> String {
        let Some(datum) = self.datum else { return String::new() };
        let (mut function, mut is_varlena) = (Oid::INVALID, false);
        // SAFETY: the datum is read as its type says.
        unsafe {
            match self.kind {
                pg_sys::TEXTOID | pg_sys::VARCHAROID => text::from_database(text::varlena_bytes(datum)),
                pg_sys::BPCHAROID => text::from_database(text::varlena_bytes(datum)).trim_end_matches(' ').into(),
                kind => {
                    pg_sys::getTypeOutputInfo(kind, &mut function, &mut is_varlena);
                    text::from_c(pg_sys::OidOutputFunctionCall(function, datum)).unwrap_or_default()
                }
            }
        }
    }

    /// The same, or an error for a text of over 4,096 bytes.
    pub fn short_text(&self) -> Result<String> {
        let text = self.text();
        check_input_size("the value", text.len()).map(|()| text)
    }

    /// The day of a date or a timestamp, which a `timestamptz` has in that calendar. None for anything else, and for NULL.
    pub fn day(&self, calendar: &Calendar) -> Option<Day> {
        let datum = self.datum?;
        let unix_ms = Timestamp(datum.value() as i64).unix_ms();
        match self.kind {
            // SAFETY: it is a date.
            pg_sys::DATEOID => time::day_of(unsafe { time::Date::from_datum(datum, false) }?),
            pg_sys::TIMESTAMPOID => Calendar::utc().day_at(unix_ms),
            pg_sys::TIMESTAMPTZOID => calendar.day_at(unix_ms),
            _ => None,
        }
    }
}
