//! The keeper's life: start, serve rounds, leave.

use super::contact::Contact;
use super::give_back;
use super::log_writer::LogWriter;
use super::retry::Retries;
use super::watched::Watched;
use crate::fleet::link::Link;
use crate::pg::{Local, Oid, background, process, report, time, transaction, wait};
use crate::registry::cache;
use crate::requests::{Durability, commit, launch, launcher, sweep};
use crate::shmem::{Attached, Database, database};
use crate::store::log::Caller;
use crate::store::{Tables, client_workers, log};
use crate::{registry, settings};
use id_gen_core::Result;
use id_gen_core::authority::membership;
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;

/// How often an idle keeper looks at its leases, and at who may want it gone.
const CHECK_EVERY_MS: i64 = 100;
/// For what needs a transaction.
const CHECKS_AN_UPKEEP: u64 = 10;
/// Only a scan of all buffers shows that none is in use, so it is rare.
const SCANS_A_TIMEOUT: i64 = 8;
/// A keeper that must yield may stay this long from its start, as a lease can take more than one round.
const TURN_MS: i64 = 50;

static STATE: Local<Cell<Option<&'static Database>>> = Local::new(Cell::new(None));
/// It leaves for idleness or to yield, and so another may follow it.
static MAY_RETURN: Local<Cell<bool>> = Local::new(Cell::new(false));
static IS_MEMBER: Local<Cell<bool>> = Local::new(Cell::new(false));

pub(super) struct Keeper {
    pub database: Attached,
    pub database_name: std::ffi::CString,
    pub instance_id: String,
    pub region_code: String,
    pub caller: Caller,
    pub link: Link,
    pub contact: Contact,
    /// It was started for a heartbeat, and has had no other work.
    pub is_unasked: bool,
    pub watched: Watched,
    pub retries: Retries,
    pub log_writer: LogWriter,
    /// `cache::changes` at the last sweep.
    pub swept_changes: Option<u64>,
    /// The last snowflake of each lease, as of the last check.
    pub last_snowflakes: Vec<Option<i64>>,
    /// The sum of the buffers' cursors, and when it was taken.
    pub cursors: (i64, i64),
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn id_gen_keeper_main(database: pgrx::pg_sys::Datum) {
    // SAFETY: PostgreSQL calls this.
    unsafe { report::at_boundary(|| run(Oid::from(database.value() as u32))) }
}

fn run(oid: Oid) -> Result<()> {
    // Before connecting, which may wait: a second keeper would only waste a process slot meanwhile.
    let Some(state) = database::become_keeper(oid) else { return Ok(()) };
    STATE.set(Some(state));
    process::at_exit(leave);
    state.keeper.latch.own();
    state.keeper.wanted_since_ms.store(0, SeqCst);
    let is_unasked = state.keeper.heartbeat_due_ms.swap(0, SeqCst) != 0;
    state.keeper.found_no_slot.store(false, SeqCst);
    state.keeper.last_work_at_ms.store(time::steady_ms(), SeqCst);
    background::handle_signals();
    background::connect(oid);
    commit::pin_settings();

    let mut keeper = transaction::run(|| {
        Ok(Keeper {
            database: database::attach()?,
            database_name: process::raw_database_name(),
            instance_id: settings::instance_id(),
            region_code: settings::REGION_CODE.get(),
            caller: log::caller(),
            link: Link::default(),
            contact: Contact::default(),
            is_unasked,
            watched: Watched::new(database::attach()?),
            retries: Retries::default(),
            log_writer: LogWriter::default(),
            swept_changes: None,
            last_snowflakes: Vec::new(),
            cursors: (0, time::steady_ms()),
        })
    })?;
    // From here on, a keeper that leaves may be replaced at once. One that fails earlier is not.
    state.keeper.launched_at_ms.store(0, SeqCst);
    keeper.serve();
    Ok(())
}

fn leave() {
    let Some(state) = STATE.take() else { return };
    state.keeper.wanted_since_ms.store(0, SeqCst);
    state.follower.has_asked.store(false, SeqCst);
    state.keeper.pid.store(0, SeqCst);
    state.keeper.should_yield.store(false, SeqCst);
    state.progress.wake_all();
    if MAY_RETURN.get() {
        // Whoever left work since the last round may not be waiting for it.
        if state.keeper.has_work.load(SeqCst) {
            launch::enqueue(&state.keeper);
        }
        launch::start_waiting();
    }
    if IS_MEMBER.get() {
        launcher::schedule_heartbeat(state);
    }
}

pub(super) fn must_leave() -> bool {
    background::must_stop() || report::catch(|| Ok(background::is_in_the_way())).unwrap_or(false)
}

impl Keeper {
    fn serve(&mut self) {
        let (started_ms, mut checked_at_ms, mut checks) = (time::steady_ms(), 0, 0u64);
        loop {
            background::clear_interrupts();
            // Following may have been off meanwhile, and the registry changed by hand.
            if background::reload_settings_if_asked() | self.link.refresh() {
                self.contact = Contact::default();
            }
            let is_check_due = time::since_ms(checked_at_ms) >= CHECK_EVERY_MS;
            if background::must_stop() || is_check_due && must_leave() {
                return self.give_back();
            }
            if is_check_due {
                checked_at_ms = time::steady_ms();
                launch::start_waiting();
                background::report_statistics();
                if checks.is_multiple_of(CHECKS_AN_UPKEEP) {
                    self.upkeep(checks == 0);
                }
                checks += 1;
            }
            let was_busy = self.round();
            IS_MEMBER.set(self.contact.is_member);
            if is_check_due && self.is_idle() {
                MAY_RETURN.set(true);
                return self.give_back();
            }
            let has_had_its_turn = !was_busy || time::since_ms(started_ms) >= TURN_MS;
            if has_had_its_turn && self.database.keeper.should_yield.load(SeqCst) {
                MAY_RETURN.set(true);
                // Its buffers and leases go on serving; a caller then starts the next keeper.
                return self.log_writer.write(&self.database, &self.caller);
            }
            if !was_busy {
                let due_in_ms = [self.retries.next_in_ms(), self.log_writer.due_in_ms(&self.database)];
                let pause_ms = due_in_ms.into_iter().flatten().fold(CHECK_EVERY_MS, i64::min).max(2);
                wait::idle_us(pause_ms * 1000);
            }
        }
    }

    fn give_back(&mut self) {
        self.give_back_leases();
        self.give_up_all_segments();
        give_back::give_back_segments(&self.database, &self.instance_id);
    }

    /// Whatever fails here is tried again the next time.
    fn upkeep(&mut self, is_first: bool) {
        let has_own_name = &self.database.keeper.has_own_name;
        // A new process takes long to plan a query, and a keeper that takes turns is always new.
        let is_known = is_first && has_own_name.load(SeqCst);
        let checks_name = !is_known && !transaction::on_standby();
        let outcomes = commit::each(Durability::Local, &[()], |()| {
            // A database may change hands.
            background::answer_to_database_owner();
            cache::watch(registry::namespaces_table()?.0);
            if checks_name {
                membership::name_copy(&mut Tables)?;
                client_workers::note_lost_grants_now()?;
            }
            Ok(())
        });
        has_own_name.fetch_or(checks_name && outcomes.iter().all(Result::is_ok), SeqCst);
        // A keeper that has just started has work to do first.
        if self.swept_changes.replace(cache::changes()).is_some_and(|swept| swept != cache::changes()) {
            let _locked = sweep::sweep(&self.database);
        }
    }

    pub(super) fn note_work(&mut self) {
        self.is_unasked = false;
        self.database.keeper.last_work_at_ms.store(time::steady_ms(), SeqCst);
    }

    /// A member's keeper is never idle: its lease and its prefetches bridge an outage of the coordinator.
    fn is_idle(&mut self) -> bool {
        // Snowflakes and buffered IDs flow with no word to the keeper.
        let last_snowflakes: Vec<_> = self.watched.leases().iter().map(|slot| slot.counter.last()).collect();
        if std::mem::replace(&mut self.last_snowflakes, last_snowflakes) != self.last_snowflakes {
            self.note_work();
        }
        let may_leave = !self.link.is_remote() && !self.contact.is_member;
        let timeout_ms = i64::from(settings::KEEPER_IDLE_TIMEOUT_MS.get());
        let is_scan_due = timeout_ms > 0 && time::since_ms(self.cursors.1) >= timeout_ms / SCANS_A_TIMEOUT;
        if may_leave && (is_scan_due || self.has_outstayed(timeout_ms)) {
            let sum = self.database.used_namespaces().map(|slot| slot.buffer.cursor()).fold(0, i64::wrapping_add);
            if std::mem::replace(&mut self.cursors, (sum, time::steady_ms())).0 != sum {
                self.note_work();
            }
        }
        may_leave && self.has_outstayed(timeout_ms)
    }

    fn has_outstayed(&self, timeout_ms: i64) -> bool {
        let idle_ms = time::since_ms(self.database.keeper.last_work_at_ms.load(SeqCst));
        self.is_unasked || (1..=idle_ms).contains(&timeout_ms)
    }
}
