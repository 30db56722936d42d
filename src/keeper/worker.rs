//! The keeper's life: take the seat, serve rounds, leave.

use super::batch::Batch;
use super::commit::{self, Durability, JOBS_MAX};
use super::coordinator::CALL_MS_MAX;
use super::errands::{self, Scribe};
use super::grants::Job;
use super::launch;
use super::leases::Step;
use super::letter::Letter;
use super::link::Link;
use super::retry::Retries;
use super::segments::Claim;
use crate::pg::libpq::Patience;
use crate::pg::local::Local;
use crate::pg::wait::{self, Event};
use crate::pg::{Oid, process, report, time, transaction, worker};
use crate::settings;
use crate::shmem::database::{self, Attached, Database};
use crate::shmem::demand::Demand;
use crate::shmem::mailbox;
use crate::store::log::{Caller, Entry};
use crate::store::protocol::{Reply, misfit};
use id_gen_core::{Error, Result, SqlState};
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;

/// How often an idle keeper looks at its leases, and at who may want it gone.
const BEAT_MS: i64 = 100;
/// A database may change hands.
const BEATS_AN_OWNER_CHECK: u64 = 10;
/// A shutdown waits this long for the coordinator to take a lease back.
const FAREWELL_MS_MAX: i64 = 500;

static SEAT: Local<Cell<Option<&'static Database>>> = Local::new(Cell::new(None));

struct Keeper {
    database: Attached,
    database_name: String,
    instance_id: String,
    region_code: String,
    caller: Caller,
    link: Link,
    retries: Retries,
    scribe: Scribe,
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn id_gen_keeper_main(database: pgrx::pg_sys::Datum) {
    // SAFETY: PostgreSQL calls this.
    unsafe { report::at_boundary(|| live(Oid::from(database.value() as u32))) }
}

fn live(oid: Oid) -> Result<()> {
    // Before connecting, which may wait: a second keeper would only waste a worker slot meanwhile.
    let Some(seat) = database::take_keeper_seat(oid) else { return Ok(()) };
    SEAT.set(Some(seat));
    process::at_exit(leave_seat);
    seat.keeper.bell.ring_here();
    seat.keeper.is_starving.store(false, SeqCst);
    seat.keeper.last_work_at_ms.store(time::steady_ms(), SeqCst);
    worker::handle_signals();
    worker::connect(oid);
    commit::pin_settings();

    let mut keeper = transaction::run(|| {
        Ok(Keeper {
            database: database::attach()?,
            database_name: process::database_name(oid).unwrap_or_default(),
            instance_id: settings::instance_id(),
            region_code: settings::REGION_CODE.get(),
            caller: Caller::current(),
            link: Link::default(),
            retries: Retries::default(),
            scribe: Scribe::default(),
        })
    })?;
    // From here on, a keeper that leaves may be replaced at once. One that fails earlier is not.
    seat.keeper.launch_again_at_ms.store(0, SeqCst);
    keeper.serve();
    Ok(())
}

fn leave_seat() {
    if let Some(seat) = SEAT.take() {
        seat.keeper.should_yield.store(false, SeqCst);
        seat.progress.wake_all();
        // Last, as the seat may then be freed.
        seat.keeper.pid.store(0, SeqCst);
    }
}

fn must_leave() -> bool {
    worker::must_stop() || report::catch(|| Ok(worker::is_in_the_way())).unwrap_or(false)
}

impl Keeper {
    fn serve(&mut self) {
        let (mut beat_at_ms, mut beats) = (0, 0u64);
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
                launch::help_the_starving();
                worker::report_statistics();
                if beats.is_multiple_of(BEATS_AN_OWNER_CHECK) {
                    let _cancelled = transaction::run(|| {
                        worker::answer_to_database_owner();
                        Ok(())
                    });
                }
                beats += 1;
            }
            let was_busy = self.round();
            if self.database.keeper.should_yield.load(SeqCst) {
                // Its leases stay good until their windows end; a caller then starts the next keeper.
                return self.scribe.write(&self.database);
            }
            if !was_busy {
                let due_in_ms = [self.retries.next_in_ms(), self.scribe.due_in_ms(&self.database)];
                let pause_ms = due_in_ms.into_iter().flatten().fold(BEAT_MS, i64::min).max(2);
                let _cancelled = report::catch(|| {
                    wait::sleep_us(pause_ms * 1000, Event::KeeperIdle);
                    Ok(())
                });
            }
        }
    }

    /// True if there was something to do, and so there may be more.
    fn round(&mut self) -> bool {
        let had_errands = errands::write_audit_rows(&self.database) | errands::advance(&self.database);
        if self.scribe.due_in_ms(&self.database).is_some_and(|due_in_ms| due_in_ms <= 0) {
            self.scribe.write(&self.database);
        }
        let mut jobs = self.jobs();
        let had_jobs = !jobs.is_empty();
        if had_errands || jobs.iter().any(|job| !matches!(job, Job::Lease(_))) {
            self.database.keeper.last_work_at_ms.store(time::steady_ms(), SeqCst);
        }
        while !jobs.is_empty() {
            let batch = jobs.drain(..jobs.len().min(JOBS_MAX)).collect();
            self.run(batch, Durability::Replicated, CALL_MS_MAX);
        }
        had_errands || had_jobs
    }

    fn jobs(&self) -> Vec<Job> {
        let Self { database, retries, .. } = self;
        let mut asked = false;
        let mut is_asked = |demand: &Demand| {
            let is_pending = demand.pending().is_some();
            asked |= is_pending;
            is_pending
        };
        let leases = database.used_leases().filter(|(_, slot)| retries.is_due(*slot, is_asked(&slot.demand)));
        let mut jobs: Vec<Job> = leases
            .filter_map(|(key, slot)| Step::if_due(key, slot, &self.instance_id, &self.region_code))
            .map(Job::Lease)
            .collect();

        let wanted =
            database.used_namespaces().filter(|(_, slot)| is_asked(&slot.demand) && retries.is_due(*slot, true));
        let mut claims: Vec<Claim> = wanted.filter_map(|(key, slot)| Claim::if_wanted(key, slot)).collect();
        // Members that lock in one order do not deadlock on their coordinator.
        claims.sort_by_key(|claim| claim.key.name);
        jobs.extend(claims.into_iter().map(Job::Claim));

        let on_standby = transaction::on_standby();
        let needs_authority =
            |letter: &Letter| matches!(letter, Letter::Verify(_)) || on_standby && matches!(letter, Letter::Log(_));
        let letters = mailbox::collect(database, needs_authority);
        jobs.extend(letters.into_iter().filter_map(|(address, letter)| match letter {
            Letter::Verify(name) => Some(Job::Verify(address, name)),
            Letter::Log(entry) => Some(Job::Log(address, entry)),
            Letter::Advance(_) => None,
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
            errands::write_audit_rows(&database);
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
            Job::Claim(claim) => {
                let outcome =
                    reply.and_then(|reply| if let Reply::Range(range) = reply { Ok(range) } else { Err(misfit()) });
                self.retries.record(claim.slot, outcome.as_ref().err());
                match outcome {
                    Ok(range) => claim.grant(range),
                    Err(error) => claim.fail(&error),
                }
            }
            Job::Lease(step) => {
                let outcome = reply
                    .and_then(|reply| if let Reply::Lease(reply) = reply { step.apply(reply) } else { Err(misfit()) });
                self.retries.record(step.slot, outcome.as_ref().err());
                step.conclude(outcome.as_ref().err());
                match outcome {
                    Ok(Some(lost)) => {
                        self.scribe.add(Entry::lease_lost(self.caller.clone(), lost, &step.key.ring.layout))
                    }
                    // The extension was dropped, and the lease with it.
                    Err(error) if error.state == SqlState::UNKNOWN => drop(Step::last(step.key, step.slot)),
                    _ => {}
                }
            }
            Job::Verify(address, _) | Job::Log(address, _) => address.answer(reply.map(|_| true)),
        }
    }

    /// If a release is lost, its window merely stays spent.
    fn give_back_leases(&mut self) {
        worker::clear_interrupts();
        let jobs: Vec<Job> =
            self.database.used_leases().filter_map(|(key, slot)| Step::last(key, slot)).map(Job::Lease).collect();
        if !jobs.is_empty() && self.link.is_ready() {
            self.run(jobs, Durability::Local, FAREWELL_MS_MAX);
        }
        self.scribe.write(&self.database);
    }
}
