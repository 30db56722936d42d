//! What the functions in `sql/` that work on users' columns build on.

use crate::columns::{adopt, release, repair};
use crate::pg::call::sql_functions;
use crate::pg::expression::Expression;
use crate::pg::table::Table;
use crate::pg::value::Json;
use crate::pg::{Oid, user_table};
use crate::registry::cache;
use crate::store::rights;
use serde_json::{Value, json};

sql_functions! {
    fn repair(dry_run: bool) -> Result<Value> {
        rights::require_admin("repair")?;
        Ok(json!(repair::repair_all(dry_run)?))
    }

    /// `column` is quoted for SQL.
    fn lift_above(namespace: String, table: Oid, _table_name: String, column: String, holds: String) -> Result<Option<i64>> {
        let quoted = column.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let name = quoted.map_or(column.clone(), |quoted| quoted.replace("\"\"", "\""));
        repair::repair_column(&*cache::get(&namespace)?, Table(table), &name, holds == "texts")
    }

    fn adopt_column(table: Oid, column: String, namespace: String, holds_text: bool, sequence_max: Option<i64>) -> Result<bool> {
        rights::require_admin("adopt")?;
        adopt::pass_column(&*cache::get(&namespace)?, Table(table), &column, holds_text, sequence_max)
    }

    fn survey_column(table: Oid, column: String, namespaces: Json<Vec<String>>) -> Result<Value> {
        rights::require_admin("release")?;
        Ok(json!(release::survey(Table(table), &column, &namespaces.0)?))
    }

    fn lock_table(table: Oid, is_exclusive: bool) -> Result<bool> {
        let mode = if is_exclusive { user_table::EXCLUSIVE } else { user_table::ADD_TRIGGER };
        adopt::lock_own(Table(table), mode).map(|_| true)
    }

    fn named_namespaces(expression: Expression, function: Oid, scope_place: i32) -> Result<Value> {
        Ok(json!(expression.first_arguments(function, scope_place)))
    }
}
