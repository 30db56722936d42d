//! One round of the keeper's work: gather what is asked, take it to the authority, and apply the replies.

use super::jobs::Job;
use super::leases::Step;
use super::local_requests;
use super::main_loop::{Keeper, must_leave};
use super::segments::Refill;
use crate::keys::rotate;
use crate::pg::{Deadline, background, transaction};
use crate::requests::coordinator::CALL_MS_MAX;
use crate::requests::{Durability, JOBS_MAX, Message, pick, sweep};
use crate::shmem::Attached;
use crate::store::log;
use id_gen_core::protocol::{Reply, unexpected_reply};
use id_gen_core::{Error, Result, SqlState};
use std::sync::atomic::Ordering::SeqCst;

/// A shutdown waits this long for the coordinator to take a lease back.
const RELEASE_MS_MAX: i64 = 500;

/// A slow coordinator must hold up neither audited IDs nor a DROP DATABASE.
pub(super) fn while_waiting(database: &Attached, may_give_up: bool) -> Result<()> {
    if may_give_up && must_leave() {
        return Err(Error::transient("the keeper is stopping"));
    }
    local_requests::write_audit_rows(database);
    Ok(())
}

fn range_of(reply: Reply) -> Result<Option<(i64, i64)>> {
    if let Reply::Range(range) = reply { Ok(range) } else { Err(unexpected_reply()) }
}

impl Keeper {
    /// True if there was something to do, and so there may be more.
    pub(super) fn round(&mut self) -> bool {
        if self.database.keeper.has_work.swap(false, SeqCst) {
            self.note_work();
        }
        if let Some(ticket) = self.database.sweep.pending() {
            let _locked = sweep::sweep(&self.database);
            self.database.sweep.answer(ticket);
        }
        let had_requests = local_requests::write_audit_rows(&self.database)
            | local_requests::advance(&self.database)
            | local_requests::lease_to_clients(&self.database)
            | rotate::serve(&self.database);
        if self.log_writer.due_in_ms(&self.database).is_some_and(|due_in_ms| due_in_ms <= 0) {
            self.log_writer.write(&self.database, &self.caller);
        }
        let had_requests = self.contact_coordinator() | had_requests;
        let jobs = self.jobs();
        let had_jobs = !jobs.is_empty();
        if had_requests || jobs.iter().any(|job| !matches!(job, Job::Lease(_))) {
            self.note_work();
        }
        self.run_all(jobs, Durability::Replicated, CALL_MS_MAX);
        had_requests || had_jobs
    }

    fn jobs(&mut self) -> Vec<Job> {
        let (leases, namespaces) = (self.watched.leases(), self.watched.asked());
        let Self { database, retries, .. } = &*self;
        let asked = !namespaces.is_empty() || leases.iter().any(|slot| slot.demand.pending().is_some());
        let leases = leases.into_iter().filter(|slot| retries.is_due(&**slot, slot.demand.pending().is_some()));
        let mut jobs: Vec<Job> = leases
            .filter_map(|slot| Step::if_due(slot, &self.instance_id, &self.region_code))
            .map(Job::Lease)
            .collect();
        let wanted = namespaces.into_iter().filter(|slot| retries.is_due(&**slot, true));
        jobs.extend(wanted.filter_map(Refill::if_wanted).map(Job::Reserve));

        let (mailbox, on_standby) = (database.mailbox(), transaction::on_standby());
        let names = mailbox.collect(pick!(Message::Verify(name) => name));
        jobs.extend(names.into_iter().map(|(reply_to, name)| Job::Verify(reply_to, name)));
        let periods = mailbox.collect(pick!(Message::ReserveOne { key, period } => (key, period)));
        jobs.extend(periods.into_iter().map(|(reply_to, (key, period))| Job::ReserveOne { reply_to, key, period }));
        let entries = on_standby.then(|| mailbox.collect(pick!(Message::Log(entry) => entry)));
        jobs.extend(entries.into_iter().flatten().map(|(reply_to, entry)| Job::Log(reply_to, entry)));
        if asked && jobs.is_empty() {
            // Some were answered with no work.
            database.progress.wake_all();
        }
        jobs
    }

    fn run_all(&mut self, mut jobs: Vec<Job>, durability: Durability, wait_ms_max: i64) {
        while !jobs.is_empty() {
            self.run(jobs.drain(..jobs.len().min(JOBS_MAX)).collect(), durability, wait_ms_max);
        }
    }

    fn run(&mut self, jobs: Vec<Job>, durability: Durability, wait_ms_max: i64) {
        let database = self.database;
        let mut meanwhile = || while_waiting(&database, durability == Durability::Replicated);
        let replies = self.replies(&jobs, durability, &mut Deadline { wait_ms_max, meanwhile: &mut meanwhile });
        jobs.into_iter().zip(replies).for_each(|(job, reply)| self.finish(job, reply));
        database.progress.wake_all();
    }

    fn finish(&mut self, job: Job, reply: Result<Reply>) {
        match job {
            Job::Reserve(refill) => {
                let outcome = reply.and_then(range_of);
                self.retries.record(&*refill.slot, outcome.as_ref().err());
                match outcome {
                    Ok(range) => refill.grant(range),
                    Err(error) => refill.fail(&error),
                }
            }
            Job::ReserveOne { reply_to, .. } => {
                reply_to.send(reply.and_then(range_of).map(|range| range.map(|(first, _)| first)))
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
    pub(super) fn give_back_leases(&mut self) {
        background::clear_interrupts();
        let jobs = self.database.used_leases().filter_map(Step::last).map(Job::Lease);
        let jobs = jobs.filter(|_| self.link.is_ready()).collect();
        self.run_all(jobs, Durability::Local, RELEASE_MS_MAX);
        self.log_writer.write(&self.database, &self.caller);
    }
}
