//! Everything that one schedule issued, and the promises that it is held to.

use id_gen_core::layout::Layout;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Snowflake,
    SnowflakeAheadOfClock,
    SegmentId,
    ClockBehind,
    Takeover,
    LeaseLost,
    NoneFree,
    Released,
    PeriodRevisited,
    ResumedAtOnce,
    ResumedAfterSpentTime,
    Promotion,
    SecondPromotion,
    ReservationLost,
    PeriodLost,
    RenewalLost,
    RequestFailed,
    SelfGrantRefused,
    StrangerRefused,
    GivenBack,
    GiveBackRefused,
}

impl Event {
    pub const ALL: [Self; 21] = [
        Self::Snowflake,
        Self::SnowflakeAheadOfClock,
        Self::SegmentId,
        Self::ClockBehind,
        Self::Takeover,
        Self::LeaseLost,
        Self::NoneFree,
        Self::Released,
        Self::PeriodRevisited,
        Self::ResumedAtOnce,
        Self::ResumedAfterSpentTime,
        Self::Promotion,
        Self::SecondPromotion,
        Self::ReservationLost,
        Self::PeriodLost,
        Self::RenewalLost,
        Self::RequestFailed,
        Self::SelfGrantRefused,
        Self::StrangerRefused,
        Self::GivenBack,
        Self::GiveBackRefused,
    ];
}

/// How often each event happened, to show that the schedules reach it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tally(BTreeMap<Event, u64>);

impl Tally {
    pub fn note(&mut self, event: Event) {
        *self.0.entry(event).or_default() += 1;
    }

    pub fn count(&self, event: Event) -> u64 {
        self.0.get(&event).copied().unwrap_or(0)
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(event, count)| *self.0.entry(event).or_default() += count);
    }
}

#[derive(Default)]
pub struct Ledger {
    pub tally: Tally,
    snowflakes: BTreeSet<i64>,
    /// The latest ID time under each worker ID.
    pub used_ms: BTreeMap<i32, i64>,
    counters: BTreeSet<(i32, i64)>,
}

impl Ledger {
    pub fn record_snowflake(&mut self, layout: &Layout, id: i64) {
        let parts = layout.parts(id).unwrap();
        assert!(self.snowflakes.insert(id), "snowflake {id} was issued twice: {parts:?}");
        let used_ms = self.used_ms.entry(parts.worker_id).or_default();
        *used_ms = parts.unix_ms.max(*used_ms);
        self.tally.note(Event::Snowflake);
    }

    pub fn record_give_back(&mut self, period: i32, (first, last): (i64, i64)) {
        let issued = self.counters.range((period, first)..=(period, last)).next();
        assert_eq!(issued, None, "an issued ID is given back with {first}..{last}");
        self.tally.note(Event::GivenBack);
    }

    pub fn record_counter(&mut self, period: i32, counter: i64) {
        assert!(self.counters.insert((period, counter)), "{counter} was issued twice in period {period}");
        self.tally.note(Event::SegmentId);
    }
}
