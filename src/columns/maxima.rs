//! The greatest IDs found for one namespace, and which ones it must not be moved past.

use crate::issue::{advance, row_lock};
use crate::pg::{time, transaction_end};
use crate::registry::Namespace;
use crate::shmem::database;
use crate::store::counters;
use id_gen_core::sizing::passable_max;
use id_gen_core::{Error, Result, quoted};
use indexmap::IndexMap;
use std::collections::BTreeMap;

/// Each period that is passed gets a mark, and anyone with a table can make up dates.
const AHEAD_MS_MAX: i64 = 366 * 86_400_000;

pub(super) struct Maxima<'a> {
    pub namespace: &'a Namespace,
    periods: BTreeMap<i32, Period>,
    period_max: Option<i32>,
}

/// Its limit is fixed before anything moves, or a few columns could climb to the end in steps.
struct Period {
    position: i64,
    limit: i64,
    /// By scope.
    greatest: IndexMap<String, i64, foldhash::fast::RandomState>,
}

impl<'a> Maxima<'a> {
    pub fn new(namespace: &'a Namespace) -> Self {
        let last_day = namespace.calendar.day_at(time::now_ms() + AHEAD_MS_MAX);
        let period_max = namespace.definition.kind.numbering().zip(last_day).map(|(each, day)| each.period_of(day));
        Self { namespace, periods: BTreeMap::new(), period_max }
    }

    fn period(&mut self, period: i32) -> Result<&mut Period> {
        use std::collections::btree_map::Entry;
        let (namespace, entry) = match self.periods.entry(period) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => (self.namespace, entry),
        };
        let position = advance::position(namespace, period)?;
        let limit = match namespace.lease_key() {
            None => passable_max(namespace.first_mark(), position, namespace.cap(period)),
            Some(key) => {
                let layout = key.ring.layout;
                let issued = database::attach()?.used_lease(&key).and_then(|slot| slot.counter.last());
                let issued = issued.map_or(0, |last| layout.in_last_shard(last));
                let until_now = layout.greatest_id_at(time::now_ms()).max(issued);
                until_now.min(namespace.id_max).max(position)
            }
        };
        Ok(entry.insert(Period { position, limit, greatest: IndexMap::default() }))
    }

    /// The greatest ID that may be passed; none if that depends on its period.
    pub fn limit(&mut self) -> Result<Option<i64>> {
        self.namespace.definition.kind.numbering().is_none().then(|| Ok(self.period(0)?.limit)).transpose()
    }

    /// False if the ID is too great to be passed. One that is negative or in no period is in nobody's way.
    pub fn add(&mut self, id: i64, scope: String) -> Result<bool> {
        let numbering = self.namespace.definition.kind.numbering();
        let Some((period, counter @ 0..)) = numbering.map_or(Some((0, id)), |numbering| numbering.split(id)) else {
            return Ok(true);
        };
        if self.is_far_ahead(period) {
            return Ok(false);
        }
        let period = self.period(period)?;
        if counter <= period.limit {
            period.greatest.entry(scope).and_modify(|greatest| *greatest = counter.max(*greatest)).or_insert(counter);
        }
        Ok(counter <= period.limit)
    }

    fn is_far_ahead(&self, period: i32) -> bool {
        self.period_max.is_some_and(|period_max| period > period_max)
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

    /// Whether an ID that was found is yet to be issued. The counter is read anew, as it has moved during the scan.
    pub fn is_ahead(&self) -> Result<bool> {
        for (period, Period { greatest, .. }) in &self.periods {
            for (scope, counter) in greatest {
                let position = match self.namespace.definition.kind.locks_row() {
                    true => counters::read(self.namespace, scope, *period)?.unwrap_or(0),
                    false => advance::position(self.namespace, *period)?,
                };
                if *counter > position {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Moves locked counters with one statement, which a rollback undoes. True if any moved.
    pub fn pass_in_transaction(self) -> Result<bool> {
        let numbers: Vec<_> = (self.periods.iter())
            .flat_map(|(period, Period { greatest, .. })| {
                greatest.iter().map(|(scope, last)| (scope.as_str(), *period, *last))
            })
            .collect();
        if numbers.is_empty() {
            return Ok(false);
        }
        row_lock::allow_writing(self.namespace)?;
        transaction_end::require_replicated_commit();
        counters::pass_all(self.namespace, &numbers)
    }

    /// Moves the namespace, unless this is a dry run. Returns the greatest ID that it had not passed yet.
    pub fn pass(self, is_dry_run: bool) -> Result<Option<i64>> {
        let (namespace, mut advanced_past) = (self.namespace, None);
        for (period, Period { position, greatest, .. }) in self.periods {
            for (scope, counter) in greatest {
                // The clock has passed an older snowflake by itself, so its new floor is no news.
                let kind = &namespace.definition.kind;
                let is_news = kind.layout().is_none_or(|layout| layout.time_of(counter) >= time::now_ms());
                let is_moved = match is_dry_run {
                    true if kind.locks_row() => counter > counters::read(namespace, &scope, period)?.unwrap_or(0),
                    true => counter > position,
                    false => advance::lift(namespace, period, counter, &scope, true)?,
                };
                advanced_past = advanced_past.max((is_moved && is_news).then(|| namespace.id_of(period, counter)));
            }
        }
        Ok(advanced_past)
    }
}
