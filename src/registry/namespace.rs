//! A registration, with what this backend needs to issue from it.

use super::{Registration, following, hand_over, uncommitted};
use crate::pg::{Oid, role, time};
use crate::shmem::slots::NamespaceHandle;
use crate::shmem::{self, PinnedLease, PinnedNamespace};
use id_gen_core::session_cache::SessionCache;
use id_gen_core::text::{Decoded, Form, foreign_id};
use id_gen_core::{About, Day, Error, Kind, Result, SqlState, Text, quoted};
use std::cell::{Cell, OnceCell};

pub struct Namespace {
    /// The role that may issue with no further check.
    pub(super) authorized_role: Cell<Oid>,
    pub handle: Cell<Option<NamespaceHandle>>,
    pub lease: OnceCell<PinnedLease>,
    /// Every snowflake must exceed it.
    pub floor: i64,
    pub registration: Registration,
    pub form: Form,
    /// It is a hidden namespace of a member or a standby, whose authority may have rotated its key.
    pub may_lack_keys: bool,
    /// No ID up to this one needs a key that `form` lacks.
    pub keyed_through: Cell<i64>,
    pub cached: SessionCache,
    pub taker_key: u64,
    pub is_uncommitted: bool,
    /// Why nothing may be issued in this database.
    pub refusal: Option<Box<Error>>,
}

impl std::ops::Deref for Namespace {
    type Target = Registration;

    #[inline]
    fn deref(&self) -> &Registration {
        &self.registration
    }
}

fn may_lack_keys(registration: &Registration) -> Result<bool> {
    Ok(registration.definition.is_hidden()
        && uncommitted::origin(registration.incarnation).is_none()
        && shmem::require_preloaded().is_ok()
        && super::Role::current()?.is_dependent())
}

impl Namespace {
    pub(super) fn load(name: &str) -> Result<Self> {
        let registration = super::get(name)?;
        Ok(Self {
            authorized_role: Cell::new(Oid::INVALID),
            handle: Cell::new(None),
            lease: OnceCell::new(),
            floor: if registration.lease_key().is_some() { registration.latest_mark()? } else { -1 },
            form: registration.form()?,
            may_lack_keys: may_lack_keys(&registration)?,
            keyed_through: Cell::new(-1),
            cached: SessionCache::default(),
            taker_key: shmem::takers::key(name),
            is_uncommitted: uncommitted::origin(registration.incarnation).is_some(),
            refusal: hand_over::current()?
                .allow_issuing()
                .and(following::refuse_unmoved(&registration))
                .err()
                .map(Box::new),
            registration,
        })
    }

    /// None only for an uncommitted one: counting in private for any other would repeat IDs.
    pub fn slot(&self) -> Result<Option<PinnedNamespace>> {
        if self.is_uncommitted {
            return Ok(None);
        }
        self.handle.get().and_then(NamespaceHandle::pin).map(Some).ok_or_else(super::gone)
    }

    pub fn set_slot(&self, slot: &PinnedNamespace) {
        self.handle.set(Some(slot.handle()));
        self.authorized_role.set(Oid::INVALID);
    }

    pub fn authorize(&self) -> Result<()> {
        match &self.row.usage_role {
            Some(usage_role)
                if self.authorized_role.get() != role::current()
                    && !role::is_member_of(role::current(), usage_role) =>
            {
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
        let hint = |only| format!("Leave the scope out: only {only} has them.");
        scope.map_or(Ok(()), |_| self.definition.require(Kind::locks_row, "scopes", hint))
    }

    /// Prints an ID that is about to be issued into an empty text. False if it is to be passed over.
    #[inline]
    pub fn push_if_fit(&self, text: &mut Text, id: i64) -> Result<bool> {
        if self.form.has_free_date() {
            return self.form.push_dated(text, id, "", self.day_of_issue(id)?).map(|()| true);
        }
        self.form.push_if_fit(text, id, |unix_ms| self.calendar.day_at(unix_ms))
    }

    #[inline]
    pub fn is_fit(&self, id: i64) -> Result<bool> {
        self.form.is_fit(id, |unix_ms| self.calendar.day_at(unix_ms))
    }

    pub fn encode(&self, id: i64, scope: &str) -> Result<Text> {
        self.require_printed_scope(scope)?;
        let text = self.form.encode_in_scope(id, scope, |unix_ms| self.calendar.day_at(unix_ms));
        text.about(self.name())
    }

    /// The text of an ID that is being issued, for a document of that day or else of today.
    pub fn print(&self, id: i64, scope: &str, day: Option<Day>) -> Result<Text> {
        if !self.form.has_free_date() {
            return self.encode(id, scope);
        }
        let mut text = Text::new();
        let day = day.map_or_else(|| self.day_of_issue(id), Ok)?;
        self.form.push_dated(&mut text, id, scope, day).map(|()| text).about(self.name())
    }

    /// Today; or yesterday, if the ID's period has ended since it was taken.
    fn day_of_issue(&self, id: i64) -> Result<Day> {
        let (now_ms, numbering) = (time::now_ms(), self.definition.kind.numbering());
        let is_late = |day: &Day| numbering.is_some_and(|numbering| numbering.join(numbering.period_of(*day), 0) > id);
        let day = self.calendar.day_at(now_ms).filter(|day| !is_late(day));
        day.or_else(|| self.calendar.day_at(now_ms - 86_400_000)).ok_or_else(|| foreign_id(id))
    }

    pub fn decode(&self, text: &str) -> Result<Decoded> {
        let decoded = self.form.decode_with_scope(text, |unix_ms| self.calendar.day_at(unix_ms));
        decoded.about(self.name())
    }

    pub fn read_stored(&self, text: &str) -> Option<Decoded> {
        self.form.read_stored(text, |unix_ms| self.calendar.day_at(unix_ms))
    }

    /// An empty one would leave a hole in the text, as in `CN//0001`.
    fn require_printed_scope(&self, scope: &str) -> Result<()> {
        if !scope.is_empty() || !self.form.has_scope() {
            return Ok(());
        }
        let hint = "Pass a scope with the call. A DEFAULT can name only a constant one.";
        Err(Error::bad_argument("its format prints the scope, which is empty", hint).about(self.name()))
    }

    /// Refuses a period or a scope whose numbers could not be printed.
    pub fn check_printable(&self, period: i32, scope: &str) -> Result<()> {
        self.require_printed_scope(scope)?;
        self.form.check_period(period).and(self.form.check_scope(scope)).about(self.name())
    }
}
