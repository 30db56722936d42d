//! What an admin may do to a test or staging database only.

use super::reset;
use crate::pg::{guc, sql_functions, transaction};
use crate::registry::{Role, hand_over};
use crate::requests::coordinator;
use crate::store::{log, rights};
use crate::{settings, shmem};
use id_gen_core::{Error, Result};
use serde_json::json;

fn require_disposable(function: &str) -> Result<()> {
    shmem::require_preloaded()?;
    rights::require_admin(function)?;
    let refusal = |place, hint| Error::wrong_state(format!("cannot call id_gen.{function} {place}"), hint);
    if !settings::DISPOSABLE.get() {
        let hint =
            "If this is a test or staging database, a superuser can run ALTER DATABASE ... SET id_gen.disposable = on.";
        return Err(refusal("in a database that is not disposable", hint));
    }
    let on_member = refusal(
        "on a member",
        "Its marks and keys are its coordinator's. Unset id_gen.coordinator, and call id_gen.detach().",
    );
    if matches!(Role::current()?, Role::Member | Role::CitusWorker) {
        return Err(on_member);
    }
    transaction::require_writable(format_args!("call id_gen.{function}"))?;
    hand_over::hold_off()?;
    match coordinator::why_member() {
        Ok(None) => Ok(()),
        Ok(Some(_)) => Err(on_member),
        Err(error) => Err(on_member.with_detail(format!("id_gen.coordinator is set, and {}.", error.message))),
    }
}

sql_functions! {
    fn reset() -> Result<bool> {
        require_disposable("reset")?;
        // An older snapshot would miss claims and marks, which would then outlive the reset.
        if !guc::show(c"transaction_isolation").starts_with("read ") {
            let hint = "Call it after BEGIN ISOLATION LEVEL READ COMMITTED.";
            return Err(Error::wrong_state("id_gen.reset needs the isolation level READ COMMITTED", hint));
        }
        reset::reset()?;
        log::admin(None, json!({ "action": "reset" })).map(|()| true)
    }

    fn replace_keys() -> Result<bool> {
        require_disposable("replace_keys")?;
        let count = reset::replace_keys()?;
        log::admin(None, json!({ "action": "replace_keys", "keys": count })).map(|()| count > 0)
    }
}
