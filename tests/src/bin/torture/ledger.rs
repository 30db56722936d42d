//! Every ID that any client has seen.

use crate::fleet::NAMES;
use id_gen_tests::{Failure, GRANTED, PASSING_STATES};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, MutexGuard};

/// How a statement got its IDs.
#[derive(Clone, Copy)]
pub enum Calls {
    /// One call of `id_next_int64`.
    One,
    /// A call of `id_next_int64` for each row of `generate_series`.
    Many,
    Batch,
}

#[derive(Default)]
pub struct Ledger(Mutex<Pages>);

/// How many IDs there are, by server and kind.
#[derive(Clone, Copy, Default)]
pub struct Counts([[u64; GRANTED.len()]; NAMES.len()]);

#[derive(Default)]
struct Pages {
    seen: [Runs; GRANTED.len()],
    counts: Counts,
    /// How many IDs there are, by kind and `Calls`.
    by_calls: [[u64; 3]; GRANTED.len()],
    failure_counts: BTreeMap<String, u64>,
    last_failures: BTreeMap<(&'static str, &'static str), Failure>,
    first_offence: Option<String>,
    expects_refusals: bool,
}

/// A set of IDs, as runs of consecutive ones: from the first of each to its last and its server.
#[derive(Default)]
struct Runs(BTreeMap<i64, (i64, usize)>);

impl Runs {
    /// Fails with an ID that is already here, and the server that issued it.
    fn insert(&mut self, first: i64, last: i64, server: usize) -> Result<(), (i64, usize)> {
        match self.0.range_mut(..=last).next_back() {
            Some((&start, &mut (end, issuer))) if end >= first => return Err((start.max(first), issuer)),
            Some((_, (end, issuer))) if *end + 1 == first && *issuer == server => *end = last,
            _ => drop(self.0.insert(first, (last, server))),
        }
        Ok(())
    }
}

impl Counts {
    pub fn total(&self) -> u64 {
        self.0.as_flattened().iter().sum()
    }

    /// Each server and kind that has issued nothing since.
    pub fn stalled_since(&self, before: &Self) -> Vec<(&'static str, &'static str)> {
        let places = (0..NAMES.len()).flat_map(|server| (0..GRANTED.len()).map(move |kind| (server, kind)));
        let stalled = places.filter(|&(server, kind)| self.0[server][kind] == before.0[server][kind]);
        stalled.map(|(server, kind)| (NAMES[server], GRANTED[kind])).collect()
    }
}

impl Ledger {
    pub fn record(&self, server: usize, kind: usize, calls: Calls, ids: &[i64]) {
        let mut pages = self.pages();
        pages.counts.0[server][kind] += ids.len() as u64;
        pages.by_calls[kind][calls as usize] += ids.len() as u64;
        for run in ids.chunk_by(|one, next| one + 1 == *next) {
            if let Err((id, issuer)) = pages.seen[kind].insert(run[0], run[run.len() - 1], server) {
                let (kind, first, second) = (GRANTED[kind], NAMES[issuer], NAMES[server]);
                pages
                    .first_offence
                    .get_or_insert(format!("{kind} {id} was issued twice: by {first}, then by {second}"));
            }
        }
    }

    pub fn record_failure(&self, server: usize, kind: usize, failure: Failure) {
        let mut pages = self.pages();
        let is_expected = pages.expects_refusals && failure.state == "55000";
        if !is_expected && !PASSING_STATES.contains(&failure.state.as_str()) {
            pages
                .first_offence
                .get_or_insert(format!("{} on {} failed with {failure:?}", GRANTED[kind], NAMES[server]));
        }
        let label = if failure.state.is_empty() { "broken connection" } else { &failure.state };
        *pages.failure_counts.entry(label.into()).or_default() += 1;
        pages.last_failures.insert((NAMES[server], GRANTED[kind]), failure);
    }

    /// From a hand-over until every server issues again.
    pub fn expect_refusals(&self, are_expected: bool) {
        self.pages().expects_refusals = are_expected;
    }

    /// Fails once an ID has repeated, or a call has failed in a way that no retry mends.
    pub fn verdict(&self) -> Result<(), String> {
        self.pages().first_offence.clone().map_or(Ok(()), Err)
    }

    pub fn counts(&self) -> Counts {
        self.pages().counts
    }

    /// Whether less than a tenth of this kind's IDs, and a margin, came from a call each.
    pub fn lacks_single_calls(&self, kind: usize) -> bool {
        let [one, many, batch] = self.pages().by_calls[kind];
        (one + many) * 1000 < (one + many + batch) * 102
    }

    pub fn last_failures(&self) -> String {
        format!("The last failures: {:#?}", self.pages().last_failures)
    }

    pub fn figures(&self) -> String {
        let pages = self.pages();
        let all = [0, 1, 2].map(|calls| pages.by_calls.iter().map(|counts| counts[calls]).sum());
        let mut text = format!("\n{:<10}{:>12}{:>14}{:>8}{:>12}\n", "kind", "IDs", "single calls", "share", "alone");
        for (kind, [one, many, batch]) in GRANTED.into_iter().zip(pages.by_calls).chain([("all", all)]) {
            let (singles, total) = (one + many, one + many + batch);
            let percent = 100.0 * singles as f64 / total as f64;
            writeln!(text, "{kind:<10}{total:>12}{singles:>14}{percent:>7.1}%{one:>12}").unwrap();
        }
        let by_server: Vec<(&str, u64)> =
            NAMES.into_iter().zip(pages.counts.0.map(|kinds| kinds.iter().sum())).collect();
        format!(
            "{text}\nA single call is one of id_next_int64: alone in its statement, or else over generate_series.\n\
             The other IDs came from id_next_batch_int64.\n\
             IDs by server: {by_server:?}\nFailed statements: {:?}",
            pages.failure_counts
        )
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::Runs;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};
    use std::collections::HashSet;

    #[test]
    fn runs_find_exactly_the_repeats_that_a_set_finds() {
        let mut random = StdRng::seed_from_u64(1);
        let (mut runs, mut set) = (Runs::default(), HashSet::new());
        let mut repeats = 0;
        for _ in 0..2000 {
            let first = random.random_range(0..5000);
            let last = first + random.random_range(0..8);
            match runs.insert(first, last, random.random_range(0..2)) {
                Ok(()) => assert!((first..=last).all(|id| set.insert(id))),
                Err((id, _)) => {
                    assert!((first..=last).contains(&id) && set.contains(&id));
                    repeats += 1;
                }
            }
        }
        assert!((100..1900).contains(&repeats));
    }
}
