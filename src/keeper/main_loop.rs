//! The keeper's life: start, serve rounds, leave.

use super::batch::Batch;
use super::commit::{self, Durability, JOBS_MAX};
use super::coordinator::CALL_MS_MAX;
use super::grants::Job;
use super::leases::Step;
use super::link::Link;
use super::log_writer::LogWriter;
use super::request::Request;
use super::retry::Retries;
use super::segments::Refill;
use super::{launch, local_requests, sweep};
use crate::pg::libpq::Patience;
use crate::pg::local::Local;
use crate::pg::wait::{self, Event};
use crate::pg::{Oid, process, report, time, transaction, worker};
use crate::registry::{self, cache};
use crate::settings;
use crate::shmem::database::{self, Attached, Database};
use crate::shmem::demand::Demand;
use crate::store::Tables;
use crate::store::log::{self, Caller};
use id_gen_core::authority::membership;
use id_gen_core::protocol::{Reply, unexpected_reply};
use id_gen_core::{Error, Result, SqlState};
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;

/// How often an idle keeper looks at its leases, and at who may want it gone.
const BEAT_MS: i64 = 100;
/// For what needs a transaction.
const BEATS_AN_UPKEEP: u64 = 10;
/// A keeper that must yield may stay this long from its start, as a lease can take more than one round.
const TURN_MS: u64 = 50;
/// A shutdown waits this long for the coordinator to take a lease back.
const RELEASE_MS_MAX: i64 = 500;

static STATE: Local<Cell<Option<&'static Database>>> = Local::new(Cell::new(None));
/// It leaves for idleness or to yield, and so another may follow it.
static MAY_RETURN: Local<Cell<bool>> = Local::new(Cell::new(false));

struct Keeper {
    database: Attached,
    database_name: std::ffi::CString,
    instance_id: String,
    region_code: String,
    caller: Caller,
    link: Link,
    retries: Retries,
    log_writer: LogWriter,
    /// `cache::changes` at the last sweep.
    swept_changes: Option<u64>,
    /// The last snowflake of each lease, as of the last beat.
    last_snowflakes: Vec<Option<i64>>,
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn id_gen_keeper_main(database: pgrx::pg_sys::Datum) {
    // SAFETY: PostgreSQL calls this.
    unsafe { report::at_boundary(|| live(Oid::from(database.value() as u32))) }
}

fn live(oid: Oid) -> Result<()> {
    // Before connecting, which may wait: a second keeper would only waste a process slot meanwhile.
    let Some(state) = database::become_keeper(oid) else { return Ok(()) };
    STATE.set(Some(state));
    process::at_exit(leave);
    state.keeper.bell.ring_here();
    state.keeper.wanted_since_ms.store(0, SeqCst);
    state.keeper.found_no_slot.store(false, SeqCst);
    state.keeper.last_work_at_ms.store(time::steady_ms(), SeqCst);
    worker::handle_signals();
    worker::connect(oid);
    commit::pin_settings();

    let mut keeper = transaction::run(|| {
        Ok(Keeper {
            database: database::attach()?,
            database_name: process::raw_database_name(),
            instance_id: settings::instance_id(),
            region_code: settings::REGION_CODE.get(),
            caller: log::caller(),
            link: Link::default(),
            retries: Retries::default(),
            log_writer: LogWriter::default(),
            swept_changes: None,
            last_snowflakes: Vec::new(),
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
}

fn must_leave() -> bool {
    worker::must_stop() || report::catch(|| Ok(worker::is_in_the_way())).unwrap_or(false)
}

impl Keeper {
    fn serve(&mut self) {
        let (started_ms, mut beat_at_ms, mut beats) = (time::steady_ms(), 0, 0u64);
        loop {
            worker::clear_interrupts();
            worker::reload_settings_if_asked();
            self.link.refresh();
            let is_beat = time::steady_ms().abs_diff(beat_at_ms) >= BEAT_MS as u64;
            if worker::must_stop() || is_beat && must_leave() {
                return self.give_back_leases();
            }
            if is_beat {
                beat_at_ms = time::steady_ms();
                launch::start_waiting();
                worker::report_statistics();
                if beats.is_multiple_of(BEATS_AN_UPKEEP) {
                    self.upkeep();
                }
                beats += 1;
            }
            let was_busy = self.round();
            if is_beat && self.is_idle() {
                MAY_RETURN.set(true);
                return self.give_back_leases();
            }
            let has_had_its_turn = !was_busy || time::steady_ms().abs_diff(started_ms) >= TURN_MS;
            if has_had_its_turn && self.database.keeper.should_yield.load(SeqCst) {
                MAY_RETURN.set(true);
                // Its leases stay good until their windows end; a caller then starts the next keeper.
                return self.log_writer.write(&self.database, &self.caller);
            }
            if !was_busy {
                let due_in_ms = [self.retries.next_in_ms(), self.log_writer.due_in_ms(&self.database)];
                let pause_ms = due_in_ms.into_iter().flatten().fold(BEAT_MS, i64::min).max(2);
                let _cancelled = report::catch(|| {
                    wait::sleep_us(pause_ms * 1000, Event::KeeperIdle);
                    Ok(())
                });
            }
        }
    }

    /// Whatever fails here is tried again the next time.
    fn upkeep(&mut self) {
        commit::each(Durability::Local, &[()], |()| {
            // A database may change hands.
            worker::answer_to_database_owner();
            cache::watch(registry::namespaces_table()?.0);
            if transaction::on_standby() { Ok(()) } else { membership::name_copy(&mut Tables) }
        });
        // A keeper that has just started has work to do first.
        if self.swept_changes.replace(cache::changes()).is_some_and(|swept| swept != cache::changes()) {
            let _locked = sweep::sweep(&self.database);
        }
    }

    fn note_work(&self) {
        self.database.keeper.last_work_at_ms.store(time::steady_ms(), SeqCst);
    }

    /// A member's keeper is never idle: its lease and its prefetches bridge an outage of the coordinator.
    fn is_idle(&mut self) -> bool {
        // Snowflakes flow with no word to the keeper.
        let last_snowflakes: Vec<_> = self.database.used_leases().map(|slot| slot.counter.last()).collect();
        if std::mem::replace(&mut self.last_snowflakes, last_snowflakes) != self.last_snowflakes {
            self.note_work();
        }
        let idle_ms = time::steady_ms().abs_diff(self.database.keeper.last_work_at_ms.load(SeqCst));
        (1..=idle_ms).contains(&(settings::KEEPER_IDLE_TIMEOUT_MS.get() as u64)) && !self.link.is_remote()
    }

    /// True if there was something to do, and so there may be more.
    fn round(&mut self) -> bool {
        if self.database.keeper.has_work.swap(false, SeqCst) {
            self.note_work();
        }
        if let Some(ticket) = self.database.sweep.pending() {
            let _locked = sweep::sweep(&self.database);
            self.database.sweep.conclude(Some(ticket), None);
        }
        let had_requests = local_requests::write_audit_rows(&self.database) | local_requests::advance(&self.database);
        if self.log_writer.due_in_ms(&self.database).is_some_and(|due_in_ms| due_in_ms <= 0) {
            self.log_writer.write(&self.database, &self.caller);
        }
        let mut jobs = self.jobs();
        let had_jobs = !jobs.is_empty();
        if had_requests || jobs.iter().any(|job| !matches!(job, Job::Lease(_))) {
            self.note_work();
        }
        while !jobs.is_empty() {
            let batch = jobs.drain(..jobs.len().min(JOBS_MAX)).collect();
            self.run(batch, Durability::Replicated, CALL_MS_MAX);
        }
        had_requests || had_jobs
    }

    fn jobs(&self) -> Vec<Job> {
        let Self { database, retries, .. } = self;
        let mut asked = false;
        let mut is_asked = |demand: &Demand| {
            let is_pending = demand.pending().is_some();
            asked |= is_pending;
            is_pending
        };
        let leases = database.used_leases().filter(|slot| retries.is_due(&**slot, is_asked(&slot.demand)));
        let mut jobs: Vec<Job> = leases
            .filter_map(|slot| Step::if_due(slot, &self.instance_id, &self.region_code))
            .map(Job::Lease)
            .collect();

        let wanted = database.used_namespaces().filter(|slot| is_asked(&slot.demand) && retries.is_due(&**slot, true));
        let mut refills: Vec<Refill> = wanted.filter_map(Refill::if_wanted).collect();
        // Members that lock in one order do not deadlock on their coordinator.
        refills.sort_by_key(|refill| refill.slot.key().name);
        jobs.extend(refills.into_iter().map(Job::Reserve));

        let on_standby = transaction::on_standby();
        let needs_authority = |request: &Request| {
            matches!(request, Request::Verify(_)) || on_standby && matches!(request, Request::Log(_))
        };
        let requests = database.mailbox().collect(needs_authority);
        jobs.extend(requests.into_iter().filter_map(|(reply_to, request)| match request {
            Request::Verify(name) => Some(Job::Verify(reply_to, name)),
            Request::Log(entry) => Some(Job::Log(reply_to, entry)),
            Request::Advance(_) => None,
        }));
        if asked && jobs.is_empty() {
            // Some were answered with no work.
            database.progress.wake_all();
        }
        jobs
    }

    fn run(&mut self, jobs: Vec<Job>, durability: Durability, wait_ms_max: i64) {
        let database = self.database;
        // A slow coordinator must hold up neither audited IDs nor a DROP DATABASE.
        let mut meanwhile = || {
            if durability == Durability::Replicated && must_leave() {
                return Err(Error::passing("the keeper is stopping"));
            }
            local_requests::write_audit_rows(&database);
            Ok(())
        };
        let batch = Batch {
            database: &database,
            database_name: &self.database_name,
            instance_id: &self.instance_id,
            durability,
            jobs: &jobs,
        };
        let replies = batch.run(&mut self.link, &mut Patience { wait_ms_max, meanwhile: &mut meanwhile });
        jobs.into_iter().zip(replies).for_each(|(job, reply)| self.finish(job, reply));
        database.progress.wake_all();
    }

    fn finish(&mut self, job: Job, reply: Result<Reply>) {
        match job {
            Job::Reserve(refill) => {
                let outcome =
                    reply.and_then(
                        |reply| if let Reply::Range(range) = reply { Ok(range) } else { Err(unexpected_reply()) },
                    );
                self.retries.record(&*refill.slot, outcome.as_ref().err());
                match outcome {
                    Ok(range) => refill.grant(range),
                    Err(error) => refill.fail(&error),
                }
            }
            Job::Lease(step) => {
                let outcome = reply.and_then(|reply| {
                    if let Reply::Lease(reply) = reply { step.apply(reply) } else { Err(unexpected_reply()) }
                });
                self.retries.record(&*step.slot, outcome.as_ref().err());
                step.conclude(outcome.as_ref().err());
                match outcome {
                    Ok(Some(lost)) => {
                        self.log_writer.add(log::lease_lost(self.caller.clone(), lost, &step.slot.key().ring.layout))
                    }
                    // The extension was dropped, and the lease with it.
                    Err(error) if error.state == SqlState::UNKNOWN => drop(Step::last(step.slot)),
                    _ => {}
                }
            }
            Job::Verify(reply_to, _) | Job::Log(reply_to, _) => reply_to.send(reply.map(|_| true)),
        }
    }

    /// If a release is lost, its window merely stays spent.
    fn give_back_leases(&mut self) {
        worker::clear_interrupts();
        let jobs: Vec<Job> = self.database.used_leases().filter_map(Step::last).map(Job::Lease).collect();
        if !jobs.is_empty() && self.link.is_ready() {
            self.run(jobs, Durability::Local, RELEASE_MS_MAX);
        }
        self.log_writer.write(&self.database, &self.caller);
    }
}
