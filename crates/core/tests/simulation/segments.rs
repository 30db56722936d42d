//! One server's buffer of a SEGMENT or SERIAL namespace.

use crate::ledger::{Event, Ledger};
use id_gen_core::authority::member::Need;
use id_gen_core::segment::{Buffer, PeriodView};
use id_gen_core::sizing::adapted_size;
use std::collections::BTreeMap;

const STEP: i64 = 3;
/// Small beside the widest margin, which keeps two promotions apart only by chance.
const SIZE_MAX: i64 = 5000;
const CAP: i64 = 1 << 60;

#[derive(Default)]
pub struct Segments {
    buffer: Buffer,
    periods: PeriodView,
    wanted_period: Option<i32>,
    awaited: Option<u64>,
    last_size: i64,
    granted_at_ms: i64,
    /// What the next ID of each period must exceed.
    floors: BTreeMap<i32, i64>,
}

impl Segments {
    /// Returns whether the caller got any ID.
    pub fn call(&mut self, period: i32, want: i64, ledger: &mut Ledger) -> bool {
        self.buffer.turn();
        let view = self.periods.read().filter(|view| view.period == period);
        let run = view.and_then(|view| self.periods.take(&self.buffer, view, want, CAP));
        if run.is_none() || self.buffer.take_prefetch() {
            self.wanted_period = Some(period);
        }
        let Some(run) = run else { return false };
        let floor = self.floors.insert(period, run.last()).unwrap_or(0);
        assert!(run.first > floor && run.count <= want, "{run:?} follows {floor} in period {period}");
        run.ids().for_each(|counter| ledger.record_counter(period, counter));
        true
    }

    /// As `id_gen.advance`, `by` IDs past the last one issued. Returns the period, and the counter to lift its mark to.
    pub fn advance(&mut self, by: i64) -> Option<(i32, i64)> {
        let view = self.periods.read().unwrap();
        let floor = self.floors.get_mut(&view.period)?;
        *floor += by;
        self.buffer.skip_past(*floor + view.offset);
        Some((view.period, *floor))
    }

    /// Gives up on any earlier request.
    pub fn next_need(&mut self, number: u64, clock_ms: i64) -> Option<Need> {
        let period = self.wanted_period?;
        let high_water = self.periods.high_water(&self.buffer, period);
        if high_water.is_some() && self.buffer.has_next() {
            return None;
        }
        self.awaited = Some(number);
        let size_wanted = adapted_size(self.last_size, (clock_ms - self.granted_at_ms) * 100).min(SIZE_MAX);
        let buffered = high_water.max(self.floors.get(&period).copied());
        Some(Need { period, buffered, step: STEP, batch: 0, size_wanted, cap: CAP })
    }

    pub fn apply(&mut self, number: u64, period: i32, (first, last): (i64, i64), clock_ms: i64, ledger: &mut Ledger) {
        if self.awaited.take_if(|awaited| *awaited == number).is_none() {
            return;
        }
        if self.periods.high_water(&self.buffer, period).is_none() && self.floors.contains_key(&period) {
            ledger.tally.note(Event::PeriodRevisited);
        }
        self.periods.offer(&self.buffer, period, first, last);
        (self.wanted_period, self.last_size, self.granted_at_ms) = (None, last - first + 1, clock_ms);
    }
}
