//! A member's keeper stores its coordinator's rotations before it acts on any grant that they concern.

use super::rotations;
use crate::pg::transaction;
use crate::registry::{self, cache};
use crate::requests::{Durability, JOBS_MAX, commit, skip_buffered};
use crate::shmem::database;
use id_gen_core::Result;
use id_gen_core::protocol::rotations::Rotations;
use id_gen_core::protocol::{Answer, Call, Request};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Default)]
pub struct Keys {
    pub rotations: Rotations,
    /// The digest and `cache::changes` when every namespace was last looked at.
    checked: Option<(String, u64)>,
    /// The namespaces that failed since.
    failed: BTreeSet<String>,
}

impl Keys {
    /// Turns each reply that could lead to an ID without its key into an error.
    pub fn store(&mut self, call: &Call, answer: &mut Answer, asked_at_ms: i64) -> Result<()> {
        if let Some(rotations) = answer.rotations.take() {
            self.rotations = rotations;
        }
        let mut names = self.failed.clone();
        // A namespace can be in use before this process has heard of it.
        let named = call.requests.iter().filter_map(Request::namespace);
        names.extend(named.filter(|name| self.rotations.namespaces.contains_key(*name)).map(str::to_owned));
        let state = Some((self.rotations.digest.clone(), cache::changes()));
        if self.checked != state {
            names.extend(transaction::run(|| {
                cache::watch(registry::namespaces_table()?.0);
                rotations::names_with(&self.rotations)
            })?);
        }
        let mut is_complete = true;
        // Until each is done, in case this returns early.
        (self.checked, self.failed) = (state, names.clone());
        for names in Vec::from_iter(names).chunks(JOBS_MAX) {
            let find_all = || names.iter().map(|name| registry::find(name)).collect::<Result<Vec<_>>>();
            let registrations: Vec<_> = transaction::run(find_all)?.into_iter().flatten().collect();
            names.iter().for_each(|name| _ = self.failed.remove(name));
            // A grant's own commit follows, and waits for the standbys.
            let outcomes =
                commit::each(Durability::Local, &registrations, |each| rotations::copy(each, &self.rotations));
            for (registration, outcome) in registrations.iter().zip(outcomes) {
                let (name, kind) = (registration.name(), &registration.definition.kind);
                match outcome {
                    Ok(Some(boundary)) if kind.has_segments() => {
                        skip_buffered(&database::attach()?, &registration.slot_key(), 0, boundary);
                    }
                    Ok(_) => {}
                    Err(error) => {
                        is_complete &= error.state.is_final();
                        self.failed.insert(name.into());
                        let exchanges = call.requests.iter().zip(&mut answer.replies);
                        let concerned = exchanges.filter(|(request, _)| request.leads_to(name, kind.layout()));
                        concerned.for_each(|(_, reply)| *reply = Err(error.clone()));
                    }
                }
            }
        }
        if is_complete {
            database::attach()?.keys_asked_at_ms.store(asked_at_ms, SeqCst);
        }
        Ok(())
    }
}
