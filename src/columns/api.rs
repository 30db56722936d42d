//! What the functions in `sql/` that work on users' columns build on.

use super::{adopt, release, repair};
use crate::pg::call::expression::Expression;
use crate::pg::{Json, Oid, Table, expression, sql_functions, user_table};
use crate::registry::cache;
use crate::store::rights;
use id_gen_core::Error;
use serde_json::{Value, json};

sql_functions! {
    fn repair(dry_run: bool) -> Result<Value> {
        rights::require_admin("repair")?;
        Ok(json!(repair::repair_all(dry_run)?))
    }

    /// `pg_upgrade` looks this symbol up in a database whose extension is not updated yet.
    fn lift_above() -> Result<bool> {
        Err(Error::wrong_state("this function is gone", "Call id_gen.repair()."))
    }

    fn adopt_column(table: Oid, column: String, namespace: String, holds_text: bool, sequence_max: Option<i64>) -> Result<bool> {
        rights::require_admin("adopt")?;
        adopt::pass_column(&*cache::get(&namespace)?, Table(table), &column, holds_text, None, sequence_max)
    }

    fn adopt_series(table: Oid, column: String, namespace: String, holds_text: bool, scope_column: String) -> Result<bool> {
        rights::require_admin("number_column")?;
        adopt::pass_column(&*cache::get(&namespace)?, Table(table), &column, holds_text, Some(&scope_column), None)
    }

    fn check_condition(condition: String) -> Result<bool> {
        expression::check_syntax(&condition);
        Ok(true)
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
