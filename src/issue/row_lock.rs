//! Counters in a row that is locked in the caller's own transaction, so that a rollback gives the number back.

use super::unstored;
use crate::registry::{Namespace, role};
use crate::store::counters;
use id_gen_core::{Result, Run};

pub fn take(namespace: &Namespace, scope: &str, period: i32, count: i64) -> Result<Run> {
    allow(namespace, scope, period)?;
    let last = counters::add(namespace, scope, period, count)?.ok_or_else(|| namespace.used_up(period))?;
    unstored::add(namespace, scope, period, last - count + 1, last)?;
    Ok(Run::consecutive(namespace.id_of(period, last - count + 1), count))
}

/// The counter that comes next, which `counters::spend` takes.
pub fn peek(namespace: &Namespace, scope: &str, period: i32) -> Result<i64> {
    allow(namespace, scope, period)?;
    counters::peek(namespace, scope, period)?.ok_or_else(|| namespace.used_up(period))
}

pub fn allow_writing(namespace: &Namespace) -> Result<()> {
    let generator_type = namespace.definition.generator_type;
    role::allow_own_write(format_args!("issue from {generator_type} namespace {:?}", namespace.name()))
}

fn allow(namespace: &Namespace, scope: &str, period: i32) -> Result<()> {
    allow_writing(namespace)?;
    namespace.check_printable(period, scope)
}
