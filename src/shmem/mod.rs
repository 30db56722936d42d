//! What the server's processes share.
//!
//! Locking rules:
//! - Issuing an ID that is buffered takes no lock: the counters are atomics, from the core crate.
//! - One LWLock guards every `Locked` field and every insertion into a table. It is held for a few
//!   instructions, and never across a call into PostgreSQL.
//! - Only a database's keeper offers segments, closes buffers, opens and seals counters, and answers demands.
//! - A freed slot passes to another occupant once no process has it pinned. Only the quick path uses one without a
//!   pin, and then checks its generation.
//!
//! All capacities are fixed when the server starts.

mod asked;
pub mod backlog;
pub mod clients;
pub mod database;
pub mod demand;
pub mod ended_takers;
pub mod issued;
pub mod mailbox;
mod packed;
pub mod pin;
pub mod positions;
pub mod slots;
pub mod stats;
mod table;
pub mod takers;

pub use database::{Attached, Database};
pub use slots::{LeaseKey, NamespaceKey, PinnedLease, PinnedNamespace};
pub use stats::Count;

use crate::pg::{Arena, Local, Oid, memory, process, time};
use crate::settings;
use id_gen_core::{Error, Result};
use slots::{HotLine, LeaseSlot, NamespaceSlot};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32};
use table::SlotTable;

#[derive(Clone, Copy)]
struct Shared {
    databases: SlotTable<(), Database>,
    namespaces: SlotTable<NamespaceKey, NamespaceSlot, HotLine>,
    leases: SlotTable<LeaseKey, LeaseSlot>,
    positions: &'static [positions::Entry],
    asked: asked::Asked,
    mailbox: &'static [mailbox::Slot],
    backlog: &'static [backlog::Slot],

    started_at_us: i64,
}

/// What the server has once.
#[derive(Default)]
pub struct Server {
    /// It orders the 128-bit IDs.
    pub ordered: slots::OrderedCounter,
    pub launcher: LauncherState,
    /// When a waiting backend last tried to start keepers, by the steady clock. One try serves all databases.
    pub keepers_tried_at_ms: AtomicI64,
    clients: AtomicU32,
}

#[derive(Default)]
pub struct LauncherState {
    pub is_running: AtomicBool,
    /// One has been started, or none is needed.
    pub is_settled: AtomicBool,
    /// When a process last tried to start one, by the steady clock; 0 for never.
    pub tried_at_ms: AtomicI64,
    /// Every database has been given a turn since the server started.
    pub has_visited_all: AtomicBool,
}

static SHARED: Local<Cell<Option<Shared>>> = Local::new(Cell::new(None));
static SERVER: Local<Cell<Option<&'static Server>>> = Local::new(Cell::new(None));

pub fn request() {
    memory::request(carve);
}

fn carve(arena: &mut Arena) {
    let namespaces = settings::MAX_NAMESPACES.get() as usize;
    // A database or a layout in use has a namespace, and nearly always several.
    let databases_or_layouts = (namespaces / 4).max(256);
    SERVER.set(arena.take(1, |_| Default::default()).first());
    issued::carve(arena);
    takers::carve(arena);
    let views = arena.take(namespaces, |_| Default::default());
    SHARED.set(Some(Shared {
        databases: SlotTable::carve(arena, databases_or_layouts, |_| Default::default()),
        namespaces: SlotTable::carve(arena, namespaces, |at| HotLine::new(&views[at])),
        leases: SlotTable::carve(arena, databases_or_layouts, |_| Default::default()),
        positions: arena.take(positions::LAYOUTS_MAX, |_| Default::default()),
        asked: asked::Asked::carve(arena, namespaces),
        mailbox: arena.take(process::max_connections(), |_| Default::default()),
        backlog: arena.take(backlog::SLOTS, |_| Default::default()),

        started_at_us: time::now_us(),
    }));
}

fn shared() -> Result<Shared> {
    SHARED.get().ok_or_else(not_preloaded)
}

#[cold]
pub fn not_preloaded() -> Error {
    Error::wrong_state(
        "id_gen is not in shared_preload_libraries",
        "Add shared_preload_libraries = 'id_gen' to postgresql.conf, keeping any libraries already there, and \
             restart the server.",
    )
}

#[inline]
pub fn server() -> Option<&'static Server> {
    SERVER.get()
}

/// When the server last started, or began to recover from a crash.
pub fn started_at_us() -> Result<i64> {
    shared().map(|shared| shared.started_at_us)
}

pub fn require_preloaded() -> Result<()> {
    shared().map(drop)
}

/// How many namespace slots belong to other databases that still exist, and how many slots there are.
pub fn namespace_slot_usage() -> Result<(usize, usize)> {
    let namespaces = shared()?.namespaces;
    let is_other = |oid: &Oid| *oid != process::database() && process::database_name(*oid).is_some();
    Ok((namespaces.owners().filter(is_other).count(), namespaces.capacity()))
}
