//! Reading a table directly, as it is committed now. pgrx's SPI would use the caller's snapshot, which
//! under REPEATABLE READ may be old.

use super::spi::{Parameter, Row};
use super::transaction;
use crate::pg::call::value::FromSql;
use crate::pg::{CatalogCache, Event, Local, process, wait};
use id_gen_core::{Error, Result};
use pgrx::PgRelation;
use pgrx::pg_sys::{self, Datum, Oid};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_int};

const READ_LOCK: c_int = pg_sys::AccessShareLock as c_int;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Table(pub Oid);

/// The lock on an object of a class, such as a row of a catalog. A database that is invalid stands for all.
pub(in crate::pg) fn object_lock(database: Oid, class: Oid, object: u32) -> pg_sys::LOCKTAG {
    pg_sys::LOCKTAG {
        locktag_field1: database.to_u32(),
        locktag_field2: class.to_u32(),
        locktag_field3: object,
        locktag_field4: 0,
        locktag_type: pg_sys::LockTagType::LOCKTAG_OBJECT as u8,
        locktag_lockmethodid: pg_sys::DEFAULT_LOCKMETHOD as u8,
    }
}

impl Table {
    /// One of id_gen's tables. Once the extension is dropped, anyone may put a look-alike in its place.
    pub fn find(name: &'static CStr) -> Option<Self> {
        static FOUND: CatalogCache<&CStr, Table> = CatalogCache::new();
        static GENUINE: Local<RefCell<BTreeSet<u32>>> = Local::new(RefCell::new(BTreeSet::new()));
        // SAFETY: the arguments are C strings.
        let look_up = || unsafe {
            let oid = pg_sys::get_relname_relid(name.as_ptr(), pg_sys::get_namespace_oid(c"id_gen".as_ptr(), true));
            if !GENUINE.borrow().contains(&oid.to_u32()) {
                let owner = pg_sys::getExtensionOfObject(pg_sys::RelationRelationId, oid);
                if owner == Oid::INVALID || owner != pg_sys::get_extension_oid(c"id_gen".as_ptr(), true) {
                    return Err(());
                }
                GENUINE.borrow_mut().insert(oid.to_u32());
            }
            Ok(Self(oid))
        };
        FOUND.get(name, look_up).ok()
    }

    /// A table of `pg_catalog`, where only a superuser can put one.
    pub fn in_catalog(name: &CStr) -> Option<Self> {
        // SAFETY: the argument is a C string.
        let oid = unsafe { pg_sys::get_relname_relid(name.as_ptr(), pg_sys::PG_CATALOG_NAMESPACE.into()) };
        (oid != Oid::INVALID).then_some(Self(oid))
    }

    /// Reads from the table's row of `pg_class`, unless it was dropped.
    pub(in crate::pg) fn catalog<T>(self, read: impl FnOnce(&pg_sys::FormData_pg_class) -> T) -> Option<T> {
        // SAFETY: the cache's tuple is a row of `pg_class`, and is read before its release.
        unsafe {
            let tuple =
                pg_sys::SearchSysCache1(pg_sys::SysCacheIdentifier::RELOID as c_int, Datum::from(self.0.to_u32()));
            let result = (!tuple.is_null()).then(|| read(&*pg_sys::GETSTRUCT(tuple).cast()))?;
            pg_sys::ReleaseSysCache(tuple);
            Some(result)
        }
    }

    pub fn column_number(self, name: &CStr) -> Option<i16> {
        // SAFETY: the name is a C string. A column that does not exist has number 0.
        Some(unsafe { pg_sys::get_attnum(self.0, name.as_ptr()) }).filter(|number| *number != 0)
    }

    pub fn owner(self) -> Option<Oid> {
        self.catalog(|class| class.relowner)
    }

    /// Whether the current transaction created it, so that no other can see it.
    pub fn is_uncommitted(self) -> bool {
        // SAFETY: it is opened under its lock. Only a table of this transaction has that field set.
        transaction::has_written()
            && self.try_lock()
            && unsafe {
                let is_new = PgRelation::open(self.0).rd_createSubid != 0;
                pg_sys::UnlockRelationOid(self.0, READ_LOCK);
                is_new
            }
    }

    /// Makes every session reload what it has cached about the table, once this transaction commits.
    pub fn announce_change(self) {
        // SAFETY: no precondition.
        unsafe { pg_sys::CacheInvalidateRelcacheByRelid(self.0) }
    }

    /// Reads the rows whose first column, which leads the primary key, is `key`; or all rows, in any order.
    pub fn scan<T>(self, key: Option<&str>, wait_ms_max: i64, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.scan_by(key.as_ref().map(|key| (1, key as _)).as_slice(), wait_ms_max, read)
    }

    /// The same for values of the primary key's first columns, each with its number. They are `text` or `bytea`.
    pub fn scan_by<T>(
        self,
        keys: &[(i16, &dyn Parameter)],
        wait_ms_max: i64,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.lock(wait_ms_max)?;
        let mut scan_keys = vec![pg_sys::ScanKeyData::default(); keys.len()];
        let mut rows = Vec::new();
        // SAFETY: the steps of a catalog scan, under the lock. An error's rollback releases everything.
        unsafe {
            let table = pg_sys::table_open(self.0, pg_sys::NoLock as c_int);
            for ((number, value), scan_key) in keys.iter().zip(&mut scan_keys) {
                let kind = pg_sys::SPI_gettypeid((*table).rd_att, (*number).into());
                assert!(kind == value.oid() && [String::OID, pg_sys::BYTEAOID].contains(&kind));
                let equals = Oid::from(if kind == String::OID { pg_sys::F_TEXTEQ } else { pg_sys::F_BYTEAEQ });
                let value = value.to_sql().expect("a key is not NULL");
                pg_sys::ScanKeyInit(scan_key, *number, pg_sys::BTEqualStrategyNumber as u16, equals, value);
            }
            pg_sys::list_free(pg_sys::RelationGetIndexList(table));
            let index = (*table).rd_pkindex;

            // REINDEX locks the index alone; then the heap serves, as it does best for all rows.
            let has_index = !keys.is_empty() && index != Oid::INVALID && Self(index).try_lock();
            // Always fresh for a table with no system cache, and allowed in parallel mode.
            let snapshot = pg_sys::RegisterSnapshot(pg_sys::GetCatalogSnapshot(self.0));
            // Scanning with that snapshot would take predicate locks for a SERIALIZABLE caller.
            let every_version = &raw mut pg_sys::SnapshotAnyData;
            let scan = pg_sys::systable_beginscan(
                table,
                index,
                has_index,
                every_version,
                keys.len() as c_int,
                scan_keys.as_mut_ptr(),
            );
            let is_visible = (*(*table).rd_tableam).tuple_satisfies_snapshot.expect("every access method has it");
            loop {
                let tuple = pg_sys::systable_getnext(scan);
                if tuple.is_null() {
                    break;
                }
                if pg_sys::ffi::pg_guard_ffi_boundary(|| is_visible(table, (*scan).slot, snapshot)) {
                    rows.push(read(&Row::new(tuple, (*table).rd_att)));
                }
            }
            pg_sys::systable_endscan(scan);
            pg_sys::UnregisterSnapshot(snapshot);
            if has_index {
                pg_sys::UnlockRelationOid(index, READ_LOCK);
            }
            pg_sys::table_close(table, READ_LOCK);
        }
        rows.into_iter().collect()
    }

    /// Inserts a row without SQL, so that no plan, log line or error can show its values. Its indexes must be plain; its
    /// triggers and checks do not run.
    pub fn insert_secretly(self, row: &[&dyn Parameter]) {
        // SAFETY: the steps of an insert into a catalog.
        self.insert_by(row, |table, tuple| unsafe { pg_sys::CatalogTupleInsert(table, tuple) })
    }

    /// Inserts a row that logical decoding passes over, into a table with no index.
    pub fn insert_undecoded(self, row: &[&dyn Parameter]) {
        let options = pg_sys::HEAP_INSERT_NO_LOGICAL as c_int;
        // SAFETY: the table is a heap.
        self.insert_by(row, |table, tuple| unsafe {
            pg_sys::heap_insert(table, tuple, pg_sys::GetCurrentCommandId(true), options, std::ptr::null_mut())
        })
    }

    fn insert_by(self, row: &[&dyn Parameter], insert: impl FnOnce(pg_sys::Relation, pg_sys::HeapTuple)) {
        let datums = row.iter().map(|value| value.to_sql());
        let (mut values, mut nulls): (Vec<_>, Vec<_>) =
            datums.map(|it| (it.unwrap_or(Datum::null()), it.is_none())).unzip();
        // SAFETY: it is opened under its lock, and is checked to be a heap whose columns are stored as these values are.
        unsafe {
            let table = pg_sys::table_open(self.0, pg_sys::RowExclusiveLock as c_int);
            let columns = (*table).rd_att;
            let fits = |(number, value): (c_int, &&dyn Parameter)| {
                pg_sys::IsBinaryCoercible(pg_sys::SPI_gettypeid(columns, number), value.oid())
            };
            assert!((*table).rd_tableam == pg_sys::GetHeapamTableAmRoutine() && (*columns).natts as usize == row.len());
            assert!((1..).zip(row).all(fits));
            insert(table, pg_sys::heap_form_tuple(columns, values.as_mut_ptr(), nulls.as_mut_ptr()));
            pg_sys::table_close(table, pg_sys::NoLock as c_int);
            pg_sys::CommandCounterIncrement();
        }
    }

    /// Until the transaction ends.
    pub fn wait_for_lock(self, mode: u32) {
        // SAFETY: no precondition.
        unsafe { pg_sys::LockRelationOid(self.0, mode as c_int) }
    }

    /// Waits in line for a lock that stands for some of the table's rows, and holds it until the transaction ends.
    pub fn wait_in_line(self, line: u32) {
        let tag = object_lock(process::database(), self.0, line);
        // SAFETY: the tag outlives the call.
        unsafe { pg_sys::LockAcquire(&tag, pg_sys::ExclusiveLock as c_int, false, false) };
    }

    fn try_lock(self) -> bool {
        // SAFETY: no precondition.
        unsafe { pg_sys::ConditionalLockRelationOid(self.0, READ_LOCK) }
    }

    fn lock(self, wait_ms_max: i64) -> Result<()> {
        if wait::until(wait_ms_max, 5000, Event::Keeper, || self.try_lock()) {
            return Ok(());
        }
        let name = self.catalog(|class| pg_sys::name_data_to_str(&class.relname).to_owned()).unwrap_or_default();
        Err(Error::transient(format!("table id_gen.{name} is locked by another transaction")))
    }
}
