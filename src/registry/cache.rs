//! This backend's namespaces, ready to issue. Any change of the registry or of a role empties it.

use super::Namespace;
use crate::pg::call::quick::Site;
use crate::pg::{Listener, Local, Oid, Outcome, invalidation, role, text, transaction};
use crate::shmem::issued::{self, ProcessCount};
use crate::shmem::slots::HotLine;
use foldhash::fast::FixedState;
use id_gen_core::Result;
use id_gen_core::occupancy::Generation;
use id_gen_core::segment::PeriodView;
use indexmap::IndexMap;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// A longer name lies apart from its entry.
const INLINE_NAME_BYTES: usize = 24;

/// Lets one role take the quick path. It holds all that a plain counter needs, and entries lie side by
/// side: with thousands of namespaces in use, a call's time is the pages that it touches.
#[derive(Clone)]
pub struct QuickAccess {
    role: Oid,
    pub hot: &'static HotLine,
    /// `hot.view`, for a call that must not read that line.
    pub view: &'static PeriodView,
    pub generation: Generation,
    pub count: Option<&'static ProcessCount>,
    pub counter: QuickCounter,
    pub has_key: bool,
    /// Its texts need no conversion to the database's encoding.
    pub has_plain_text: bool,
    pub id_max: i64,
    /// The last `takers::transaction` that holds the horizon back already.
    pub tracked_in: Cell<u64>,
}

#[derive(Clone, Copy)]
pub enum QuickCounter {
    /// Each ID of the buffer, one by one.
    Plain,
    /// The same, through the session's cache.
    Cached,
    Other,
}

struct Entry {
    access: Option<QuickAccess>,
    namespace: Rc<Namespace>,
}

struct Cache {
    is_stale: Cell<bool>,
    /// One of the next two must be checked.
    has_conditions: Cell<bool>,
    /// The entries were loaded on a standby, and a promotion ends them.
    is_of_standby: Cell<bool>,
    /// In a follower, the quick path is open only while this holds.
    has_asked: Cell<Option<&'static AtomicBool>>,
    changes: Cell<u64>,
    /// An entry was loaded by a transaction that had written, and so may hold what a rollback undoes.
    has_uncommitted: Cell<bool>,
    registry: Cell<Oid>,
    contents: RefCell<Contents>,
}

/// Entries are numbered as they load. A call site may keep a number: one from before an emptying finds nothing.
struct Contents {
    first_number: usize,
    entries: IndexMap<SmallVec<[u8; INLINE_NAME_BYTES]>, Entry, FixedState>,
}

static CACHE: Local<Cache> = Local::new(Cache {
    is_stale: Cell::new(false),
    has_conditions: Cell::new(false),
    is_of_standby: Cell::new(false),
    has_asked: Cell::new(None),
    changes: Cell::new(0),
    has_uncommitted: Cell::new(false),
    registry: Cell::new(Oid::INVALID),
    contents: RefCell::new(Contents { first_number: 1, entries: IndexMap::with_hasher(FixedState::with_seed(0)) }),
});

impl Contents {
    #[inline(always)]
    fn numbered(&self, number: usize) -> Option<&Entry> {
        self.entries.get_index(number.wrapping_sub(self.first_number)).map(|(_, entry)| entry)
    }

    #[inline(never)]
    fn find_for(&self, site: &Site) -> Option<&Entry> {
        let (index, _, entry) = self.entries.get_full(site.argument()?)?;
        site.remember(self.first_number + index);
        Some(entry)
    }

    fn empty(&mut self) {
        self.first_number += self.entries.len();
        self.entries.clear();
        issued::release_all();
    }
}

/// PostgreSQL announces an undone change only if the statement that made it had ended.
pub const LISTENER: Listener = Listener {
    after_end: |outcome| forget_uncommitted(outcome != Outcome::Committed),
    after_savepoint_rollback: |_| forget_uncommitted(true),
    ..Listener::IDLE
};

fn forget_uncommitted(is_undone: bool) {
    if CACHE.has_uncommitted.replace(false) && is_undone {
        invalidate();
    }
}

pub fn listen() {
    invalidation::listen_to(invalidation::ROLES, invalidate);
    invalidation::listen_to_tables(|table| {
        if table == Oid::INVALID || table == CACHE.registry.get() {
            invalidate();
        }
    });
}

/// Only sets a flag, as it may run in the middle of a load.
pub fn invalidate() {
    CACHE.is_stale.set(true);
    CACHE.changes.update(|changes| changes + 1);
}

/// A number that differs once the registry may have changed.
pub fn changes() -> u64 {
    CACHE.changes.get()
}

/// From now on, a change of this registry empties the cache, and so does undoing what this transaction wrote.
pub fn watch(registry: Oid) {
    CACHE.registry.set(registry);
    CACHE.has_uncommitted.set(CACHE.has_uncommitted.get() || transaction::has_written());
}

pub fn require_for_quick_path(has_asked: Option<&'static AtomicBool>) {
    CACHE.has_asked.set(has_asked);
    CACHE.has_conditions.set(has_asked.is_some() || CACHE.is_of_standby.get());
}

#[inline]
fn fails_conditions(cache: &Cache) -> bool {
    let is_promoted = cache.is_of_standby.get() && !transaction::on_standby();
    is_promoted || cache.has_asked.get().is_some_and(|has_asked| !has_asked.load(SeqCst))
}

/// Runs `issue` if the namespace is cached and the current role may take the quick path.
#[inline(always)]
pub fn if_allowed<T>(site: &Site, issue: impl FnOnce(&Namespace, &QuickAccess) -> Option<T>) -> Option<T> {
    let cache = CACHE.at(site);
    if cache.is_stale.get() || cache.has_conditions.get() && fails_conditions(cache) {
        return None;
    }
    let contents = cache.contents.try_borrow().ok()?;
    let entry = contents.numbered(site.memo()).or_else(|| contents.find_for(site))?;
    issue(&entry.namespace, entry.access.as_ref().filter(|access| access.role == role::current())?)
}

/// Spares the current role further checks, until the cache is emptied or another role takes its place.
pub fn allow_quick_path(namespace: &Namespace) {
    let role = role::current();
    if namespace.authorized_role.replace(role) == role {
        return;
    }
    let mut contents = CACHE.contents.borrow_mut();
    // An entry that was loaded anew meanwhile may have other rules.
    if let Some(entry) = contents.entries.get_mut(namespace.name().as_bytes())
        && std::ptr::eq(&*entry.namespace, namespace)
    {
        let former = entry.access.take();
        entry.access = namespace.slot().ok().flatten().map(|slot| {
            let generation = slot.handle().generation;
            let former = former.filter(|former| std::ptr::eq(former.hot, slot.hot) && former.generation == generation);
            QuickAccess {
                role,
                hot: slot.hot,
                view: slot.view,
                generation,
                count: former.map_or_else(|| issued::count_for(&slot), |former| former.count),
                counter: match namespace.definition.kind.has_ranges() {
                    true if namespace.cache > 1 => QuickCounter::Cached,
                    true => QuickCounter::Plain,
                    false => QuickCounter::Other,
                },
                has_key: namespace.definition.is_hidden(),
                has_plain_text: namespace.form.is_always_ascii() || text::is_utf8(),
                id_max: namespace.id_max,
                tracked_in: Cell::new(0),
            }
        });
    }
}

#[inline(always)]
pub fn is_stale(site: &Site) -> bool {
    CACHE.at(site).is_stale.get()
}

pub fn get(name: &str) -> Result<Rc<Namespace>> {
    invalidation::hear_changes();
    if CACHE.is_of_standby.get() != transaction::on_standby() {
        CACHE.is_of_standby.set(!CACHE.is_of_standby.get());
        require_for_quick_path(CACHE.has_asked.get());
        invalidate();
    }
    if CACHE.is_stale.replace(false) {
        CACHE.contents.borrow_mut().empty();
    }
    if let Some(entry) = CACHE.contents.borrow().entries.get(name.as_bytes()) {
        return Ok(entry.namespace.clone());
    }
    // Before the load, so that a change during it is not missed.
    watch(super::namespaces_table()?.0);
    let namespace = Rc::new(Namespace::load(name)?);
    let entry = Entry { access: None, namespace: namespace.clone() };
    CACHE.contents.borrow_mut().entries.insert(namespace.name().bytes().collect(), entry);
    Ok(namespace)
}
