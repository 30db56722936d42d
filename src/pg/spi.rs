//! SQL from Rust.

use super::local::Local;
use super::text;
use super::value::{FromSql, SqlType, ToSql};
use id_gen_core::Result;
use pgrx::pg_sys::{self, Datum, Oid};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::ptr::{null, null_mut};

pub trait Parameter: ToSql {
    fn oid(&self) -> Oid;
}

impl<T: ToSql + SqlType> Parameter for T {
    fn oid(&self) -> Oid {
        T::OID
    }
}

pub struct Row {
    tuple: pg_sys::HeapTuple,
    description: pg_sys::TupleDesc,
}

impl Row {
    /// # Safety
    /// The tuple has that description, and both outlive the row.
    pub(super) unsafe fn new(tuple: pg_sys::HeapTuple, description: pg_sys::TupleDesc) -> Self {
        Self { tuple, description }
    }

    /// Columns count from 0.
    pub fn get<T: FromSql + SqlType>(&self, column: i32) -> Result<T> {
        let mut is_null = false;
        // SAFETY: the column's type is checked, which also fails for a column that does not exist.
        unsafe {
            assert_eq!(pg_sys::SPI_gettypeid(self.description, column + 1), T::OID);
            let datum = pg_sys::SPI_getbinval(self.tuple, self.description, column + 1, &mut is_null);
            T::from_nullable((!is_null).then_some(datum), "a stored value")
        }
    }

    /// The row as `to_json` gives it.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        // SAFETY: `row_to_json` takes a row, and returns `json`.
        unsafe {
            let row = pg_sys::heap_copy_tuple_as_datum(self.tuple, self.description);
            let json = pgrx::direct_function_call_as_datum(pg_sys::row_to_json, &[Some(row)]);
            super::value::Json::from_nullable(json, "the row").map(|json| json.0)
        }
    }
}

/// If `body` raises an error, the rollback disconnects.
fn connected<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: the calls are paired.
    unsafe { pg_sys::SPI_connect() };
    let result = body();
    // SAFETY: as above.
    unsafe { pg_sys::SPI_finish() };
    result
}

fn prepare(sql: &str, parameters: &[&dyn Parameter]) -> pg_sys::SPIPlanPtr {
    let mut types: Vec<Oid> = parameters.iter().map(|parameter| parameter.oid()).collect();
    let sql = text::c_string(text::to_database(sql));
    // SAFETY: connected, with as many types as are counted.
    let plan = unsafe { pg_sys::SPI_prepare(sql.as_ptr(), types.len() as i32, types.as_mut_ptr()) };
    assert!(!plan.is_null());
    plan
}

/// Hands over the rows of the last command or fetch, frees them and returns their count.
fn read_rows(mut read: impl FnMut(&Row) -> Result<()>) -> Result<u64> {
    // SAFETY: SPI has just set both, and the table holds that many rows unless it is null.
    unsafe {
        let (table, count) = (pg_sys::SPI_tuptable, pg_sys::SPI_processed);
        if !table.is_null() {
            (0..count as usize).try_for_each(|at| read(&Row::new(*(*table).vals.add(at), (*table).tupdesc)))?;
            pg_sys::SPI_freetuptable(table);
        }
        Ok(count)
    }
}

/// Runs a statement, whose plan is kept, and returns how many rows it processed.
pub fn run(sql: &'static str, parameters: &[&dyn Parameter], read: impl FnMut(&Row) -> Result<()>) -> Result<u64> {
    static PLANS: Local<RefCell<BTreeMap<(*const u8, usize), pg_sys::SPIPlanPtr>>> =
        Local::new(RefCell::new(BTreeMap::new()));
    connected(|| {
        let key = (sql.as_ptr(), sql.len());
        let kept = PLANS.borrow().get(&key).copied();
        let plan = kept.unwrap_or_else(|| {
            let plan = prepare(sql, parameters);
            // SAFETY: just prepared.
            unsafe { pg_sys::SPI_keepplan(plan) };
            PLANS.borrow_mut().insert(key, plan);
            plan
        });
        let (mut values, nulls): (Vec<Datum>, Vec<c_char>) = parameters
            .iter()
            .map(|parameter| {
                parameter.to_sql().map_or((Datum::null(), b'n' as c_char), |datum| (datum, b' ' as c_char))
            })
            .unzip();
        // SAFETY: each statement has one call site, so these are the types that it was prepared with.
        let status = unsafe { pg_sys::SPI_execute_plan(plan, values.as_mut_ptr(), nulls.as_ptr(), false, 0) };
        assert!(status >= 0, "SPI failed with status {status}");
        read_rows(read)
    })
}

/// Streams the rows of a query on one table as they are committed now, whatever the transaction's snapshot.
pub fn scan_latest(table_name: &str, sql: &str, mut read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    const ROWS_A_FETCH: std::ffi::c_long = 10_000;
    connected(|| {
        // SAFETY: connected. A read-only cursor takes the active snapshot, and an error's rollback
        // pops that and closes the cursor.
        unsafe {
            // First, as a table that is rewritten after the snapshot looks empty.
            let lock = prepare(&format!("LOCK TABLE {table_name} IN ACCESS SHARE MODE"), &[]);
            pg_sys::SPI_execute_plan(lock, null_mut(), null(), false, 0);
            pg_sys::PushActiveSnapshot(pg_sys::GetLatestSnapshot());
            let cursor = pg_sys::SPI_cursor_open(null(), prepare(sql, &[]), null_mut(), null(), true);
            let outcome = loop {
                pg_sys::SPI_cursor_fetch(cursor, true, ROWS_A_FETCH);
                match read_rows(&mut read) {
                    Ok(1..) => {}
                    end => break end.map(drop),
                }
            };
            pg_sys::SPI_cursor_close(cursor);
            pg_sys::PopActiveSnapshot();
            outcome
        }
    })
}
