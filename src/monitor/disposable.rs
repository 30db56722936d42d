//! Whether a disposable database has members. Its leases and its log cannot tell: a copy holds its original's.

use crate::pg::{guc, time, transaction};
use crate::requests::coordinator::STANDBY_APPLICATION;
use crate::settings;
use crate::shmem::{Attached, database};
use crate::store::rights;
use id_gen_core::Result;
use std::sync::atomic::Ordering::SeqCst;

/// A member that has not called for a day counts as gone.
const SILENCE_MS_MAX: i64 = 86_400_000;

/// For each call of `id_gen._serve`.
pub fn note_call() {
    if guc::show(c"application_name").as_bytes() != STANDBY_APPLICATION.to_bytes()
        && let Ok(database) = database::attach()
    {
        database.member_called_at_ms.store(time::steady_ms(), SeqCst);
    }
}

/// A sentence for `id_gen.health`; none if the database is not disposable.
pub(super) fn sign_of_members(database: &Attached) -> Result<Option<String>> {
    if !settings::DISPOSABLE.get() || transaction::on_standby() {
        return Ok(None);
    }
    let called_at_ms = database.member_called_at_ms.load(SeqCst);
    let silence_ms = time::steady_ms() - called_at_ms;
    if called_at_ms != 0 && silence_ms < SILENCE_MS_MAX {
        return Ok(Some(format!("This database is disposable, and a member called it {} s ago.", silence_ms / 1000)));
    }
    Ok(rights::member_role()?
        .map(|role| format!("This database is disposable, and role {role} may call it as a member.")))
}
