//! One row by its primary key, without SQL: a statement's executor costs more than the row does.

use super::spi::Row;
use super::table::Table;
use super::value::ToSql;
use id_gen_core::Result;
use pgrx::pg_sys::{self, Datum, Oid, ffi::pg_guard_ffi_boundary};
use std::ffi::c_int;
use std::ptr::null_mut;

/// A table whose primary key is a `text` in the collation "C" and a `bytea`, at these columns from 0.
pub struct KeyedTable {
    pub table: Table,
    pub key_columns: [usize; 2],
}

impl KeyedTable {
    /// As a new statement of this transaction would see it.
    pub fn find<T>(&self, key: [&dyn ToSql; 2], read: impl FnOnce(&Row) -> Result<T>) -> Result<Option<T>> {
        let mut keys = [pg_sys::ScanKeyData::default(); 2];
        // SAFETY: the steps of an index scan, under the lock. An error's rollback releases everything.
        unsafe {
            let table = pg_sys::table_open(self.table.0, pg_sys::AccessShareLock as c_int);
            pg_sys::list_free(pg_sys::RelationGetIndexList(table));
            for (at, equals) in [pg_sys::F_TEXTEQ, pg_sys::F_BYTEAEQ].into_iter().enumerate() {
                let (column, value) = (self.key_columns[at] as i16 + 1, key[at].to_sql().unwrap_or(Datum::null()));
                pg_sys::ScanKeyInit(&mut keys[at], column, pg_sys::BTEqualStrategyNumber as u16, equals.into(), value);
            }
            pg_sys::CommandCounterIncrement();
            let (index, snapshot) = ((*table).rd_pkindex, pg_sys::RegisterSnapshot(pg_sys::GetTransactionSnapshot()));
            let scan = pg_sys::systable_beginscan(table, index, index != Oid::INVALID, snapshot, 2, keys.as_mut_ptr());
            let tuple = pg_sys::systable_getnext(scan);
            let found = (!tuple.is_null()).then(|| read(&Row::new(tuple, (*table).rd_att)));
            pg_sys::systable_endscan(scan);
            pg_sys::UnregisterSnapshot(snapshot);
            pg_sys::table_close(table, pg_sys::NoLock as c_int);
            found.transpose()
        }
    }

    /// The first attempt of `INSERT … ON CONFLICT DO NOTHING`, without its triggers. False, and no row, if the key may be
    /// taken, or if someone has given the table another column, index or trigger. Only that statement can go on then.
    pub fn try_insert<const COLUMNS: usize>(&self, row: [&dyn ToSql; COLUMNS], own_triggers: i32) -> bool {
        // SAFETY: the executor's steps for a table with one B-tree. The caller passes values of the columns' types.
        unsafe {
            let table = pg_sys::table_open(self.table.0, pg_sys::RowExclusiveLock as c_int);
            let index_count = pg_sys::RelationGetIndexList(table).as_ref().map_or(0, |list| list.length);
            let triggers = (*table).trigdesc.as_ref().map_or(0, |triggers| triggers.numtriggers);
            let is_as_installed = (index_count, (*(*table).rd_att).natts as usize) == (1, COLUMNS)
                && triggers <= own_triggers
                && (*table).rd_pkindex != Oid::INVALID;
            let is_inserted = is_as_installed && self.insert_speculatively(table, row.map(ToSql::to_sql));
            pg_sys::table_close(table, pg_sys::NoLock as c_int);
            is_inserted
        }
    }

    /// # Safety
    /// The table is open, and has these columns and only its primary key's index.
    unsafe fn insert_speculatively<const COLUMNS: usize>(
        &self,
        table: pg_sys::Relation,
        row: [Option<Datum>; COLUMNS],
    ) -> bool {
        // SAFETY: by the contract above. A heap's access method has both functions.
        unsafe {
            let methods = &*(*table).rd_tableam;
            let Some((insert, complete)) = methods.tuple_insert_speculative.zip(methods.tuple_complete_speculative)
            else {
                return false;
            };
            let index = pg_sys::index_open((*table).rd_pkindex, pg_sys::RowExclusiveLock as c_int);
            let slot = pg_sys::table_slot_create(table, null_mut());
            for (at, value) in row.iter().enumerate() {
                (*slot).tts_values.add(at).write(value.unwrap_or(Datum::null()));
                (*slot).tts_isnull.add(at).write(value.is_none());
            }
            pg_sys::ExecStoreVirtualTuple(slot);
            let (xid, command) = (pg_sys::GetCurrentTransactionId(), pg_sys::GetCurrentCommandId(true));
            let token = pg_sys::SpeculativeInsertionLockAcquire(xid);
            pg_guard_ffi_boundary(|| insert(table, slot, command, 0, null_mut(), token));
            let (mut key, mut nulls) = (self.key_columns.map(|at| row[at].unwrap_or(Datum::null())), [false; 2]);
            let (place, check) = (&raw mut (*slot).tts_tid, pg_sys::IndexUniqueCheck::UNIQUE_CHECK_PARTIAL);
            let is_unique = pg_sys::index_insert(
                index,
                key.as_mut_ptr(),
                nulls.as_mut_ptr(),
                place,
                table,
                check,
                false,
                null_mut(),
            );
            pg_guard_ffi_boundary(|| complete(table, slot, token, is_unique));
            pg_sys::SpeculativeInsertionLockRelease(xid);
            pg_sys::ExecDropSingleTupleTableSlot(slot);
            pg_sys::index_close(index, pg_sys::NoLock as c_int);
            pg_sys::CommandCounterIncrement();
            is_unique
        }
    }
}
