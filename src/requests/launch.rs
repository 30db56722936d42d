//! Starting keepers. When more databases need one than may run, they take turns.

use crate::pg::{Oid, background, time};
use crate::shmem::database::KeeperState;
use crate::shmem::{Database, database};
use crate::{settings, shmem};
use std::sync::atomic::Ordering::SeqCst;

/// A launched keeper has this long to connect before another is launched.
const LAUNCH_MS: i64 = 1000;
const RETRY_MS: i64 = 5;
/// The latest to ask goes first, unless another has waited this long. In order, every call of an overload would wait for all the
/// others; this way most hardly wait, and the rest little longer.
const OVERDUE_MS: i64 = 700;

/// Tells the database's keeper that there is work, and starts one if none runs. It does not wait.
pub fn wake(database: &Database) {
    database.keeper.has_work.store(true, SeqCst);
    if database.keeper.pid.load(SeqCst) != 0 { database.keeper.latch.set() } else { start_if_absent(database) }
}

pub fn start_if_absent(database: &Database) {
    let keeper = &database.keeper;
    let is_due = |at_ms| (time::since_ms(at_ms) >= RETRY_MS).then(time::steady_ms);
    let is_retry_due = || {
        shmem::server().is_some_and(|server| server.keepers_tried_at_ms.fetch_update(SeqCst, SeqCst, is_due).is_ok())
    };
    if keeper.pid.load(SeqCst) == 0 && (enqueue(keeper) || is_retry_due()) {
        start_waiting();
    }
}

/// True if it was not waiting yet.
pub fn enqueue(keeper: &KeeperState) -> bool {
    keeper.wanted_since_ms.compare_exchange(0, time::steady_ms(), SeqCst, SeqCst).is_ok()
}

/// Starts a keeper for each waiting database that there is room for, and asks others to make room for the rest.
pub fn start_waiting() {
    let mut limit = settings::MAX_KEEPERS.get() as usize;
    while let Some(oid) = database::with_all(|databases| next_to_start(databases, limit)).flatten() {
        if !background::start("id_gen keeper", "id_gen_keeper_main", oid) {
            database::with_all(|databases| {
                for (_, database) in databases.iter().filter(|(other, _)| *other == oid) {
                    database.keeper.launched_at_ms.store(0, SeqCst);
                    database.keeper.found_no_slot.store(true, SeqCst);
                }
                limit = databases.iter().filter(|(_, database)| is_running(&database.keeper)).count();
            });
        }
    }
}

fn is_running(keeper: &KeeperState) -> bool {
    let launched_at_ms = keeper.launched_at_ms.load(SeqCst);
    keeper.pid.load(SeqCst) != 0 || launched_at_ms != 0 && time::since_ms(launched_at_ms) < LAUNCH_MS
}

/// Counts the database that it returns as running. If there is none, the idlest keepers beyond `limit` must yield.
fn next_to_start(databases: &[(Oid, &Database)], limit: usize) -> Option<Oid> {
    let now_ms = time::steady_ms();
    let keepers = databases.iter().map(|(oid, database)| (*oid, &database.keeper));
    let (mut running, mut waiting): (Vec<_>, Vec<_>) = keepers.partition(|(_, keeper)| is_running(keeper));
    waiting.retain(|(_, keeper)| keeper.wanted_since_ms.load(SeqCst) != 0);
    let waited_ms = |(_, keeper): &&(Oid, &KeeperState)| (now_ms - keeper.wanted_since_ms.load(SeqCst)).abs();
    let overdue = waiting.iter().max_by_key(waited_ms).filter(|longest| waited_ms(longest) >= OVERDUE_MS);
    let first = overdue.or_else(|| waiting.iter().min_by_key(waited_ms));
    if let Some((oid, keeper)) = first.filter(|_| running.len() < limit) {
        keeper.launched_at_ms.store(now_ms, SeqCst);
        return Some(*oid);
    }
    let excess = (running.len() + waiting.len()).saturating_sub(limit);
    running.retain(|(_, keeper)| keeper.pid.load(SeqCst) != 0);
    running.sort_by_cached_key(|(_, keeper)| (!keeper.should_yield.load(SeqCst), keeper.last_work_at_ms.load(SeqCst)));
    for (_, keeper) in running.iter().take(excess).filter(|(_, keeper)| !keeper.should_yield.swap(true, SeqCst)) {
        keeper.latch.set();
    }
    None
}
