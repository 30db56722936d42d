//! Takes a batch of jobs to the authority, and returns replies that are durable.

use super::jobs::Job;
use crate::fleet::link::{Link, Standing};
use crate::pg::{Deadline, transaction};
use crate::requests::{Durability, commit};
use crate::shmem::Attached;
use crate::store::Tables;
use id_gen_core::authority::member;
use id_gen_core::authority::membership::Route;
use id_gen_core::protocol::{Reply, Request, unexpected_reply};
use id_gen_core::{Error, Result, SqlState, authority};

pub struct Batch<'a> {
    pub database: &'a Attached,
    pub database_name: &'a std::ffi::CStr,
    pub instance_id: &'a str,
    pub durability: Durability,
    pub jobs: &'a [Job],
}

impl Batch<'_> {
    pub fn run(&self, link: &mut Link, deadline: &mut Deadline) -> Vec<Result<Reply>> {
        let replies = transaction::run(Standing::read).and_then(|standing| {
            let replies = link.route(self.database_name, &standing, deadline.meanwhile).and_then(|route| match route {
                Route::Local => Ok(self.serve()),
                Route::Remote => self.ask_coordinator(link, &standing, deadline),
            });
            self.database.coordinator_failure.record(replies.as_ref().err());
            replies
        });
        replies.unwrap_or_else(|error| commit::all_failed(self.jobs.len(), error))
    }

    fn serve(&self) -> Vec<Result<Reply>> {
        commit::each(self.durability, self.jobs, |job| {
            let serve = || authority::serve(&mut Tables, &job.request(self.instance_id)?);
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
        &self,
        link: &mut Link,
        standing: &Standing,
        deadline: &mut Deadline,
    ) -> Result<Vec<Result<Reply>>> {
        let requests: Vec<Result<Request>> =
            commit::each(Durability::Local, self.jobs, |job| job.request(self.instance_id));
        let (call, answer) = link.ask(standing, requests.iter().flatten().cloned().collect(), deadline)?;
        let mut replies = answer.replies.into_iter();
        let mut with_reply = |request| Ok((request, replies.next().ok_or_else(unexpected_reply)??));
        let exchanges = requests.into_iter().map(|request| request.and_then(&mut with_reply));
        if link.is_for_standby() {
            return Ok(exchanges.map(|exchange| exchange.map(|(_, reply)| reply)).collect());
        }
        let jobs: Vec<_> = self.jobs.iter().zip(exchanges).collect();
        Ok(commit::each(self.durability, &jobs, |(job, exchange)| {
            let (request, reply) = exchange.as_ref().map_err(Error::clone)?;
            job.require_same_registration()?;
            member::accept(&mut Tables, &call, &answer.authority_id, request, reply.clone())
        }))
    }
}
