//! The shared state of one namespace, and of one layout's lease.

use super::demand::Demand;
use super::stats::{Issued, Stats};
use crate::pg::Oid;
use crate::pg::memory::Locked;
use arrayvec::ArrayString;
use id_gen_core::definition::NAME_BYTES_MAX;
use id_gen_core::lease::Ring;
use id_gen_core::lease::holder::Holder;
use id_gen_core::ordered::Stamps;
use id_gen_core::segment::{Buffer, PeriodView};
use id_gen_core::snowflake::Counter;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

/// A new registry table has a new OID, and a new registration a new incarnation: neither meets a stale slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NamespaceKey {
    pub registry: Oid,
    pub incarnation: i64,
    pub name: ArrayString<NAME_BYTES_MAX>,
}

/// All the shared memory that a plain counter's quick call touches.
#[derive(Default)]
#[repr(align(64))]
pub struct HotLine {
    pub buffer: Buffer,
    pub issued: Issued,
}

pub struct NamespaceSlot {
    pub hot: &'static HotLine,
    pub stats: Stats,
    pub view: PeriodView,
    pub demand: Demand,
    pub claims: Locked<Claims>,
    /// A hash of the coordinator setting under which the definition was last found to agree.
    pub verified_under: AtomicU64,
}

impl NamespaceSlot {
    pub(super) fn new(hot: &'static HotLine) -> Self {
        let stats = Stats::new(&hot.issued);
        stats.reset();
        Self {
            hot,
            stats,
            view: PeriodView::default(),
            demand: Demand::default(),
            claims: Locked::default(),
            verified_under: AtomicU64::new(0),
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

/// Callers say what to claim, as they may see changes of their own that the keeper cannot.
#[derive(Clone, Copy, Default)]
pub struct Want {
    pub period: i32,
    pub step: i64,
    pub cap: i64,
    /// What a waiting batch still needs.
    pub batch: i64,
}

#[derive(Clone, Copy, Default)]
pub struct Claims {
    pub want: Want,
    /// The period and cap under which the authority had nothing left.
    pub used_up: Option<(i32, i64)>,
    pub last_size: i64,
    pub last_at_ms: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LeaseKey {
    pub registry: Oid,
    pub ring: Ring,
}

#[derive(Default)]
#[repr(C, align(64))]
pub struct LeaseSlot {
    pub counter: Counter,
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

#[derive(Default)]
#[repr(align(64))]
pub(super) struct ServerStamps(pub Stamps);
