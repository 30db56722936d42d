//! id_gen: IDs from a governed registry, never the same one twice.
//!
//! Each module imports only from those listed after it:
//! `api`, `clients`, `monitor`, `columns`, `restore`, `cutover`, `merge`, `issue`, `keeper`, `fleet`, `keys`, `requests`,
//! `store`, `registry`, `shmem`, `settings`, `pg`.

mod api;
mod clients;
mod columns;
mod cutover;
mod fleet;
mod issue;
mod keeper;
mod keys;
mod merge;
mod monitor;
mod pg;
mod registry;
mod requests;
mod restore;
mod settings;
mod shmem;
mod store;

pgrx::pg_module_magic!();

// For `cargo pgrx`, which must join these in the order of their names, as scripts/build does.
pgrx::extension_sql_file!("../sql/00_prologue.sql", name = "prologue");
pgrx::extension_sql_file!("../sql/01_tables.sql", name = "tables", requires = ["prologue"]);
pgrx::extension_sql_file!("../sql/02_issue.sql", name = "issue", requires = ["tables"]);
pgrx::extension_sql_file!("../sql/03_reading.sql", name = "reading", requires = ["issue"]);
pgrx::extension_sql_file!("../sql/04_internal.sql", name = "internal", requires = ["reading"]);
pgrx::extension_sql_file!("../sql/05_guards.sql", name = "guards", requires = ["internal"]);
pgrx::extension_sql_file!("../sql/06_registry.sql", name = "registry", requires = ["guards"]);
pgrx::extension_sql_file!("../sql/07_operations.sql", name = "operations", requires = ["registry"]);
pgrx::extension_sql_file!("../sql/08_columns/1_common.sql", name = "common", requires = ["operations"]);
pgrx::extension_sql_file!("../sql/08_columns/2_adopt.sql", name = "adopt", requires = ["common"]);
pgrx::extension_sql_file!("../sql/08_columns/3_release.sql", name = "release", requires = ["adopt"]);
pgrx::extension_sql_file!("../sql/08_columns/4_bound.sql", name = "bound", requires = ["release"]);
pgrx::extension_sql_file!("../sql/08_columns/5_citus.sql", name = "citus", requires = ["bound"]);
pgrx::extension_sql_file!("../sql/08_columns/6_derive.sql", name = "derive", requires = ["citus"]);
pgrx::extension_sql_file!("../sql/09_monitor.sql", name = "monitor", requires = ["derive"]);
pgrx::extension_sql_file!("../sql/10_cutover.sql", name = "cutover", requires = ["monitor"]);
pgrx::extension_sql_file!("../sql/11_restore.sql", name = "restore", requires = ["cutover"]);
pgrx::extension_sql_file!("../sql/12_clients.sql", name = "clients", requires = ["restore"]);
pgrx::extension_sql_file!("../sql/13_privileges.sql", name = "privileges", requires = ["clients"]);

#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    if pg::process::is_preloading() {
        settings::define_for_server(registry::cache::invalidate);
        shmem::request();
        pg::call::planning::listen();
        registry::citus::listen_if_loaded();
    }
    settings::define_for_sessions();
    registry::cache::listen();
    pg::invalidation::listen();
    pg::db::table_changes::listen(columns::bound::HOOKS);
    pg::db::transaction_end::listen(&[
        shmem::takers::LISTENER,
        columns::bound::children::LISTENER,
        issue::unstored::LISTENER,
        store::deferred_counters::LISTENER,
        columns::bound::LISTENER,
        issue::uncommitted::LISTENER,
        store::replication::LISTENER,
        registry::cache::LISTENER,
        pg::call::planning::LISTENER,
        requests::launcher::LISTENER,
        shmem::clients::LISTENER,
    ]);
}
