//! One thing that the keeper asks of the authority, and the request that says so.

use super::leases::Step;
use super::segments::Refill;
use crate::pg::Table;
use crate::registry::{self, Registration, gone};
use crate::shmem::mailbox::ReplyTo;
use crate::shmem::{NamespaceKey, database};
use crate::store::Tables;
use crate::store::log::Entry;
use id_gen_core::Result;
use id_gen_core::authority::member::{self, Need};
use id_gen_core::authority::storage::Namespace;
use id_gen_core::protocol::Request;

pub enum Job {
    Reserve(Refill),
    ReserveOne { reply_to: ReplyTo, key: NamespaceKey, period: i32 },
    Lease(Step),
    Verify(ReplyTo, String),
    Log(ReplyTo, Entry),
}

impl Refill {
    pub fn registration(&self) -> Result<Registration> {
        registry::find_by_slot_key(self.slot.key())?.ok_or_else(gone)
    }
}

impl Job {
    /// Reads what the request needs from this database's own tables.
    pub fn request(&self, instance_id: &str) -> Result<Request> {
        match self {
            Self::Reserve(refill) => {
                member::segment_request(&mut Tables, &refill.registration()?, refill.need(), instance_id)
            }
            &Self::ReserveOne { ref key, period, .. } => {
                let registration = registry::find_by_slot_key(key)?.ok_or_else(gone)?;
                let slot = database::attach()?.used_namespace(key);
                let buffered = slot.and_then(|slot| slot.view.high_water(&slot.buffer, period));
                let need = Need { period, buffered, step: 1, batch: 1, size_wanted: 1, cap: registration.cap(period) };
                member::segment_request(&mut Tables, &registration, need, instance_id)
            }
            Self::Lease(step) if registry::namespaces_table().ok() != Some(Table(step.slot.key().registry)) => {
                Err(gone())
            }
            Self::Lease(step) => member::lease_request(&mut Tables, step.slot.key().ring, step.request.clone()),
            Self::Verify(_, name) => registry::find(name)?.ok_or_else(gone)?.identity().map(Request::Verify),
            Self::Log(_, entry) => Ok(Request::Log(entry.clone())),
        }
    }

    /// A request names its namespace, and by the time of the reply that name may be another's.
    pub fn require_same_registration(&self) -> Result<()> {
        match self {
            Self::Reserve(refill) => refill.registration().map(drop),
            Self::ReserveOne { key, .. } => registry::find_by_slot_key(key)?.map(drop).ok_or_else(gone),
            _ => Ok(()),
        }
    }
}
