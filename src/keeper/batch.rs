//! Takes a batch of jobs to the authority, and returns replies that are durable.

use super::jobs::Job;
use super::main_loop::Keeper;
use crate::fleet::link::Standing;
use crate::pg::{Deadline, transaction};
use crate::requests::{Durability, commit};

use crate::store::Tables;
use id_gen_core::authority::member;
use id_gen_core::authority::membership::Route;
use id_gen_core::protocol::{Reply, Request, unexpected_reply};
use id_gen_core::{Error, Result, SqlState, authority};

impl Keeper {
    pub(super) fn replies(
        &mut self,
        jobs: &[Job],
        durability: Durability,
        deadline: &mut Deadline,
    ) -> Vec<Result<Reply>> {
        let replies = transaction::run(Standing::read).and_then(|standing| {
            let replies =
                self.link.route(&self.database_name, &standing, deadline.meanwhile).and_then(|route| match route {
                    Route::Local => Ok(self.serve_here(jobs, durability)),
                    Route::Remote => self.ask_coordinator(jobs, durability, &standing, deadline),
                });
            self.database.coordinator_failure.record(replies.as_ref().err());
            replies
        });
        replies.unwrap_or_else(|error| commit::all_failed(jobs.len(), error))
    }

    fn serve_here(&self, jobs: &[Job], durability: Durability) -> Vec<Result<Reply>> {
        commit::each(durability, jobs, |job| {
            let serve = || authority::serve(&mut Tables, &job.request(&self.instance_id)?);
            // A load may have replaced the key between the request and its check.
            let reply =
                serve().or_else(|error| if error.state == SqlState::WRONG_STATE { serve() } else { Err(error) })?;
            // A reset that committed before the mark was locked must not be undone by the old buffer's level.
            job.require_same_registration()?;
            if let (Job::Reserve(refill), Reply::Range(Some(range))) = (job, &reply) {
                refill.note_tail(*range)?;
            }
            Ok(reply)
        })
    }

    fn ask_coordinator(
        &mut self,
        jobs: &[Job],
        durability: Durability,
        standing: &Standing,
        deadline: &mut Deadline,
    ) -> Result<Vec<Result<Reply>>> {
        let requests: Vec<Result<Request>> =
            commit::each(Durability::Local, jobs, |job| job.request(&self.instance_id));
        let (call, answer) = self.link.ask(standing, requests.iter().flatten().cloned().collect(), deadline)?;
        let mut replies = answer.replies.into_iter();
        let mut with_reply = |request| Ok((request, replies.next().ok_or_else(unexpected_reply)??));
        let exchanges = requests.into_iter().map(|request| request.and_then(&mut with_reply));
        if self.link.is_for_standby() {
            return Ok(exchanges.map(|exchange| exchange.map(|(_, reply)| reply)).collect());
        }
        let jobs: Vec<_> = jobs.iter().zip(exchanges).collect();
        Ok(commit::each(durability, &jobs, |(job, exchange)| {
            let (request, reply) = exchange.as_ref().map_err(Error::clone)?;
            job.require_same_registration()?;
            member::accept(&mut Tables, &call, &answer.authority_id, request, reply.clone())
        }))
    }
}
