//! One server's buffer of a SEGMENT or SERIAL namespace.

use crate::database::{CAP, Database};
use crate::ledger::{Event, Ledger};
use id_gen_core::Result;
use id_gen_core::authority::give_back::{self, Tail};
use id_gen_core::authority::member::Need;
use id_gen_core::authority::storage::Storage;
use id_gen_core::segment::{Buffer, PeriodView};
use id_gen_core::sizing::adapted_size;
use std::collections::BTreeMap;

const STEP: i64 = 3;
/// Small beside the widest margin, which keeps two promotions apart only by chance.
const SIZE_MAX: i64 = 5000;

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
    tail: Option<Tail>,
    /// The tail once the awaited grant is offered.
    awaited_tail: Option<Tail>,
    /// The tail whose buffer was last closed by a give-back that then failed.
    dropped: Option<Tail>,
}

impl Segments {
    /// Returns whether the caller got any ID.
    pub fn call(&mut self, period: i32, want: i64, ledger: &mut Ledger) -> bool {
        self.periods.turn(&self.buffer);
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
        (self.awaited, self.awaited_tail) = (Some(number), None);
        let size_wanted = adapted_size(self.last_size, (clock_ms - self.granted_at_ms) * 100).min(SIZE_MAX);
        let buffered = high_water.max(self.floors.get(&period).copied());
        Some(Need { period, buffered, step: STEP, batch: 0, size_wanted, cap: CAP })
    }

    /// In the transaction that has reserved the awaited range from this server's own mark.
    pub fn note_tail(&mut self, database: &mut Database, period: i32, range: (i64, i64)) -> Result<()> {
        let numbers = database.numbers();
        self.awaited_tail = give_back::tail_after(database, &numbers, period, range, self.tail)?;
        Ok(())
    }

    /// As a keeper that leaves. The tail is kept, so that a later keeper tries the same one again.
    pub fn give_back(&mut self, database: &mut Database, ledger: &mut Ledger) {
        let (Some(tail), numbers) = (self.tail, database.numbers()) else { return };
        let mut is_closed = false;
        let close = || self.periods.close(&self.buffer).inspect(|_| is_closed = true);
        match database.savepoint(|database| give_back::give_back(database, &numbers, tail, "", close)) {
            Ok(Some(range)) => {
                let spent = self.floors.get(&tail.period).copied().unwrap_or(0);
                // A caller in another period turns the buffer past what was dropped, and takes nothing.
                let follows_dropped = |dropped: Tail| (dropped.period, dropped.last + 1) == (tail.period, range.0);
                assert!(
                    range.0 == tail.first.max(spent + 1)
                        || range.0 > spent && self.dropped.is_some_and(follows_dropped),
                    "{range:?} is given back of {tail:?} after {spent}"
                );
                ledger.record_give_back(tail.period, range);
            }
            Ok(None) => ledger.tally.note(Event::GiveBackRefused),
            Err(_) => {
                self.dropped = is_closed.then_some(tail).or(self.dropped);
                ledger.tally.note(Event::RequestFailed);
            }
        }
    }

    pub fn apply(&mut self, number: u64, period: i32, (first, last): (i64, i64), clock_ms: i64, ledger: &mut Ledger) {
        if self.awaited.take_if(|awaited| *awaited == number).is_none() {
            return;
        }
        if self.periods.high_water(&self.buffer, period).is_none() && self.floors.contains_key(&period) {
            ledger.tally.note(Event::PeriodRevisited);
        }
        self.periods.offer(&self.buffer, period, first, last);
        self.tail = self.awaited_tail;
        (self.wanted_period, self.last_size, self.granted_at_ms) = (None, last - first + 1, clock_ms);
    }
}
