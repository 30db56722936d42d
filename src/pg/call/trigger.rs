//! Triggers. pgrx's tuples take names and values as UTF-8, and set them past a column's length and domain.

use super::{Returned, text};
use crate::pg::db::spi::Row;
use id_gen_core::{Error, Result, quoted};
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, Oid};
use pgrx::{PgRelation, PgTrigger};

use std::ffi::{CStr, c_int};

use std::slice;

/// Defines a trigger function. Its body may change the new row through the `Trigger`.
macro_rules! trigger_function {
    ($name:ident, $body:path) => {
        #[unsafe(export_name = concat!("id_gen_", stringify!($name)))]
        unsafe extern "C-unwind" fn $name(info: pgrx::pg_sys::FunctionCallInfo) -> pgrx::pg_sys::Datum {
            // SAFETY: PostgreSQL calls this.
            unsafe {
                $crate::pg::call::enter(info, |_| {
                    let mut trigger = $crate::pg::call::trigger::Trigger::new(info)?;
                    $body(&mut trigger).map(|()| trigger)
                })
            }
        }
        $crate::pg::call::version_1!($name);
    };
}

pub(crate) use trigger_function;

pub struct Trigger {
    call: PgTrigger<'static>,
    function: *mut pg_sys::FmgrInfo,
    table: PgRelation,
    old: Option<pg_sys::HeapTuple>,
    new: Option<pg_sys::HeapTuple>,
}

/// A trigger, as CREATE TRIGGER made it.
pub struct Declared<'a>(&'a pg_sys::Trigger);

impl Declared<'_> {
    /// None unless there are that many.
    pub fn arguments<const COUNT: usize>(&self) -> Option<[String; COUNT]> {
        // SAFETY: the trigger has that many C strings.
        let argument = |at| unsafe { text::from_c(*self.0.tgargs.add(at)) }.unwrap_or_default();
        (self.0.tgnargs as usize == COUNT).then(|| std::array::from_fn(argument))
    }

    /// Those of its `UPDATE OF`, which follow a renamed column and a partition's own order.
    pub fn columns(&self) -> Vec<i16> {
        // SAFETY: the trigger has that many.
        (0..self.0.tgnattr as usize).map(|at| unsafe { *self.0.tgattr.add(at) }).collect()
    }

    pub fn oid(&self) -> Oid {
        self.0.tgoid
    }

    pub fn function(&self) -> Oid {
        self.0.tgfoid
    }

    /// Whether it is enabled, and its function has that schema and name.
    pub fn calls(&self, schema: &CStr, name: &CStr) -> bool {
        // SAFETY: the function of a trigger exists, and has a name.
        self.0.tgenabled as u8 != pg_sys::TRIGGER_DISABLED
            && unsafe {
                CStr::from_ptr(pg_sys::get_func_name(self.0.tgfoid)) == name
                    && pg_sys::get_func_namespace(self.0.tgfoid) == pg_sys::get_namespace_oid(schema.as_ptr(), true)
            }
    }

    pub fn is_enabled_like(&self, other: &Self) -> bool {
        self.0.tgenabled == other.0.tgenabled
    }
}

impl Trigger {
    /// # Safety
    /// `info` is that of the current call, which the trigger must not outlive.
    pub unsafe fn new(info: FunctionCallInfo) -> Result<Self> {
        // SAFETY: by the contract above.
        let (call, function) = unsafe { (PgTrigger::from_fcinfo(&*info).map_err(|_| misplaced())?, (*info).flinfo) };
        let (event, data) = (call.event(), call.trigger_data());
        let first = event.fired_for_row().then_some(data.tg_trigtuple);
        let old = first.filter(|_| !event.fired_by_insert());
        let new = if event.fired_by_update() { first.and(Some(data.tg_newtuple)) } else { old.xor(first) };
        Ok(Self { function, table: call.relation().map_err(|_| misplaced())?, call, old, new })
    }

    fn description(&self) -> pg_sys::TupleDesc {
        self.table.rd_att
    }

    pub fn table_name(&self) -> &str {
        self.table.name()
    }

    /// Whether the table had no page when this statement first asked.
    pub fn was_table_empty(&self) -> bool {
        const EMPTY: usize = 1;
        // SAFETY: the table is open, and a trigger's `flinfo` lasts for its statement.
        unsafe {
            let memo = &mut (*self.function).fn_extra;
            if memo.is_null() {
                let pages =
                    pg_sys::RelationGetNumberOfBlocksInFork(self.table.as_ptr(), pg_sys::ForkNumber::MAIN_FORKNUM);
                *memo = std::ptr::without_provenance_mut(EMPTY + pages as usize);
            }
            memo.addr() == EMPTY
        }
    }

    /// Those of a row trigger.
    pub fn arguments<const COUNT: usize>(&self) -> Result<[String; COUNT]> {
        self.old.or(self.new).and(self.declared().arguments()).ok_or_else(misplaced)
    }

    /// As `TG_OP`.
    pub fn operation(&self) -> String {
        self.call.op().map_or(String::new(), |operation| operation.to_string())
    }

    /// The table's triggers, this one among them.
    pub fn of_table(&self) -> impl Iterator<Item = Declared<'_>> {
        // SAFETY: the list has that many. It is a copy that lasts for the row, as the table's own can be rebuilt.
        let all = unsafe {
            let all = pg_sys::CopyTriggerDesc(self.table.trigdesc).as_ref();
            all.map(|all| slice::from_raw_parts(all.triggers, all.numtriggers as usize))
        };
        all.into_iter().flatten().map(Declared)
    }

    pub fn declared(&self) -> Declared<'_> {
        Declared(self.call.trigger())
    }

    pub fn column_name(&self, number: i16) -> Result<String> {
        let description = self.table.tuple_desc();
        let column = description.get((number - 1) as usize).ok_or_else(misplaced)?;
        // SAFETY: a name is a C string.
        unsafe { text::from_c(column.attname.data.as_ptr()) }.ok_or_else(misplaced)
    }

    pub fn old_row(&self) -> Option<Row<'_>> {
        // SAFETY: the tuple belongs to the table, and lasts for the call.
        self.old.map(|tuple| unsafe { Row::new(tuple, self.description()) })
    }

    pub fn new_row(&self) -> Option<Row<'_>> {
        // SAFETY: as above.
        self.new.map(|tuple| unsafe { Row::new(tuple, self.description()) })
    }

    fn column(&self, name: &str) -> Result<pg_sys::FormData_pg_attribute> {
        let wanted = text::to_database(name);
        let is_wanted = |column: &&pg_sys::FormData_pg_attribute| {
            column.attname.data.iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0).eq(wanted.iter().copied())
        };
        if let Some(column) = self.table.tuple_desc().iter().find(is_wanted) {
            return Ok(*column);
        }
        let message = format!("an id_gen trigger names column {}, which its table does not have", quoted(name));
        Err(Error::wrong_state(message, "If the column was renamed, drop the trigger and call id_gen.derive again."))
    }

    /// Makes a BEFORE INSERT trigger leave its row out.
    pub fn skip_row(&mut self) {
        self.new = None;
    }

    /// A column of the new row, as text.
    pub fn get(&self, column: &str) -> Result<Option<String>> {
        self.text_in(self.new.ok_or_else(misplaced)?, column)
    }

    /// The same of the old row, if there is one.
    pub fn get_old(&self, column: &str) -> Result<Option<Option<String>>> {
        self.old.map(|tuple| self.text_in(tuple, column)).transpose()
    }

    fn text_in(&self, tuple: pg_sys::HeapTuple, column: &str) -> Result<Option<String>> {
        let number = self.column(column)?.attnum.into();
        // SAFETY: the column exists, and the result is null or a C string.
        Ok(unsafe { text::from_c(pg_sys::SPI_getvalue(tuple, self.description(), number)) })
    }

    /// Sets a column of the new row from text, under its type's length and constraints.
    pub fn set(&mut self, column: &str, value: Option<&str>) -> Result<()> {
        let (tuple, column) = (self.new.ok_or_else(misplaced)?, self.column(column)?);
        let input = value.map(|value| text::c_string(text::to_database(value)));
        let input = input.as_ref().map_or(std::ptr::null(), |input| input.as_ptr()).cast_mut();
        let (mut function, mut parameter) = (Oid::INVALID, Oid::INVALID);
        let (mut number, mut nulls) = ([c_int::from(column.attnum)], [value.is_none()]);
        // SAFETY: the column exists, and its own type's input function makes the datum.
        self.new = Some(unsafe {
            pg_sys::getTypeInputInfo(column.atttypid, &mut function, &mut parameter);
            let mut datum = [pg_sys::OidInputFunctionCall(function, input, parameter, column.atttypmod)];
            let (number, datum, nulls) = (number.as_mut_ptr(), datum.as_mut_ptr(), nulls.as_mut_ptr());
            pg_sys::heap_modify_tuple_by_cols(tuple, self.description(), 1, number, datum, nulls)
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
    Error::wrong_state(
        "an id_gen trigger function was called in the wrong way",
        "Create the trigger with id_gen.derive or id_gen.number_column.",
    )
}

/// Whether the session applies changes from elsewhere, as a logical subscriber does.
pub fn is_replicating() -> bool {
    global!(SessionReplicationRole) == pg_sys::SESSION_REPLICATION_ROLE_REPLICA as c_int
}
