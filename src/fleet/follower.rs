//! Applying a coordinator's changes to a follower's registry and buffers.

use super::mirror;
use crate::pg::{time, transaction};
use crate::registry::{self, Registration, following, hand_over};
use crate::requests::{Durability, JOBS_MAX, commit, skip_buffered};
use crate::shmem::Attached;
use crate::store::Tables;
use id_gen_core::authority::membership;
use id_gen_core::protocol::Request;
use id_gen_core::protocol::fleet::{Changed, Changes, Position};
use id_gen_core::protocol::rotations::Rotations;
use id_gen_core::{Error, Result, SqlState};
use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Default)]
pub struct Follower {
    position: Option<Position>,
    /// The namespaces that are not yet as the coordinator has them. Each poll asks for them again.
    pub failures: BTreeMap<String, Error>,
}

fn name_of(changed: &Changed) -> &str {
    changed.row.namespace.as_deref().unwrap_or_default()
}

/// The changes may have waited while this database took over.
fn require_following() -> Result<()> {
    hand_over::held()?;
    following::current()?.is_on.then_some(()).ok_or_else(|| Error::transient("this database no longer follows"))
}

fn each<Job, T>(jobs: &[Job], work: impl Fn(&Job) -> Result<T>) -> Vec<Result<T>> {
    let write = |jobs| commit::each(Durability::Local, jobs, |job| require_following().and_then(|()| work(job)));
    jobs.chunks(JOBS_MAX).flat_map(write).collect()
}

impl Follower {
    pub fn request(&self, mut names: Vec<String>) -> Request {
        names.extend(self.failures.keys().cloned());
        Request::Follow { since: self.position.clone(), names }
    }

    /// `joins` names the authority, for a database that has joined none.
    pub fn apply(
        &mut self,
        database: &Attached,
        changes: Changes,
        rotations: &Rotations,
        joins: Option<&str>,
    ) -> Result<()> {
        if let Some(authority_id) = joins {
            let join = |_: &()| {
                require_following()?;
                membership::join(&mut Tables, authority_id)?;
                // Sessions cache whether a database that has handed over or taken over is a member.
                registry::announce_change()
            };
            commit::each(Durability::Replicated, &[()], join).into_iter().collect::<Result<()>>()?;
        }
        let mut absent = match changes.absent.clone() {
            Some(absent) => absent,
            None => {
                let present: HashSet<_> = changes.namespaces.iter().map(name_of).collect();
                let mirrored = transaction::run(mirror::mirrored_names)?;
                mirrored.into_iter().filter(|name| !present.contains(name.as_str())).collect()
            }
        };
        self.failures.clear();
        let outcomes = each(&changes.namespaces, |changed| mirror::apply(changed, rotations));
        for (changed, outcome) in changes.namespaces.iter().zip(&outcomes) {
            let Err(error) = outcome else { continue };
            // It is another namespace now, which has only the name of the one that is here.
            absent.extend(
                [SqlState::WRONG_STATE, SqlState::REUSE].contains(&error.state).then(|| name_of(changed).into()),
            );
            self.failures.insert(name_of(changed).into(), error.clone());
        }
        for (name, outcome) in absent.iter().zip(each(&absent, |name| mirror::disable(name))) {
            self.failures.extend(outcome.err().map(|error| (name.clone(), error.about(name))));
        }
        self.finish(database, changes, outcomes.into_iter().map(|outcome| outcome.ok().flatten()));
        Ok(())
    }

    /// A standby replays its registry, but its buffers are its own.
    pub fn apply_on_standby(&mut self, database: &Attached, changes: Changes) -> Result<()> {
        let find = |changed| registry::find(name_of(changed));
        let registrations = transaction::run(|| changes.namespaces.iter().map(find).collect::<Result<Vec<_>>>())?;
        self.finish(database, changes, registrations.into_iter());
        Ok(())
    }

    fn finish(
        &mut self,
        database: &Attached,
        changes: Changes,
        registrations: impl Iterator<Item = Option<Registration>>,
    ) {
        let stamp_hash = foldhash::quality::FixedState::default().hash_one(&changes.position.stamp);
        let may_lack_advances = database.follower.stamp_hash.swap(stamp_hash, SeqCst) != stamp_hash;
        for (changed, registration) in changes.namespaces.iter().zip(registrations) {
            let Some(key) = registration.filter(|each| each.definition.kind.has_segments()).map(|each| each.slot_key())
            else {
                continue;
            };
            if let Some(slot) = database.used_namespace(&key).filter(|_| may_lack_advances) {
                slot.view.skip_all(&slot.buffer);
            }
            for (period, past) in &changed.floors {
                skip_buffered(database, &key, *period, *past);
            }
        }
        self.position = Some(changes.position);
        database.follower.current_at_ms.store(time::steady_ms(), SeqCst);
    }
}
