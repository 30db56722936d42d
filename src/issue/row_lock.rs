//! Counters in a row that is locked in the caller's own transaction, so that a rollback gives the number back.

use crate::registry::{Namespace, role};
use crate::store::counters;
use id_gen_core::error::quoted;
use id_gen_core::{Result, Run};

pub fn take(namespace: &Namespace, scope: &str, period: i32, count: i64) -> Result<Run> {
    let generator_type = namespace.definition.generator_type;
    let action = format!("issue from {generator_type} namespace {}", quoted(namespace.name()));
    role::allow_own_write(&action)?;
    namespace.check_printable(period, scope)?;
    let last = counters::add(namespace, scope, period, count)?.ok_or_else(|| namespace.used_up(period))?;
    Ok(Run::consecutive(namespace.id_of(period, last - count + 1), count))
}
