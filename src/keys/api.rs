//! `id_gen.rotate_key`.

use super::rotate;
use crate::pg::{sql_functions, transaction};
use crate::registry::Namespace;
use crate::requests::{catch_up, coordinator};
use crate::store::rights;
use id_gen_core::keys::rotation;
use id_gen_core::{About, Error, Result};

sql_functions! {
    fn rotate_key(namespace: String) -> Result<i64> {
        rights::require_admin("rotate_key")?;
        transaction::require_writable("rotate a key")?;
        rotate(&*catch_up::namespace(&namespace)?).about(&namespace)
    }
}

fn rotate(namespace: &Namespace) -> Result<i64> {
    rotation::check_next(&namespace.definition, &[], 0)?;
    if namespace.is_uncommitted {
        let hint = "Commit first, as the keeper cannot see it.";
        return Err(Error::wrong_state("this transaction has registered, merged or reset it", hint));
    }
    if coordinator::why_member()?.is_some() {
        return Err(rotate::refusal_on_member());
    }
    rotate::ask(namespace, false)
}
