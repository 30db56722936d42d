//! The trigger that `id_gen.derive` creates.

use crate::keys::texts::{encode, try_decode};
use crate::pg::call::trigger::Declared;
use crate::pg::{Trigger, trigger_function};
use id_gen_core::{Error, Result, quoted};

trigger_function!(derive_column, fire);

fn fire(trigger: &mut Trigger) -> Result<()> {
    fill(trigger, &trigger.arguments()?)
}

pub fn is_trigger(trigger: &Declared) -> bool {
    trigger.calls(c"id_gen", c"_derive_column")
}

pub fn fill(trigger: &mut Trigger, [column, namespace, from_column]: &[String; 3]) -> Result<()> {
    // A char(n) pads its empty text with spaces.
    let text = trigger.get(column)?.filter(|text| text.bytes().any(|byte| byte != b' '));
    let id = trigger.get(from_column)?;
    if let Some(text) = &text {
        let was = |column| trigger.get_old(column);
        let (has_same_id, has_same_text) =
            (was(from_column)? == Some(id.clone()), was(column)?.flatten().as_ref() == Some(text));
        // Another system's number stays for as long as the row keeps its ID.
        let stays = if has_same_text { has_same_id } else { try_decode(namespace, text)?.is_none() };
        if stays {
            return Ok(());
        }
    }
    let Some(id) = id else { return text.map_or(Ok(()), |_| trigger.set(column, None)) };
    let id = id.parse().map_err(|_| {
        Error::bad_argument(
            format!("{} in column {} is not a bigint", quoted(&id), quoted(from_column)),
            "Store whole numbers in it.",
        )
    })?;
    trigger.set(column, Some(&encode(namespace, id, "")?))
}
