//! Takes a batch of jobs to the authority, and returns replies that are durable.

use super::commit::{self, Durability};
use super::grants::Job;
use super::link::Link;
use crate::pg::libpq::Deadline;
use crate::pg::transaction;
use crate::registry::{self, cutover};
use crate::shmem::database::Attached;
use crate::store::{self, Tables};
use id_gen_core::authority::membership::{self, Route};
use id_gen_core::authority::storage::MembershipStorage;
use id_gen_core::authority::{self, member};
use id_gen_core::protocol::{Call, Reply, Request, unexpected_reply};
use id_gen_core::{Error, Result};

pub struct Batch<'a> {
    pub database: &'a Attached,
    pub database_name: &'a std::ffi::CStr,
    pub instance_id: &'a str,
    pub durability: Durability,
    pub jobs: &'a [Job],
}

impl Batch<'_> {
    pub fn run(&self, link: &mut Link, deadline: &mut Deadline) -> Vec<Result<Reply>> {
        // Without the extension, each job finds that its namespace or lease is gone.
        let standing = || match registry::namespaces_table() {
            Ok(_) => Ok((Tables.joined()?, cutover::current()?.is_successor)),
            Err(_) => Ok((None, false)),
        };
        let replies = transaction::run(standing).and_then(|(joined, is_successor)| {
            let route = link.route(self.database_name, joined.is_some(), is_successor, deadline.meanwhile);
            let replies = route.and_then(|route| match route {
                Route::Local => Ok(commit::each(self.durability, self.jobs, |job| {
                    let reply = authority::serve(&mut Tables, &job.request(self.instance_id)?)?;
                    // A reset that committed before the mark was locked must not be undone by the old buffer's level.
                    job.require_same_registration()?;
                    if let (Job::Reserve(refill), Reply::Range(Some(range))) = (job, &reply) {
                        refill.note_tail(*range)?;
                    }
                    Ok(reply)
                })),
                Route::Remote => self.ask_coordinator(link, joined, deadline),
            });
            self.database.coordinator_failure.record(replies.as_ref().err());
            replies
        });
        replies.unwrap_or_else(|error| commit::all_failed(self.jobs.len(), error))
    }

    fn ask_coordinator(
        &self,
        link: &mut Link,
        joined: Option<String>,
        deadline: &mut Deadline,
    ) -> Result<Vec<Result<Reply>>> {
        let requests: Vec<Result<Request>> =
            commit::each(Durability::Local, self.jobs, |job| job.request(self.instance_id));
        if joined.is_none() && link.is_for_standby() && transaction::run(|| membership::is_unnamed_copy(&mut Tables))? {
            // Any call makes the primary name its copy.
            link.call(&Call { authority_id: None, requests: Vec::new() }, deadline)?;
            return Err(Error::passing("this standby has not replayed its database's new name yet"));
        }
        let authority_id = match joined {
            None if link.is_for_standby() => transaction::run(|| membership::expected_authority(&mut Tables, true))?,
            None => transaction::run(|| {
                registry::namespaces_table().map_or(Ok(None), |_| store::membership::expected_authority())
            })?,
            joined => joined,
        };
        let call = Call { authority_id, requests: requests.iter().flatten().cloned().collect() };
        let answer = link.call(&call, deadline)?;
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
