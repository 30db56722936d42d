//! One thing that the keeper asks of the authority, from the request to its effect in shared memory.

use super::leases::Step;
use super::segments::Claim;
use crate::pg::table::Table;
use crate::registry::{self, Registration, gone};
use crate::shmem::mailbox::ReplyTo;
use crate::store::log::Entry;
use crate::store::protocol::{Identity, Reply, Request};
use crate::store::{marks, workers};
use id_gen_core::{Result, lease};

pub enum Job {
    Claim(Claim),
    Lease(Step),
    Verify(ReplyTo, String),
    Log(ReplyTo, Entry),
}

fn identity(registration: &Registration) -> Result<Identity> {
    Ok(Identity { namespace: registration.name().into(), traits: registration.traits(registration.key()?) })
}

impl Claim {
    fn registration(&self) -> Result<Registration> {
        let key = self.slot.key();
        registry::find(&key.name)?.filter(|registration| registration.slot_key() == *key).ok_or_else(gone)
    }
}

impl Job {
    /// Reads what the request needs from this database's own tables.
    pub fn request(&self, instance_id: &str) -> Result<Request> {
        Ok(match self {
            Self::Claim(claim) => {
                let registration = claim.registration()?;
                let (identity, order) = (identity(&registration)?, claim.order(&registration)?);
                Request::Claim { identity, period: claim.want.period, order, instance_id: instance_id.into() }
            }
            Self::Lease(step) if registry::namespaces_table().ok() != Some(Table(step.slot.key().registry)) => {
                return Err(gone());
            }
            Self::Lease(step) => {
                let (ring, mut request) = (step.slot.key().ring, step.request.clone());
                if let lease::Request::Acquire(acquire) = &mut request {
                    acquire.spent = workers::spent(&ring, acquire.clock_ms)?;
                }
                Request::Lease { ring, request }
            }
            Self::Verify(_, name) => Request::Verify(identity(&registry::find(name)?.ok_or_else(gone)?)?),
            Self::Log(_, entry) => Request::Log(entry.clone()),
        })
    }

    /// Keeps a member's own record of a coordinator's reply, so that it never repeats itself, whoever grants next.
    pub fn mirror(&self, reply: &Reply, instance_id: &str) -> Result<Reply> {
        match (self, reply) {
            (Self::Claim(claim), Reply::Range(Some(range))) => {
                let size = (range.1 - range.0).saturating_add(1);
                marks::record_grant(&claim.registration()?, claim.want.period, *range, size, instance_id)
                    .map(|()| reply.clone())
            }
            (Self::Lease(step), Reply::Lease(reply)) => {
                workers::mirror(&step.slot.key().ring, &step.request, *reply).map(Reply::Lease)
            }
            _ => Ok(reply.clone()),
        }
    }
}
