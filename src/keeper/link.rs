//! Where the keeper's grants come from: its own database, or a coordinator.

use super::coordinator::{self, Reached};
use crate::pg::libpq::Patience;
use crate::pg::{report, transaction};
use crate::settings;
use crate::store::membership;
use crate::store::protocol::{Answer, Call};
use id_gen_core::{Error, Result, SqlState};
use std::ffi::{CStr, CString};

#[derive(Default)]
pub struct Link {
    /// The setting, and whether this was a standby, when `reached` was found.
    basis: (Option<CString>, bool),
    reached: Option<Reached>,
    next_host: usize,
    has_routed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Local,
    Remote,
}

pub fn standby_without_coordinator() -> Error {
    Error::new(
        SqlState::STANDBY,
        "a standby cannot make the write that this needs",
        "Call it on the primary, or point id_gen.coordinator at the primary.",
    )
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
        self.basis.0.is_none() || self.reached.is_some()
    }

    /// Whether grants have been asked of another database.
    pub fn is_remote(&self) -> bool {
        self.has_routed && self.basis.0.is_some() && !matches!(self.reached, Some(Reached::Itself))
    }

    /// A member never gets `Local`: its own marks are stale.
    pub fn route(
        &mut self,
        database: &CStr,
        is_member: bool,
        meanwhile: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Route> {
        self.has_routed = true;
        if let (Some(conninfo), None) = (&self.basis.0, &self.reached) {
            let may_be_listed = !is_member && !self.is_for_standby();
            let reach = || coordinator::reach(conninfo, database, may_be_listed, &mut self.next_host, meanwhile);
            self.reached = Some(report::catch(reach)?);
        }
        match self.reached {
            Some(Reached::Coordinator(_)) => Ok(Route::Remote),
            Some(Reached::Itself) if is_member => {
                Err(membership::wrong_authority("id_gen.coordinator names the database itself"))
            }
            None if self.is_for_standby() => Err(standby_without_coordinator()),
            None if is_member => Err(membership::wrong_authority("id_gen.coordinator is not set")),
            _ => Ok(Route::Local),
        }
    }

    /// Keeps the connection only if the call succeeds.
    pub fn call(&mut self, call: &Call, patience: &mut Patience) -> Result<Answer> {
        let Some(Reached::Coordinator(mut coordinator)) = self.reached.take() else {
            return Err(Error::passing("the coordinator is not connected"));
        };
        let answer = report::catch(|| coordinator.call(call, patience))?;
        self.reached = Some(Reached::Coordinator(coordinator));
        Ok(answer)
    }
}
