//! The columns that `id_gen.number_column` has bound. Their triggers are the only record of that.

use crate::pg::{CatalogCache, Table, invalidation};
use id_gen_core::Result;

use std::rc::Rc;

#[derive(Clone)]
pub struct Binding {
    pub namespace: String,
    pub table: Table,
    pub column: String,
    pub scope_column: Option<String>,
    pub holds_text: bool,
    /// No parent of the table has the column bound.
    pub is_root: bool,
    pub is_enabled: bool,
}

/// As they are committed now.
pub fn all() -> Result<Rc<[Binding]>> {
    static CACHED: CatalogCache<(), Rc<[Binding]>> = CatalogCache::new();
    invalidation::hear_changes();
    CACHED.get((), load)
}

fn load() -> Result<Rc<[Binding]>> {
    // An extension that is not updated yet has none.
    if Table::find(c"_bound_columns").is_none() {
        return Ok([].into());
    }
    let sql = "SELECT namespace, relation::oid, column_name::text, scope_column::text, holds_text, is_root, is_enabled
               FROM id_gen._bound_columns";
    let all = super::latest_rows(sql, |row| {
        Ok(Binding {
            namespace: row.get(c"namespace")?,
            table: Table(row.get(c"relation")?),
            column: row.get(c"column_name")?,
            scope_column: row.get(c"scope_column")?,
            holds_text: row.get(c"holds_text")?,
            is_root: row.get(c"is_root")?,
            is_enabled: row.get(c"is_enabled")?,
        })
    })?;
    Ok(all.into())
}

/// A column of the namespace whose triggers fire.
pub fn first_of(namespace: &str) -> Result<Option<Binding>> {
    Ok(all()?.iter().find(|binding| binding.is_enabled && binding.is_root && binding.namespace == namespace).cloned())
}
