//! This backend's namespaces, ready to issue. Any change of the registry or of a role empties it.

use super::{Registration, newborn};
use crate::pg::local::Local;
use crate::pg::quick::Site;
use crate::pg::{Oid, role, table};
use crate::shmem::slots::{LeaseSlot, NamespaceSlot};
use arrayvec::ArrayVec;
use foldhash::fast::FixedState;
use id_gen_core::definition::{Kind, NAME_BYTES_MAX};
use id_gen_core::error::quoted;
use id_gen_core::text::{Form, Text};
use id_gen_core::{Error, Result, SqlState};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

/// What the quick path reads of a plain counter is in the first cache line: with thousands of
/// namespaces in use, a call's time is its cache misses.
#[repr(C, align(64))]
pub struct Namespace {
    /// The role that may issue with no further check.
    pub cleared_for: Cell<Oid>,
    pub slot: Cell<Option<&'static NamespaceSlot>>,
    /// `id_max`, for SEGMENT and CODE alone.
    pub counter_cap: Option<i64>,
    pub lease: Cell<Option<&'static LeaseSlot>>,
    /// Every snowflake must exceed it.
    pub floor: i64,
    pub registration: Registration,
    pub form: Form,
    pub is_newborn: bool,
}

struct Cache {
    is_stale: Cell<bool>,
    registry: Cell<Oid>,
    contents: RefCell<Contents>,
}

/// Each load gets the next ticket, which a call site may keep: one from before an emptying finds nothing.
struct Contents {
    first_ticket: usize,
    namespaces: Vec<Rc<Namespace>>,
    tickets: HashMap<ArrayVec<u8, NAME_BYTES_MAX>, usize, FixedState>,
}

static CACHE: Local<Cache> = Local::new(Cache {
    is_stale: Cell::new(false),
    registry: Cell::new(Oid::INVALID),
    contents: RefCell::new(Contents {
        first_ticket: 1,
        namespaces: Vec::new(),
        tickets: HashMap::with_hasher(FixedState::with_seed(0)),
    }),
});

impl Contents {
    #[inline(always)]
    fn redeem(&self, ticket: usize) -> Option<&Rc<Namespace>> {
        self.namespaces.get(ticket.wrapping_sub(self.first_ticket))
    }

    fn find(&self, name: &[u8]) -> Option<&Rc<Namespace>> {
        self.redeem(*self.tickets.get(name)?)
    }

    #[inline(never)]
    fn find_for(&self, site: &Site) -> Option<&Rc<Namespace>> {
        let ticket = *self.tickets.get(site.argument()?)?;
        site.remember(ticket);
        self.redeem(ticket)
    }

    fn add(&mut self, namespace: Rc<Namespace>) {
        self.tickets.insert(namespace.name().bytes().collect(), self.first_ticket + self.namespaces.len());
        self.namespaces.push(namespace);
    }

    fn empty(&mut self) {
        self.first_ticket += self.namespaces.len();
        self.namespaces.clear();
        self.tickets.clear();
    }
}

pub fn listen() {
    let on_table = |table| {
        if table == Oid::INVALID || table == CACHE.registry.get() {
            invalidate();
        }
    };
    table::listen(on_table, invalidate);
}

/// Only sets a flag, as it may run in the middle of a load.
pub fn invalidate() {
    CACHE.is_stale.set(true);
}

/// Runs `issue` if the namespace is cached and the current role is cleared for it.
#[inline(always)]
pub fn if_cleared<T>(site: &Site, issue: impl FnOnce(&Namespace) -> Option<T>) -> Option<T> {
    if CACHE.is_stale.get() {
        return None;
    }
    let contents = CACHE.contents.try_borrow().ok()?;
    let namespace = contents.redeem(site.memo()).or_else(|| contents.find_for(site))?;
    if namespace.cleared_for.get() == role::current() { issue(namespace) } else { None }
}

pub fn get(name: &str) -> Result<Rc<Namespace>> {
    table::hear_changes();
    if CACHE.is_stale.replace(false) {
        CACHE.contents.borrow_mut().empty();
    }
    if let Some(namespace) = CACHE.contents.borrow().find(name.as_bytes()) {
        return Ok(namespace.clone());
    }
    // Before the load, so that a change during it is not missed.
    CACHE.registry.set(super::namespaces_table()?.0);
    let registration = super::get(name)?;
    let namespace = Rc::new(Namespace {
        cleared_for: Cell::new(Oid::INVALID),
        slot: Cell::new(None),
        counter_cap: matches!(registration.definition.kind, Kind::Segment | Kind::Code { .. })
            .then_some(registration.id_max),
        lease: Cell::new(None),
        floor: if registration.lease_key().is_some() { registration.latest_mark()? } else { -1 },
        form: Form::new(&registration.definition, registration.key()?.as_ref()),
        is_newborn: newborn::origin(registration.incarnation).is_some(),
        registration,
    });
    CACHE.contents.borrow_mut().add(namespace.clone());
    Ok(namespace)
}

impl std::ops::Deref for Namespace {
    type Target = Registration;

    #[inline]
    fn deref(&self) -> &Registration {
        &self.registration
    }
}

impl Namespace {
    pub fn authorize(&self) -> Result<()> {
        match &self.row.usage_role {
            Some(usage_role) if self.cleared_for.get() != role::current() && !role::is_member_of(usage_role) => {
                Err(Error::new(
                    SqlState::NO_PRIVILEGE,
                    format!("permission denied for namespace {}", quoted(self.name())),
                    format!("Only members of role {} may use it.", quoted(usage_role)),
                ))
            }
            _ => Ok(()),
        }
    }

    pub fn require_int64(&self) -> Result<()> {
        if self.definition.kind.has_int64() { Ok(()) } else { Err(self.definition.has_no("bigint")) }
    }

    pub fn require_scopes(&self, scope: Option<&str>) -> Result<()> {
        if scope.is_none() || matches!(self.definition.kind, Kind::Gapless(_)) {
            return Ok(());
        }
        Err(Error { hint: "Leave the scope out: only GAPLESS has them.".into(), ..self.definition.has_no("scopes") })
    }

    #[inline]
    pub fn encode(&self, id: i64) -> Result<Text> {
        self.form.encode(id, |unix_ms| self.calendar.day_at(unix_ms)).map_err(|error| error.about(self.name()))
    }

    pub fn decode(&self, text: &str) -> Result<i64> {
        self.form.decode(text, |unix_ms| self.calendar.day_at(unix_ms)).map_err(|error| error.about(self.name()))
    }
}
