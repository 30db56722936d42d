//! What a definition implies, for the functions and views in `sql/`.

use super::Registration;
use crate::pg::time;
use id_gen_core::text::Form;
use serde_json::{Map, Value, json};

/// What a namespace can issue: which results, which IDs from now on, and how long a text.
pub fn properties(registration: &Registration) -> Map<String, Value> {
    let (definition, kind) = (&registration.definition, &registration.definition.kind);
    let period = registration.period_now();
    let (id_min, id_max) = match (kind.layout(), kind.numbering()) {
        (Some(layout), _) => {
            (layout.least_id(time::now_ms()).unwrap_or(i64::MAX), layout.greatest_id().min(registration.id_max))
        }
        (_, Some(numbering)) => (numbering.join(period, 1), numbering.join(period, registration.cap(period))),
        _ => (definition.start_value, registration.id_max),
    };
    let entries = [
        ("generator_type", json!(definition.generator_type)),
        ("results", json!(kind.results())),
        ("has_int64", json!(kind.has_int64())),
        ("has_segments", json!(kind.has_segments())),
        ("is_plain_counter", json!(kind.is_plain_counter())),
        ("relies_on_case", json!(kind.relies_on_case())),
        ("relies_on_byte_order", json!(kind.description().relies_on_byte_order)),
        ("prints_scope", json!(definition.prints_scope())),
        ("prints_free_date", json!(definition.prints_free_date())),
        ("locks_row", json!(kind.locks_row())),
        ("layout", json!(kind.layout())),
        ("id_min", json!(kind.has_int64().then_some(id_min))),
        ("id_max", json!(kind.has_int64().then_some(id_max))),
        ("length_max", json!(Form::length_max(definition, id_max))),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
