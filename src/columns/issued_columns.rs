//! The columns whose DEFAULT issues from a registered namespace, or that are bound to one.

use crate::pg::{Table, UserTable, guc, role, spi, user_table};
use crate::store::bindings;
use crate::{registry, store};
use id_gen_core::{Result, quoted};

pub struct IssuedColumn {
    pub namespace: String,
    pub table: Table,
    pub name: String,
    pub holds_text: bool,
    pub is_generated: bool,
    /// Its DEFAULT names a scope.
    pub is_scoped: bool,
    pub scope_column: Option<String>,
}

/// By namespace.
pub fn all() -> Result<Vec<IssuedColumn>> {
    let sql = "SELECT namespace, relation::oid, column_name::text, holds_text, is_generated, is_scoped
               FROM id_gen._issued_columns c WHERE (SELECT true FROM id_gen.id_namespace n WHERE n.namespace = c.namespace)
               ORDER BY 1, 2, 3";
    let mut columns = Vec::new();
    let read = |row: &spi::Row| {
        let (namespace, table, name) = (row.get(c"namespace")?, Table(row.get(c"relation")?), row.get(c"column_name")?);
        let (holds_text, is_generated, is_scoped) =
            (row.get(c"holds_text")?, row.get(c"is_generated")?, row.get(c"is_scoped")?);
        columns.push(IssuedColumn { namespace, table, name, holds_text, is_generated, is_scoped, scope_column: None });
        Ok(())
    };
    // Planned afresh, and free to scan: no index leads to these rows.
    role::acting_as(store::owner()?, || guc::with_setting(c"jit", c"off", || spi::scan_latest(None, sql, read)))?;
    columns.extend(
        bindings::all()?
            .iter()
            .filter(|binding| binding.is_root)
            .cloned()
            .map(|binding| IssuedColumn {
                namespace: binding.namespace,
                table: binding.table,
                name: binding.column,
                holds_text: binding.holds_text,
                is_generated: false,
                is_scoped: false,
                scope_column: binding.scope_column,
            })
            .filter(|column| registry::find(&column.namespace).is_ok_and(|found| found.is_some())),
    );
    columns.sort_by(|one, other| one.namespace.cmp(&other.namespace));
    Ok(columns)
}

/// A DEFAULT or a trigger that names a namespace, in words.
pub fn user_of(namespace: &str) -> Result<Option<String>> {
    if let Some(binding) = bindings::all()?.iter().find(|binding| binding.namespace == namespace) {
        let table = UserTable::lock(binding.table, user_table::READ).map(|table| table.name).unwrap_or_default();
        return Ok(Some(format!("bound column {} of table {table}", quoted(&binding.column))));
    }
    let sql = r"SELECT format('the DEFAULT of column %I of table %s', column_name, relation) FROM id_gen._default_calls
                WHERE namespace = $1
                UNION ALL
                SELECT format('trigger %I of table %s', tgname, tgrelid::regclass)
                FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid
                WHERE NOT tgisinternal AND p.pronamespace <> 'id_gen'::regnamespace
                      AND prosrc ~* '\mid_(next|encode|claim)' AND strpos(prosrc, quote_literal($1)) > 0
                   OR (tgfoid = 'id_gen._derive_column'::regproc OR prosrc ~* '\mid_(next|encode|claim)')
                      AND position('\x00'::bytea || convert_to($1, 'UTF8') || '\x00'::bytea
                                   IN CASE WHEN tgfoid = 'id_gen._derive_column'::regproc THEN tgargs ELSE '\x00'::bytea || tgargs END) > 0
                LIMIT 1";
    guc::with_setting(c"standard_conforming_strings", c"on", || {
        guc::with_setting(c"jit", c"off", || store::row(sql, &[&namespace], |row| row.value()))
    })
}
