//! The trigger that `id_gen.derive` creates.

use super::reading::encode;
use crate::pg::trigger::{Trigger, trigger_function};
use id_gen_core::error::quoted;
use id_gen_core::{Error, Result};

trigger_function!(derive_column, fill);

fn fill(trigger: &mut Trigger) -> Result<()> {
    let [column, namespace, from_column] = trigger.arguments()?;
    // A char(n) pads its empty text with spaces.
    let is_empty = trigger.get(&column)?.is_none_or(|text| text.bytes().all(|byte| byte == b' '));
    let Some(id) = trigger.get(&from_column)?.filter(|_| is_empty) else { return Ok(()) };
    let id = id.parse().map_err(|_| {
        Error::bad_argument(
            format!("{} in column {} is not a bigint", quoted(&id), quoted(&from_column)),
            "Store whole numbers in it.",
        )
    })?;
    trigger.set(&column, Some(&encode(&namespace, id, "")?))
}
