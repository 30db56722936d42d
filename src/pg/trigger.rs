//! Row triggers.

use super::call::Returned;
use super::spi::Row;
use super::text;
use id_gen_core::error::quoted;
use id_gen_core::{Error, Result, SqlState};
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, Oid};
use std::ffi::c_int;

/// Defines a row trigger. Its body may change the new row through the `Trigger`.
macro_rules! trigger_function {
    ($name:ident, $body:path) => {
        #[unsafe(export_name = concat!("id_gen_", stringify!($name)))]
        unsafe extern "C-unwind" fn $name(info: pgrx::pg_sys::FunctionCallInfo) -> pgrx::pg_sys::Datum {
            // SAFETY: PostgreSQL calls this.
            unsafe {
                $crate::pg::call::enter(info, |_| {
                    let mut trigger = $crate::pg::trigger::Trigger::new(info)?;
                    $body(&mut trigger).map(|()| trigger)
                })
            }
        }
        $crate::pg::call::version_1!($name);
    };
}

pub(crate) use trigger_function;

pub struct Trigger {
    table: pg_sys::Relation,
    definition: *const pg_sys::Trigger,
    old: Option<pg_sys::HeapTuple>,
    new: Option<pg_sys::HeapTuple>,
}

impl Trigger {
    /// # Safety
    /// `info` is that of the current call.
    pub unsafe fn new(info: FunctionCallInfo) -> Result<Self> {
        // SAFETY: the context is read as trigger data only once that is checked.
        let data = unsafe { pgrx::called_as_trigger(info).then(|| &*(*info).context.cast::<pg_sys::TriggerData>()) };
        let data = data.filter(|data| data.tg_event & pg_sys::TRIGGER_EVENT_ROW != 0).ok_or_else(misplaced)?;
        let (old, new) = match data.tg_event & pg_sys::TRIGGER_EVENT_OPMASK {
            pg_sys::TRIGGER_EVENT_INSERT => (None, Some(data.tg_trigtuple)),
            pg_sys::TRIGGER_EVENT_UPDATE => (Some(data.tg_trigtuple), Some(data.tg_newtuple)),
            _ => (Some(data.tg_trigtuple), None),
        };
        Ok(Self { table: data.tg_relation, definition: data.tg_trigger, old, new })
    }

    fn description(&self) -> pg_sys::TupleDesc {
        // SAFETY: the table is open for the whole call.
        unsafe { (*self.table).rd_att }
    }

    pub fn arguments<const COUNT: usize>(&self) -> Result<[String; COUNT]> {
        // SAFETY: the trigger has that many C strings.
        let arguments: Vec<String> = unsafe {
            let pg_sys::Trigger { tgnargs, tgargs, .. } = *self.definition;
            (0..tgnargs as usize).filter_map(|at| text::from_c(*tgargs.add(at))).collect()
        };
        arguments.try_into().map_err(|_| misplaced())
    }

    pub fn old_row(&self) -> Option<Row> {
        // SAFETY: the tuple belongs to the table, and lasts for the call.
        self.old.map(|tuple| unsafe { Row::new(tuple, self.description()) })
    }

    pub fn new_row(&self) -> Option<Row> {
        // SAFETY: as above.
        self.new.map(|tuple| unsafe { Row::new(tuple, self.description()) })
    }

    fn column_number(&self, name: &str) -> Result<c_int> {
        // SAFETY: the argument is a C string.
        let number =
            unsafe { pg_sys::SPI_fnumber(self.description(), text::c_string(text::to_database(name)).as_ptr()) };
        if number > 0 {
            return Ok(number);
        }
        let message = format!("an id_gen trigger names column {}, which its table does not have", quoted(name));
        Err(Error::new(
            SqlState::WRONG_STATE,
            message,
            "If the column was renamed, drop the trigger and call id_gen.derive again.",
        ))
    }

    /// Makes a BEFORE INSERT trigger leave its row out.
    pub fn skip_row(&mut self) {
        self.new = None;
    }

    /// A column of the new row, as text.
    pub fn get(&self, column: &str) -> Result<Option<String>> {
        let (tuple, number) = (self.new.ok_or_else(misplaced)?, self.column_number(column)?);
        // SAFETY: the column exists, and the result is null or a C string.
        Ok(unsafe { text::from_c(pg_sys::SPI_getvalue(tuple, self.description(), number)) })
    }

    /// Sets a column of the new row from text, under its type's length and constraints.
    pub fn set(&mut self, column: &str, value: Option<&str>) -> Result<()> {
        let (tuple, mut number) = (self.new.ok_or_else(misplaced)?, self.column_number(column)?);
        let input = value.map(|value| text::c_string(text::to_database(value)));
        let (mut type_oid, mut modifier, mut collation) = (Oid::INVALID, -1, Oid::INVALID);
        let (mut function, mut parameter, mut is_null) = (Oid::INVALID, Oid::INVALID, value.is_none());
        // SAFETY: the column exists, and its own type's input function makes the datum.
        self.new = Some(unsafe {
            pg_sys::get_atttypetypmodcoll(
                (*self.table).rd_id,
                number as i16,
                &mut type_oid,
                &mut modifier,
                &mut collation,
            );
            pg_sys::getTypeInputInfo(type_oid, &mut function, &mut parameter);
            let input = input.as_ref().map_or(std::ptr::null(), |input| input.as_ptr());
            let mut datum = pg_sys::OidInputFunctionCall(function, input.cast_mut(), parameter, modifier);
            pg_sys::heap_modify_tuple_by_cols(
                tuple,
                self.description(),
                1,
                &raw mut number,
                &raw mut datum,
                &raw mut is_null,
            )
        });
        Ok(())
    }
}

impl Returned for Trigger {
    unsafe fn into_result(self, _: FunctionCallInfo) -> Option<Datum> {
        Some(self.new.or(self.old).map_or(Datum::null(), Datum::from))
    }
}

fn misplaced() -> Error {
    Error::new(
        SqlState::WRONG_STATE,
        "an id_gen trigger function was called in the wrong way",
        "Create the trigger with id_gen.derive.",
    )
}

/// Whether the session applies changes from elsewhere, as a logical subscriber does.
pub fn is_replicating() -> bool {
    // SAFETY: reads a global.
    unsafe { pg_sys::SessionReplicationRole == pg_sys::SESSION_REPLICATION_ROLE_REPLICA as c_int }
}
