//! Where the keeper's grants come from: its own database, or a coordinator.

use crate::keys::member_keys::Keys;
use crate::pg::net::libpq::Options;
use crate::pg::{Deadline, report, time, transaction};
use crate::registry::hand_over;
use crate::requests::{Peer, coordinator};
use crate::store::Tables;
use crate::{registry, settings, store};
use id_gen_core::authority::membership::{self, Route, Target};
use id_gen_core::protocol::rotations::Rotations;
use id_gen_core::protocol::{Answer, Call, Request};
use id_gen_core::{Error, Result};
use std::ffi::{CStr, CString};

#[derive(Default)]
pub struct Link {
    /// The setting, and whether this was a standby, when `peer` was found.
    basis: (Option<CString>, bool),
    address: Option<Options>,
    peer: Option<Peer>,
    next_host: usize,
    /// None before the first `route`.
    is_successor: Option<bool>,
    keys: Keys,
}

/// What this database's tables say of its place in the fleet.
pub struct Standing {
    pub joined: Option<String>,
    is_successor: bool,
    address: Result<Option<Options>>,
}

impl Standing {
    /// It needs a transaction.
    pub fn read() -> Result<Self> {
        // Without the extension, each job finds that its namespace or lease is gone.
        let (joined, is_successor) = match registry::namespaces_table() {
            Ok(_) => (store::membership::joined()?, hand_over::current()?.is_successor),
            Err(_) => (None, false),
        };
        Ok(Self { joined, is_successor, address: coordinator::address() })
    }
}

impl Link {
    /// Forgets what a reload or a promotion has outdated. True if there was such a thing.
    pub fn refresh(&mut self) -> bool {
        let basis = (settings::coordinator::get(), transaction::on_standby());
        let is_outdated = self.basis != basis;
        if is_outdated {
            *self = Self { basis, ..Self::default() };
        }
        is_outdated
    }

    /// As of the last `refresh`: a promotion in the middle of a call must not turn it into joining.
    pub fn is_for_standby(&self) -> bool {
        self.basis.1
    }

    /// Whether `route` would answer without connecting.
    pub fn is_ready(&self) -> bool {
        self.basis.0.is_none() && self.address.is_none() || self.peer.is_some() || self.is_successor == Some(true)
    }

    /// Whether another database has been asked.
    pub fn is_remote(&self) -> bool {
        self.is_successor == Some(false) && self.address.is_some() && !matches!(self.peer, Some(Peer::Itself))
    }

    /// Connects, if there is a coordinator and that is not done yet.
    pub fn route(
        &mut self,
        database: &CStr,
        standing: &Standing,
        meanwhile: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Route> {
        let may_grant = standing.joined.is_none() && !self.is_for_standby();
        self.is_successor = Some(standing.is_successor && may_grant);
        if self.is_successor == Some(true) {
            self.peer = None;
            return Ok(Route::Local);
        }
        let address = standing.address.clone()?;
        if self.address != address {
            (self.address, self.peer) = (address, None);
        }
        if let (Some(address), None) = (&self.address, &self.peer) {
            let connect = || coordinator::connect(address.clone(), database, may_grant, &mut self.next_host, meanwhile);
            self.peer = Some(report::catch(connect)?);
        }
        let target = match self.peer {
            Some(Peer::Coordinator(_)) => Target::Other,
            Some(Peer::Itself) => Target::Itself,
            None => Target::Unset,
        };
        membership::route(target, standing.joined.is_some(), self.is_for_standby())
    }

    /// Calls the coordinator that `route` has found, and insists on the authority that this database must have.
    pub fn ask(
        &mut self,
        standing: &Standing,
        requests: Vec<Request>,
        deadline: &mut Deadline,
    ) -> Result<(Call, Answer)> {
        let authority_id = match &standing.joined {
            None if self.is_for_standby() => {
                if transaction::run(|| membership::is_unnamed_copy(&mut Tables))? {
                    // Any call makes the primary name its copy.
                    self.call(&Call { authority_id: None, rotations: String::new(), requests: Vec::new() }, deadline)?;
                    return Err(Error::transient("this standby has not replayed its database's new name yet"));
                }
                transaction::run(|| membership::expected_authority(&mut Tables, true))?
            }
            None => transaction::run(|| {
                registry::namespaces_table().map_or(Ok(None), |_| store::membership::coordinator_name())
            })?,
            joined => joined.clone(),
        };
        let call = Call { authority_id, rotations: self.rotations().digest.clone(), requests };
        let asked_at_ms = time::steady_ms();
        let mut answer = self.call(&call, deadline)?;
        self.keys.store(&call, &mut answer, asked_at_ms)?;
        Ok((call, answer))
    }

    /// The coordinator's, as of its last answer.
    pub fn rotations(&self) -> &Rotations {
        &self.keys.rotations
    }

    /// Keeps the connection only if the call succeeds.
    fn call(&mut self, call: &Call, deadline: &mut Deadline) -> Result<Answer> {
        let Some(Peer::Coordinator(mut coordinator)) = self.peer.take() else {
            return Err(Error::transient("the coordinator is not connected"));
        };
        let answer = report::catch(|| coordinator.call(call, deadline))?;
        self.peer = Some(Peer::Coordinator(coordinator));
        Ok(answer)
    }
}
