//! Starting keepers, and sharing out the worker slots when there are too few.

use crate::pg::{Oid, time, worker};
use crate::shmem::database::{self, Attached, KeeperState};
use std::sync::atomic::Ordering::SeqCst;

/// A launched keeper has this long to take its seat before another is launched.
const LAUNCH_MS: i64 = 1000;
const RETRY_MS: i64 = 10;

/// Tells the database's keeper that there is work, and starts one if none runs. It does not wait.
pub(super) fn wake(database: &Attached) {
    if database.keeper.pid.load(SeqCst) != 0 { database.keeper.bell.ring() } else { start_if_absent(database) }
}

pub fn start_if_absent(database: &Attached) {
    let keeper = &database.keeper;
    if keeper.pid.load(SeqCst) == 0 && is_our_turn(keeper) {
        record_launch(keeper, start(database.oid));
    }
}

/// Starts a keeper for each database that found no slot, since its callers may all have gone.
pub(super) fn help_the_starving() {
    let mut starving = Vec::new();
    database::each_keeper(|oid, keeper| {
        if keeper.is_starving.load(SeqCst) && keeper.pid.load(SeqCst) == 0 && is_our_turn(keeper) {
            starving.push(oid);
        }
    });
    for oid in starving {
        let started = start(oid);
        with_keeper_of(oid, |keeper| record_launch(keeper, started));
    }
}

fn is_our_turn(keeper: &KeeperState) -> bool {
    let now_ms = time::steady_ms();
    // Further ahead than any launch sets it, the clock itself has been moved.
    let is_due = |at_ms: i64| !(1..=LAUNCH_MS).contains(&(at_ms - now_ms));
    keeper.launch_again_at_ms.fetch_update(SeqCst, SeqCst, |at_ms| is_due(at_ms).then_some(now_ms + LAUNCH_MS)).is_ok()
}

fn record_launch(keeper: &KeeperState, started: bool) {
    keeper.is_starving.store(!started, SeqCst);
    if !started {
        keeper.launch_again_at_ms.store(time::steady_ms() + RETRY_MS, SeqCst);
    }
}

fn start(oid: Oid) -> bool {
    let started = worker::start("id_gen keeper", "id_gen_keeper_main", oid);
    if !started {
        ask_the_idlest_to_yield();
    }
    started
}

fn ask_the_idlest_to_yield() {
    let mut idlest = None;
    database::each_keeper(|oid, keeper| {
        let last_work_at_ms = keeper.last_work_at_ms.load(SeqCst);
        let can_yield = keeper.pid.load(SeqCst) != 0 && !keeper.should_yield.load(SeqCst);
        if can_yield && idlest.is_none_or(|(_, earliest_ms)| last_work_at_ms < earliest_ms) {
            idlest = Some((oid, last_work_at_ms));
        }
    });
    if let Some((oid, _)) = idlest {
        with_keeper_of(oid, |keeper| {
            keeper.should_yield.store(true, SeqCst);
            keeper.bell.ring();
        });
    }
}

fn with_keeper_of(wanted: Oid, body: impl Fn(&KeeperState)) {
    database::each_keeper(|oid, keeper| {
        if oid == wanted {
            body(keeper);
        }
    });
}
