//! Takes a batch of jobs to the authority, and returns replies that are durable.

use super::commit::{self, Durability};
use super::grants::Job;
use super::link::{Link, Route};
use crate::pg::libpq::Patience;
use crate::pg::transaction;
use crate::registry;
use crate::shmem::database::Attached;
use crate::store::protocol::{Call, Reply, Request};
use crate::store::{authority, membership};
use id_gen_core::{Error, Result};

pub struct Batch<'a> {
    pub database: &'a Attached,
    pub database_name: &'a std::ffi::CStr,
    pub instance_id: &'a str,
    pub durability: Durability,
    pub jobs: &'a [Job],
}

impl Batch<'_> {
    pub fn run(&self, link: &mut Link, patience: &mut Patience) -> Vec<Result<Reply>> {
        // Without the extension, each job finds that its namespace or lease is gone.
        let joined = || if registry::namespaces_table().is_ok() { membership::joined() } else { Ok(None) };
        let replies = transaction::run(joined).and_then(|joined| {
            let route = link.route(self.database_name, joined.is_some(), patience.meanwhile);
            let replies = route.and_then(|route| match route {
                Route::Local => Ok(commit::each(self.durability, self.jobs, |job| {
                    authority::serve(&job.request(self.instance_id)?)
                })),
                Route::Remote => self.ask_coordinator(link, joined, patience),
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
        patience: &mut Patience,
    ) -> Result<Vec<Result<Reply>>> {
        let requests: Vec<Result<Request>> =
            commit::each(Durability::Local, self.jobs, |job| job.request(self.instance_id));
        if joined.is_none() && link.is_for_standby() && transaction::run(membership::is_unnamed_copy)? {
            // Any call makes the primary name its copy.
            link.call(&Call { authority_id: None, requests: Vec::new() }, patience)?;
            return Err(Error::passing("this standby has not replayed its database's new name yet"));
        }
        // A standby cannot join. It shares its primary's IDs, so it must share its primary's authority.
        let authority_id = match joined {
            None if link.is_for_standby() => transaction::run(membership::own_names)?.pop(),
            joined => joined,
        };
        let call = Call { authority_id, requests: requests.iter().flatten().cloned().collect() };
        let answer = link.call(&call, patience)?;
        let mut answered = answer.replies.into_iter();
        let mut next_reply = || answered.next().unwrap_or_else(|| Err(Error::passing("the coordinator left it out")));
        let replies = requests.into_iter().map(|request| request.and_then(|_| next_reply()));
        if link.is_for_standby() {
            return Ok(replies.collect());
        }
        let pairs: Vec<_> = self.jobs.iter().zip(replies).collect();
        Ok(commit::each(self.durability, &pairs, |(job, reply)| {
            let reply = job.mirror(reply.as_ref().map_err(Error::clone)?, self.instance_id)?;
            if call.authority_id.is_none() {
                membership::join(&answer.authority_id)?;
            }
            Ok(reply)
        }))
    }
}
