//! The rows of `id_gen.health` about a follower's registry.

use super::findings::{Finding, finding};
use crate::pg::time;
use crate::registry::{Registration, following};
use crate::requests::catch_up;
use crate::shmem::Attached;
use std::sync::atomic::Ordering::SeqCst;

/// A change applies within this time.
const STALE_AFTER_MS: i64 = 2000;

/// Before the registry is read, as it may have to be brought up to date.
pub(super) fn staleness(database: &Attached) -> Option<Finding> {
    let failure = match catch_up::catch_up() {
        Ok(false) => return None,
        Ok(true) => database.follower.failure.get(),
        Err(error) => Some(error),
    };
    let current_at_ms = database.follower.current_at_ms.load(SeqCst);
    let age_ms = time::steady_ms() - current_at_ms;
    let age = match current_at_ms {
        0 => "The registry has not been compared with the coordinator's since the server started.".into(),
        _ => format!("The registry was last compared with the coordinator's {:.1} s ago.", age_ms as f64 / 1000.0),
    };
    match failure {
        Some(error) => {
            let detail = format!("{age} The last attempt failed: {}.", error.to_string().trim_end_matches('.'));
            Some(finding("following", false, detail, error.hint))
        }
        None => (age_ms > STALE_AFTER_MS).then(|| {
            finding("following", false, age, "Look for the keeper in pg_stat_activity, and see what it waits for.")
        }),
    }
}

pub(super) fn own_namespace(registration: &Registration) -> Option<Finding> {
    let refusal = following::refuse_unmoved(registration).err()?;
    Some(finding(
        "own_namespace",
        true,
        "This Citus worker had it before it followed, and cannot issue from it.",
        refusal.hint,
    ))
}
