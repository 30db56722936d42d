//! SQL from Rust. pgrx's SPI would read with a stale snapshot until the transaction writes, or else take a
//! transaction ID, which a standby cannot.

use super::table::Table;
use crate::pg::call::cell::Cell;
use crate::pg::call::value::{FromSql, StoredText, ToSql, parse_json};
use crate::pg::{Local, report, text};
use id_gen_core::{Error, Result};
use pgrx::Spi;
use pgrx::pg_sys::{self, Datum, Oid};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

// Without pgrx's guard, as they raise no error.
unsafe extern "C" {
    fn SPI_fnumber(description: pg_sys::TupleDesc, name: *const c_char) -> c_int;
    fn SPI_gettypeid(description: pg_sys::TupleDesc, number: c_int) -> Oid;
}

pub trait Parameter: ToSql {
    fn oid(&self) -> Oid;
}

impl<T: ToSql + FromSql> Parameter for T {
    fn oid(&self) -> Oid {
        T::OID
    }
}

impl Parameter for [u8; 32] {
    fn oid(&self) -> Oid {
        pg_sys::BYTEAOID
    }
}

impl Parameter for &str {
    fn oid(&self) -> Oid {
        String::OID
    }
}

impl Parameter for Option<&str> {
    fn oid(&self) -> Oid {
        String::OID
    }
}

pub struct Row<'a> {
    tuple: pg_sys::HeapTuple,
    description: pg_sys::TupleDesc,
    source: PhantomData<&'a ()>,
}

impl Row<'_> {
    /// # Safety
    /// The tuple has that description, and both last for the row's lifetime.
    pub(in crate::pg) unsafe fn new(tuple: pg_sys::HeapTuple, description: pg_sys::TupleDesc) -> Self {
        Self { tuple, description, source: PhantomData }
    }

    pub fn get<T: FromSql>(&self, column: &CStr) -> Result<T> {
        self.read(Some(column), |found| found == T::OID)
    }

    /// The one column of a query.
    pub fn value<T: FromSql>(&self) -> Result<T> {
        self.read(None, |found| found == T::OID)
    }

    /// A column of any type, by its number. NULL for one that the row lacks.
    pub fn cell(&self, number: i16) -> Cell<'_> {
        let mut is_null = true;
        // SAFETY: both calls check the number, and the value lasts as long as the row.
        unsafe {
            let datum = pg_sys::SPI_getbinval(self.tuple, self.description, number.into(), &mut is_null);
            Cell::new((!is_null).then_some(datum), SPI_gettypeid(self.description, number.into()))
        }
    }

    /// A column of `bytea`, or of a type that is stored as one.
    pub fn get_bytes(&self, column: &CStr) -> Result<Vec<u8>> {
        // SAFETY: no precondition.
        self.read(Some(column), |found| unsafe { pg_sys::IsBinaryCoercible(found, pg_sys::BYTEAOID) })
    }

    fn read<T: FromSql>(&self, column: Option<&CStr>, is_type: impl Fn(Oid) -> bool) -> Result<T> {
        let mut is_null = false;
        // SAFETY: the column's type is checked, which also fails for a column that does not exist.
        unsafe {
            let number = column.map_or(1, |name| SPI_fnumber(self.description, name.as_ptr()));
            assert!(is_type(SPI_gettypeid(self.description, number)), "column {column:?} has another type");
            let datum = pg_sys::SPI_getbinval(self.tuple, self.description, number, &mut is_null);
            T::from_sql((!is_null).then_some(datum), "a stored value")
        }
    }

    fn to_json(&self) -> &[u8] {
        // SAFETY: `row_to_json` takes a row, and returns `json`, which is stored as a `bytea` is.
        unsafe {
            let row = pg_sys::heap_copy_tuple_as_datum(self.tuple, self.description);
            pgrx::direct_function_call(pg_sys::row_to_json, &[Some(row)]).unwrap_or_default()
        }
    }

    /// The row as `to_json` gives it.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        parse_json(&text::from_database(self.to_json()), "the row")
    }

    pub fn to_json_array(&self) -> StoredText {
        StoredText([b"[", self.to_json(), b"]"].concat())
    }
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

/// While it lives, plans use an index wherever there is one, and hold no parameter's value. A plan that is kept
/// would otherwise go on scanning a table that was empty at its last ANALYZE.
struct IndexPlans((bool, bool, bool, c_int));

impl IndexPlans {
    fn new() -> Self {
        Self(Self::set((false, true, false, pg_sys::PlanCacheMode::PLAN_CACHE_MODE_FORCE_GENERIC_PLAN as c_int)))
    }

    /// Directly, as four settings would cost more than many a statement.
    fn set(values: (bool, bool, bool, c_int)) -> (bool, bool, bool, c_int) {
        use std::ptr::replace;
        // SAFETY: swaps four globals.
        unsafe {
            (
                replace(&raw mut pg_sys::enable_seqscan, values.0),
                replace(&raw mut pg_sys::enable_indexscan, values.1),
                replace(&raw mut pg_sys::jit_enabled, values.2),
                replace(&raw mut pg_sys::plan_cache_mode, values.3),
            )
        }
    }
}

impl Drop for IndexPlans {
    fn drop(&mut self) {
        Self::set(self.0);
    }
}

/// Runs a statement, whose plan is kept, and returns how many rows it processed.
pub fn run(sql: &'static str, parameters: &[&dyn Parameter], read: impl FnMut(&Row) -> Result<()>) -> Result<u64> {
    /// The statement's address, and the types of its parameters.
    type Key = ((*const u8, usize), SmallVec<[u32; 12]>);
    static PLANS: Local<RefCell<BTreeMap<Key, pg_sys::SPIPlanPtr>>> = Local::new(RefCell::new(BTreeMap::new()));
    let _plans = IndexPlans::new();
    Spi::connect(|_| {
        let key: Key = ((sql.as_ptr(), sql.len()), parameters.iter().map(|it| it.oid().to_u32()).collect());
        let kept = PLANS.borrow().get(&key).copied();
        let plan = kept.unwrap_or_else(|| {
            let (sql, mut types) =
                (text::c_string(text::to_database(sql)), Vec::from_iter(key.1.iter().copied().map(Oid::from)));
            // SAFETY: connected, with as many types as are counted.
            let plan = unsafe { pg_sys::SPI_prepare(sql.as_ptr(), types.len() as c_int, types.as_mut_ptr()) };
            // SAFETY: it refuses a plan that is null.
            assert_eq!(unsafe { pg_sys::SPI_keepplan(plan) }, 0);
            PLANS.borrow_mut().insert(key, plan);
            plan
        });
        let datums = parameters.iter().map(|parameter| parameter.to_sql());
        let (mut values, nulls): (Vec<Datum>, Vec<u8>) =
            datums.map(|datum| datum.map_or((Datum::null(), b'n'), |it| (it, b' '))).unzip();
        // SAFETY: the plan was prepared for these types.
        let status = unsafe { pg_sys::SPI_execute_plan(plan, values.as_mut_ptr(), nulls.as_ptr().cast(), false, 0) };
        assert!(status >= 0, "SPI failed with status {status}");
        read_rows(read)
    })
}

/// `scan`, of the rows as they are committed now, whatever the transaction's snapshot.
pub fn scan_latest(only: Option<Table>, sql: &str, read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    // SAFETY: an error's rollback pops it too.
    unsafe {
        pg_sys::PushActiveSnapshot(pg_sys::GetLatestSnapshot());
        let outcome = scan(only, sql, read);
        pg_sys::PopActiveSnapshot();
        outcome
    }
}

/// Streams the rows of a query as the running statement sees them.
///
/// With `only`, which must be locked, each column that it names has to come from that very table. A lock does not
/// hold a name in place: the owner of the table's schema can still give it to a view.
pub fn scan(only: Option<Table>, sql: &str, mut read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    const ROWS_A_FETCH: std::ffi::c_long = 10_000;
    unsafe extern "C-unwind" fn set_up(parser: *mut pg_sys::ParseState, table: *mut c_void) {
        // SAFETY: PostgreSQL passes a parser's state, each time that it analyses the query.
        let parser = unsafe { &mut *parser };
        parser.p_pre_columnref_hook = Some(check_table);
        parser.p_ref_hook_state = table;
    }
    unsafe extern "C-unwind" fn check_table(
        parser: *mut pg_sys::ParseState,
        _: *mut pg_sys::ColumnRef,
    ) -> *mut pg_sys::Node {
        // SAFETY: a query with a column has analysed its FROM, and the state is what `set_up` left.
        unsafe {
            let found = (*(*(*(*parser).p_rtable).elements).ptr_value.cast::<pg_sys::RangeTblEntry>()).relid;
            let is_expected = found.to_u32() as usize == (*parser).p_ref_hook_state.addr();
            report::at_boundary(|| {
                is_expected.then(null_mut).ok_or_else(|| Error::transient("its name has just changed"))
            })
        }
    }
    let sql = text::c_string(text::to_database(sql));
    let table = std::ptr::without_provenance_mut(only.map_or(0, |table| table.0.to_u32() as usize));
    Spi::connect(|_| {
        // SAFETY: connected. A read-only cursor takes the active snapshot, and an error's rollback closes it.
        unsafe {
            let plan = pg_sys::SPI_prepare_params(sql.as_ptr(), only.and(Some(set_up)), table, 0);
            let cursor = pg_sys::SPI_cursor_open(null(), plan, null_mut(), null(), true);
            let outcome = loop {
                pg_sys::SPI_cursor_fetch(cursor, true, ROWS_A_FETCH);
                match read_rows(&mut read) {
                    Ok(1..) => {}
                    end => break end.map(drop),
                }
            };
            pg_sys::SPI_cursor_close(cursor);
            outcome
        }
    })
}
