//! Reading a table with the rows of running transactions, as an exclusion constraint does. SQL cannot see those.

use super::spi::Row;
use super::table::Table;
use id_gen_core::Result;
use pgrx::pg_sys::{self, Oid, TransactionId};
use std::ffi::c_int;

/// Another transaction, which has written a row and has not ended.
#[derive(Clone, Copy)]
pub struct Writer(TransactionId);

impl Writer {
    pub fn wait_for_end(self) {
        let (no_table, no_row) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: with no operation named, it reads neither pointer.
        unsafe { pg_sys::XactLockTableWait(self.0, no_table, no_row, pg_sys::XLTW_Oper::XLTW_None) }
    }
}

/// The first row that `find` makes something of, with whoever may yet undo or remove it.
pub fn find_row<T>(table: Table, find: impl Fn(&Row) -> Result<Option<T>>) -> Result<Option<(T, Option<Writer>)>> {
    let lock = pg_sys::AccessShareLock as c_int;
    let mut snapshot =
        pg_sys::SnapshotData { snapshot_type: pg_sys::SnapshotType::SNAPSHOT_DIRTY, ..Default::default() };
    let snapshot = &raw mut snapshot;
    // SAFETY: the steps of a catalog scan. It notes the writers of each row in the snapshot, which outlives it.
    unsafe {
        let relation = pg_sys::table_open(table.0, lock);
        let scan = pg_sys::systable_beginscan(relation, Oid::INVALID, false, snapshot, 0, std::ptr::null_mut());
        let found = std::iter::from_fn(|| pg_sys::systable_getnext(scan).as_mut()).find_map(|tuple| {
            let writer = [(*snapshot).xmin, (*snapshot).xmax].into_iter().find(|id| *id != TransactionId::INVALID);
            let found = find(&Row::new(tuple, (*relation).rd_att)).transpose()?;
            Some(found.map(|found| (found, writer.map(Writer))))
        });
        pg_sys::systable_endscan(scan);
        pg_sys::table_close(relation, lock);
        found.transpose()
    }
}
