//! The greatest IDs found for one namespace, and which ones it must not be moved past.

use crate::generator::advance;
use crate::pg::time;
use crate::registry::Namespace;
use crate::shmem::database;
use id_gen_core::error::quoted;
use id_gen_core::sizing::passable_max;
use id_gen_core::{Error, Result};
use std::collections::BTreeMap;

/// Each period that is passed gets a mark, and anyone with a table can make up dates.
const AHEAD_MS_MAX: i64 = 366 * 86_400_000;

pub(super) struct Maxima<'a> {
    pub namespace: &'a Namespace,
    periods: BTreeMap<i32, Period>,
}

/// Its limit is fixed before anything moves, or a few columns could climb to the end in steps.
struct Period {
    position: i64,
    limit: i64,
    greatest: Option<i64>,
}

impl<'a> Maxima<'a> {
    pub fn new(namespace: &'a Namespace) -> Self {
        Self { namespace, periods: BTreeMap::new() }
    }

    fn period(&mut self, period: i32) -> Result<&mut Period> {
        use std::collections::btree_map::Entry;
        let (namespace, entry) = match self.periods.entry(period) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => (self.namespace, entry),
        };
        let position = advance::position(namespace, period)?;
        let limit = match namespace.lease_key() {
            None => passable_max(position, namespace.cap(period)),
            Some(key) => {
                let layout = key.ring.layout;
                let later = layout.least_id(layout.next_tick_after(time::now_ms()));
                let issued = database::attach()?.used_lease(&key).and_then(|slot| slot.counter.last());
                let until_now = later.map_or(layout.greatest_id(), |later| later - 1).max(issued.unwrap_or(0));
                until_now.min(namespace.id_max).max(position)
            }
        };
        Ok(entry.insert(Period { position, limit, greatest: None }))
    }

    /// The greatest ID that may be passed; none if that depends on its period.
    pub fn limit(&mut self) -> Result<Option<i64>> {
        self.namespace.definition.kind.numbering().is_none().then(|| Ok(self.period(0)?.limit)).transpose()
    }

    /// False if the ID is too great to be passed. One that is negative or in no period is in nobody's way.
    pub fn add(&mut self, id: i64) -> Result<bool> {
        let numbering = self.namespace.definition.kind.numbering();
        let Some((period, counter @ 0..)) = numbering.map_or(Some((0, id)), |numbering| numbering.split(id)) else {
            return Ok(true);
        };
        if self.is_far_ahead(period) {
            return Ok(false);
        }
        let period = self.period(period)?;
        period.greatest = period.greatest.max(Some(counter).filter(|counter| *counter <= period.limit));
        Ok(counter <= period.limit)
    }

    fn is_far_ahead(&self, period: i32) -> bool {
        let last_day = self.namespace.calendar.day_at(time::now_ms() + AHEAD_MS_MAX);
        self.namespace
            .definition
            .kind
            .numbering()
            .zip(last_day)
            .is_some_and(|(numbering, day)| period > numbering.period.of(day))
    }

    /// Why `add` refused an ID.
    pub fn refusal(&self, id: i64) -> Error {
        let name = self.namespace.name();
        let period = self.namespace.definition.kind.numbering().and_then(|numbering| numbering.split(id));
        if period.is_some_and(|(period, _)| self.is_far_ahead(period)) {
            let message = format!("value {id} lies over a year in the future of namespace {}", quoted(name));
            return Error::bad_argument(
                message,
                "Correct it. If it is a true ID, repair again within a year of its date.",
            );
        }
        let harm = match self.namespace.definition.kind.layout() {
            _ if id > self.namespace.id_max => "is beyond the capacity of",
            Some(_) => "lies in the future of",
            None => "would use up most of",
        };
        Error::bad_argument(
            format!("value {id} {harm} namespace {}", quoted(name)),
            format!("If it is a true ID and not a marker, call id_gen.advance('{name}', {id})."),
        )
    }

    /// Moves the namespace, unless this is a dry run. Returns the greatest ID that it had not passed yet.
    pub fn pass(self, is_dry_run: bool) -> Result<Option<i64>> {
        let (namespace, mut advanced_past) = (self.namespace, None);
        for (period, Period { position, greatest, .. }) in self.periods {
            let Some(counter) = greatest else { continue };
            // The clock has passed an older snowflake by itself, so its new floor is no news.
            let layout = namespace.definition.kind.layout();
            let is_news = layout.is_none_or(|layout| layout.time_of(counter) >= time::now_ms());
            let is_moved = if is_dry_run { counter > position } else { advance::lift(namespace, period, counter, "")? };
            if is_moved && is_news {
                advanced_past = Some(namespace.id_of(period, counter));
            }
        }
        Ok(advanced_past)
    }
}
