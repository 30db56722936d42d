//! What the monitoring views call.

use crate::pg::call::value::Joined;
use crate::pg::{Json, LongText, Oid, sql_functions, text};
use crate::registry::{Registration, Row};
use crate::{monitor, registry};
use serde_json::{Value, json};

sql_functions! {
    fn namespace_stats(row: Json<Row>) -> Result<Value> {
        monitor::stats(&Registration::new(registry::namespaces_table()?, row.0)?)
    }

    fn namespace_capacity(row: Json<Row>) -> Result<Value> {
        monitor::capacity(&Registration::new(registry::namespaces_table()?, row.0)?)
    }

    fn sorts_capitals_first(collation: Oid) -> Result<bool> {
        Ok(text::sorts_capitals_first(collation))
    }

    fn namespace_metrics(rest: LongText) -> Result<Joined> {
        Ok(Joined(monitor::metrics()?.into_iter().chain([rest.0]).collect()))
    }

    fn runtime_findings() -> Result<Value> {
        Ok(json!(monitor::findings()?))
    }
}
