//! Users' tables, by OID: what a name stands for may change at any moment. `PgRelation` fails on one that is gone.

use super::table::Table;
use crate::pg::text;
use pgrx::pg_sys::{self, Oid};
use pgrx::{PgList, PgRelation};
use std::ffi::c_int;

pub use pg_sys::{AccessExclusiveLock as EXCLUSIVE, AccessShareLock as READ, ShareRowExclusiveLock as ADD_TRIGGER};

unsafe extern "C-unwind" {
    fn find_all_inheritors(parent: Oid, mode: c_int, parent_counts: *mut *mut pg_sys::List) -> *mut pg_sys::List;
}

/// A table that is locked, so that these facts hold.
pub struct UserTable {
    pub table: Table,
    pub owner: Oid,
    /// With its schema, and quoted for SQL.
    pub name: String,
    /// False for a partitioned table, whose rows are all its children's.
    pub has_rows: bool,
}

pub struct Column {
    /// Quoted for SQL.
    pub name: String,
    pub is_number: bool,
    /// A B-tree of all rows begins with it.
    pub is_indexed: bool,
}

impl Table {
    /// The table, its partitions and its children at any depth. With a mode other than 0, it locks all but the first.
    pub fn family(self, mode: u32) -> Vec<Self> {
        // SAFETY: the result is a list of OIDs, which holds the table itself at least.
        unsafe {
            let list =
                pg_sys::ffi::pg_guard_ffi_boundary(|| find_all_inheritors(self.0, mode as c_int, std::ptr::null_mut()));
            PgList::<()>::from_pg(list).iter_oid().map(Self).collect()
        }
    }
}

impl UserTable {
    /// None if it is gone by the time of the lock, is no table, or is another session's temporary one.
    pub fn lock(table: Table, mode: u32) -> Option<Self> {
        table.wait_for_lock(mode);
        let class = table.catalog(|class| (class.relkind as u8, class.relowner, class.relnamespace, class.relname))?;
        let (kind, owner, schema, name) = class;
        // SAFETY: the schema of a locked table exists, and both names are C strings.
        let name = unsafe {
            (!pg_sys::isOtherTempNamespace(schema)).then_some(())?;
            text::from_c(pg_sys::quote_qualified_identifier(pg_sys::get_namespace_name(schema), name.data.as_ptr()))?
        };
        let has_rows = [pg_sys::RELKIND_RELATION, pg_sys::RELKIND_FOREIGN_TABLE].contains(&kind);
        (has_rows || kind == pg_sys::RELKIND_PARTITIONED_TABLE).then_some(Self { table, owner, name, has_rows })
    }

    /// None for a table whose rows lie elsewhere.
    pub fn page_count(&self) -> Option<u32> {
        // SAFETY: the table is locked, and a plain one has a main fork.
        unsafe {
            let table = PgRelation::open(self.table.0);
            let is_heap = table.is_table() && (*table.rd_rel).relam == pg_sys::HEAP_TABLE_AM_OID;
            is_heap.then(|| pg_sys::RelationGetNumberOfBlocksInFork(table.as_ptr(), pg_sys::ForkNumber::MAIN_FORKNUM))
        }
    }

    pub fn column(&self, name: &str) -> Option<Column> {
        use pg_sys::{FLOAT4OID, FLOAT8OID, INT2OID, INT4OID, INT8OID, NUMERICOID};
        // SAFETY: the argument is a C string, and the column is known to exist before its type is asked for.
        let (base_type, number) = unsafe {
            let number = pg_sys::get_attnum(self.table.0, text::c_string(text::to_database(name)).as_ptr());
            (number > 0).then(|| (pg_sys::getBaseType(pg_sys::get_atttype(self.table.0, number)), number))?
        };
        // SAFETY: the table is locked, and each of its indexes has a row of `pg_index` with at least one key.
        let is_indexed = unsafe {
            PgRelation::open(self.table.0).indices(READ as c_int).any(|index| {
                let row = &*index.rd_index;
                // To fetch its predicate would run the owner's code.
                let is_whole = row.indisvalid
                    && pg_sys::heap_attisnull(
                        index.rd_indextuple,
                        pg_sys::Anum_pg_index_indpred as c_int,
                        std::ptr::null_mut(),
                    );
                is_whole && *row.indkey.values.as_ptr() == number && (*index.rd_rel).relam == pg_sys::BTREE_AM_OID
            })
        };
        let is_number = [INT2OID, INT4OID, INT8OID, NUMERICOID, FLOAT4OID, FLOAT8OID].contains(&base_type);
        Some(Column { name: format!("\"{}\"", name.replace('"', "\"\"")), is_number, is_indexed })
    }
}
