//! Where the keeper's grants come from: its own database, or a coordinator.

use super::coordinator::{self, Peer};
use crate::pg::libpq::Deadline;
use crate::pg::{report, transaction};
use crate::settings;
use id_gen_core::authority::membership::{self, Route, Target};
use id_gen_core::protocol::{Answer, Call};
use id_gen_core::{Error, Result};
use std::ffi::{CStr, CString};

#[derive(Default)]
pub struct Link {
    /// The setting, and whether this was a standby, when `peer` was found.
    basis: (Option<CString>, bool),
    peer: Option<Peer>,
    next_host: usize,
    has_routed: bool,
    is_successor: bool,
}

impl Link {
    /// Forgets what a reload or a promotion has outdated.
    pub fn refresh(&mut self) {
        let basis = (settings::coordinator::get(), transaction::on_standby());
        if self.basis != basis {
            *self = Self { basis, ..Self::default() };
        }
    }

    /// As of the last `refresh`: a promotion in the middle of a call must not turn it into joining.
    pub fn is_for_standby(&self) -> bool {
        self.basis.1
    }

    /// Whether `route` would answer without connecting.
    pub fn is_ready(&self) -> bool {
        self.basis.0.is_none() || self.peer.is_some() || self.is_successor
    }

    /// Whether grants have been asked of another database.
    pub fn is_remote(&self) -> bool {
        self.has_routed && !self.is_successor && self.basis.0.is_some() && !matches!(self.peer, Some(Peer::Itself))
    }

    /// Connects, if the setting names a database and that is not done yet.
    pub fn route(
        &mut self,
        database: &CStr,
        is_member: bool,
        is_successor: bool,
        meanwhile: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Route> {
        (self.has_routed, self.is_successor) = (true, is_successor && !is_member && !self.is_for_standby());
        if self.is_successor {
            self.peer = None;
            return Ok(Route::Local);
        }
        if let (Some(conninfo), None) = (&self.basis.0, &self.peer) {
            let may_be_listed = !is_member && !self.is_for_standby();
            let connect = || coordinator::connect(conninfo, database, may_be_listed, &mut self.next_host, meanwhile);
            self.peer = Some(report::catch(connect)?);
        }
        let target = match self.peer {
            Some(Peer::Coordinator(_)) => Target::Other,
            Some(Peer::Itself) => Target::Itself,
            None => Target::Unset,
        };
        membership::route(target, is_member, self.is_for_standby())
    }

    /// Keeps the connection only if the call succeeds.
    pub fn call(&mut self, call: &Call, deadline: &mut Deadline) -> Result<Answer> {
        let Some(Peer::Coordinator(mut coordinator)) = self.peer.take() else {
            return Err(Error::passing("the coordinator is not connected"));
        };
        let answer = report::catch(|| coordinator.call(call, deadline))?;
        self.peer = Some(Peer::Coordinator(coordinator));
        Ok(answer)
    }
}
