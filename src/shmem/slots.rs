//! The shared state of one namespace, and of one layout's lease.

use super::demand::Demand;
use super::pin::{Handle, Pinned};
use super::stats::Stats;
use super::table::Hot;
use crate::pg::{Locked, Oid};
use arrayvec::ArrayString;
use id_gen_core::authority::give_back::Tail;
use id_gen_core::definition::NAME_BYTES_MAX;
use id_gen_core::lease::Ring;
use id_gen_core::lease::holder::Holder;
use id_gen_core::occupancy::Occupancy;
use id_gen_core::ordered;
use id_gen_core::segment::{Buffer, PeriodView};
use id_gen_core::snowflake::Counter;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

/// A new registry table has a new OID, and a new registration a new incarnation: neither meets a stale slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct NamespaceKey {
    pub registry: Oid,
    pub incarnation: i64,
    pub name: ArrayString<NAME_BYTES_MAX>,
}

/// All the shared memory that a plain counter's quick call touches.
#[repr(align(64))]
pub struct HotLine {
    pub buffer: Buffer,
    /// The IDs that no process has counted by itself.
    pub shared_count: AtomicU64,
    pub occupancy: Occupancy,
    /// In an array of its own, as it does not fit this line.
    pub view: &'static PeriodView,
}

impl HotLine {
    pub(super) fn new(view: &'static PeriodView) -> Self {
        Self { buffer: Buffer::default(), shared_count: AtomicU64::new(0), occupancy: Occupancy::default(), view }
    }
}

impl Hot for HotLine {
    fn occupancy(&self) -> &Occupancy {
        &self.occupancy
    }

    fn reset(&self) {
        self.buffer.reset();
        self.view.reset();
    }
}

pub type NamespaceHandle = Handle<NamespaceKey, NamespaceSlot>;
pub type PinnedNamespace = Pinned<NamespaceKey, NamespaceSlot>;
pub type PinnedLease = Pinned<LeaseKey, LeaseSlot>;

pub const NOT_POLLED: i64 = i64::MIN;

pub struct NamespaceSlot {
    pub hot: &'static HotLine,
    pub stats: Stats,
    pub demand: Demand,
    pub reservations: Locked<Reservations>,
    /// A hash of the coordinator setting under which the definition was last found to agree.
    pub verified_under: AtomicU64,
    /// No open transaction has an ID up to here. `NOT_POLLED` until someone asks for the horizon.
    pub settled: AtomicI64,
}

impl NamespaceSlot {
    pub(super) fn new(hot: &'static HotLine) -> Self {
        let stats = Stats::new(&hot.shared_count);
        stats.reset();
        let issued_before = stats.issued.get();
        Self {
            hot,
            stats,
            demand: Demand::default(),
            reservations: Locked::new(Reservations { issued_before, ..Reservations::default() }),
            verified_under: AtomicU64::new(0),
            settled: AtomicI64::new(NOT_POLLED),
        }
    }
}

impl std::ops::Deref for NamespaceSlot {
    type Target = HotLine;

    #[inline]
    fn deref(&self) -> &HotLine {
        self.hot
    }
}

/// Callers say what to reserve, as they may see changes of their own that the keeper cannot.
#[derive(Clone, Copy, Default)]
pub struct Want {
    pub period: i32,
    pub step: i64,
    pub cap: i64,
    /// What a waiting batch still needs.
    pub batch: i64,
}

#[derive(Clone, Copy, Default)]
pub struct Reservations {
    pub want: Want,
    /// The period and cap under which the authority had nothing left.
    pub used_up: Option<(i32, i64)>,
    /// `Issued` and the steady clock at the last grant.
    pub issued_before: u64,
    pub last_at_ms: i64,
    /// What this or a later keeper may give back. None if the last grant was a coordinator's.
    pub tail: Option<Tail>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LeaseKey {
    pub registry: Oid,
    pub ring: Ring,
}

pub type SharedCounter = Counter<&'static [AtomicI64]>;

#[repr(C, align(64))]
pub struct LeaseSlot {
    pub counter: SharedCounter,
    pub demand: Demand,
    pub holder: Locked<Holder>,
    /// One more than the generation of the counter that a caller wants replaced.
    pub switch_from: AtomicU64,
    /// The step back that the clock is in has been counted.
    pub is_step_counted: AtomicBool,
    /// By the steady clock; 0 for never.
    pub stepped_at_ms: AtomicI64,
    pub lost_at_ms: AtomicI64,
}

impl LeaseSlot {
    pub(super) fn new(counter: SharedCounter) -> Self {
        let (demand, holder, switch_from, is_step_counted, stepped_at_ms, lost_at_ms) = Default::default();
        Self { counter, demand, holder, switch_from, is_step_counted, stepped_at_ms, lost_at_ms }
    }
}

#[derive(Default)]
#[repr(align(64))]
pub struct OrderedCounter(pub ordered::Counter);
