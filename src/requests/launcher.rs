//! The launcher: a background process that starts members' keepers for their heartbeats, so that an idle member does not
//! look silent. It runs only while some member has no keeper.

use super::launch;
use crate::pg::{Listener, Oid, background, process, report, time, wait};
use crate::registry::citus;
use crate::settings::coordinator;
use crate::shmem::{self, Database, LauncherState, database};
use std::sync::atomic::Ordering::SeqCst;

/// A third of the time after which a member counts as silent.
const PAUSE_MS: i64 = 20_000;
const SLEEP_US: i64 = 200_000;

/// The postmaster cannot start one after a crash, but some process soon ends a transaction.
pub const LISTENER: Listener = Listener { after_end: |_| start_if_needed(), ..Listener::IDLE };

fn shared_state() -> Option<&'static LauncherState> {
    shmem::server().map(|server| &server.launcher)
}

fn start_if_needed() {
    let Some(state) = shared_state().filter(|state| !state.is_settled.load(SeqCst)) else { return };
    let is_due = |at_ms: i64| (at_ms == 0 || time::since_ms(at_ms) >= PAUSE_MS).then(time::steady_ms);
    if (coordinator::is_set() || citus::is_loaded())
        && state.tried_at_ms.fetch_update(SeqCst, SeqCst, is_due).is_ok()
        && !state.is_settled.swap(true, SeqCst)
        && !background::start("id_gen launcher", "id_gen_launcher_main", Oid::INVALID)
    {
        state.is_settled.store(false, SeqCst);
    }
}

/// For a member's keeper that leaves.
pub fn schedule_heartbeat(database: &Database) {
    database.keeper.heartbeat_due_ms.store(time::steady_ms() + PAUSE_MS, SeqCst);
    if let Some(state) = shared_state().filter(|state| !state.is_running.load(SeqCst)) {
        state.is_settled.store(false, SeqCst);
        state.tried_at_ms.store(0, SeqCst);
        start_if_needed();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn id_gen_launcher_main(_: pgrx::pg_sys::Datum) {
    let main = || {
        shared_state().into_iter().for_each(run);
        Ok(())
    };
    // SAFETY: PostgreSQL calls this.
    unsafe { report::at_boundary(main) }
}

fn run(state: &LauncherState) {
    if state.is_running.swap(true, SeqCst) {
        return;
    }
    // Whatever ends it early, another must follow.
    process::at_exit(|| {
        if let Some(state) = shared_state() {
            state.is_running.store(false, SeqCst);
            state.is_settled.store(due_databases().is_empty() && state.has_visited_all.load(SeqCst), SeqCst);
        }
    });
    background::handle_signals();
    background::connect(Oid::INVALID);
    if !state.has_visited_all.load(SeqCst) {
        // Only its own keeper can tell whether a database is a member.
        let oids = background::databases();
        oids.iter().copied().for_each(database::add);
        database::with_all(|databases| {
            for (_, database) in databases.iter().filter(|(oid, _)| oids.contains(oid)) {
                database.keeper.heartbeat_due_ms.store(time::steady_ms(), SeqCst);
            }
        });
        state.has_visited_all.store(true, SeqCst);
    }
    while !background::must_stop() && start_due_keepers() {
        wait::idle_us(SLEEP_US);
        background::reload_settings_if_asked();
    }
}

/// Those that wait for a heartbeat, each with its time.
fn due_databases() -> Vec<(Oid, i64)> {
    let due = |databases: &[(Oid, &Database)]| {
        let times = databases.iter().map(|(oid, database)| (*oid, database.keeper.heartbeat_due_ms.load(SeqCst)));
        times.filter(|(_, due_ms)| *due_ms != 0).collect()
    };
    database::with_all(due).unwrap_or_default()
}

/// False once there is nothing to wait for, or if a keeper needs this process's slot.
fn start_due_keepers() -> bool {
    let (due, now_ms) = (due_databases(), time::steady_ms());
    let existing = if due.iter().any(|(_, due_ms)| *due_ms <= now_ms) { background::databases() } else { Vec::new() };
    let lacks_slot = database::with_all(|databases| {
        for (oid, Database { keeper, .. }) in databases {
            let is_due = due.iter().any(|(each, due_ms)| each == oid && *due_ms <= now_ms);
            if keeper.pid.load(SeqCst) != 0 || is_due && !existing.contains(oid) {
                keeper.heartbeat_due_ms.store(0, SeqCst);
            } else if is_due {
                launch::enqueue(keeper);
            }
        }
        databases.iter().any(|(_, database)| database.keeper.found_no_slot.load(SeqCst))
    });
    launch::start_waiting();
    !due.is_empty() && lacks_slot == Some(false)
}
