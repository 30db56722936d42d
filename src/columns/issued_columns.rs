//! The columns whose DEFAULT issues from a registered namespace, or that are bound to one.

use crate::pg::{Table, UserTable, guc, user_table};
use crate::store::bindings::{self, Binding};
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
    let mut columns = store::latest_rows(sql, |row| {
        Ok(IssuedColumn {
            namespace: row.get(c"namespace")?,
            table: Table(row.get(c"relation")?),
            name: row.get(c"column_name")?,
            holds_text: row.get(c"holds_text")?,
            is_generated: row.get(c"is_generated")?,
            is_scoped: row.get(c"is_scoped")?,
            scope_column: None,
        })
    })?;
    for Binding { namespace, table, column: name, scope_column, holds_text, is_root, .. } in bindings::all()?.to_vec() {
        if is_root && registry::find(&namespace)?.is_some() {
            columns.push(IssuedColumn {
                namespace,
                table,
                name,
                holds_text,
                is_generated: false,
                is_scoped: false,
                scope_column,
            });
        }
    }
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
