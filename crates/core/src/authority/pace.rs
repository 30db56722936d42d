//! How fast a counter has moved, to estimate how far it got in history that is lost.

use serde::{Deserialize, Serialize};

/// Of 1 s, 4 s, 16 s, and so on to half a year.
const SPANS: usize = 13;
/// The lost stretch is taken to be this many times as busy as any before it.
const HEADROOM: f64 = 4.0;

/// It is stored, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pace {
    /// The time of the last grant.
    at_ms: i64,
    total: i64,
    /// For each span, the counters granted by `at_ms`, each weighed by e^(-age / span).
    counts: [i64; SPANS],
    /// The greatest earlier value of each count. The last grant stays out, as it may be given back.
    peaks: [i64; SPANS],
}

fn span_ms(at: usize) -> f64 {
    (1000_i64 << (2 * at)) as f64
}

impl Pace {
    /// For a mark that has no record: `total` counters at an even rate, up to a last segment at `at_ms`.
    pub fn even(total: i64, life_ms: i64, last_size: i64, at_ms: i64) -> Self {
        let share = |at| (span_ms(at) / life_ms.max(1) as f64).min(1.0);
        let counts = std::array::from_fn(|at| ((total as f64 * share(at)) as i64).max(last_size.min(total)));
        Self { at_ms, total, counts, peaks: counts }
    }

    pub fn add(&mut self, count: i64, now_ms: i64) {
        let passed_ms = now_ms.saturating_sub(self.at_ms).max(0) as f64;
        for (at, (weighed, peak)) in self.counts.iter_mut().zip(&mut self.peaks).enumerate() {
            *peak = (*peak).max(*weighed);
            *weighed = ((*weighed as f64 * (-passed_ms / span_ms(at)).exp()).round() as i64).saturating_add(count);
        }
        (self.total, self.at_ms) = (self.total.saturating_add(count), now_ms);
    }

    /// For counters that were granted last, and not used.
    pub fn subtract(&mut self, count: i64) {
        self.counts.iter_mut().chain([&mut self.total]).for_each(|each| *each = each.saturating_sub(count).max(0));
    }

    /// The same history, for a mark that may have been lost at any time in it.
    pub fn undated(self) -> Self {
        Self { at_ms: 0, ..self }
    }

    /// Several times what was granted in the busiest stretch as long as the time since the last grant.
    pub fn estimate(&self, now_ms: i64) -> i64 {
        // A clock that went back says nothing of how long that was.
        let stretch_ms = u64::try_from(now_ms.saturating_sub(self.at_ms)).map_or(f64::INFINITY, |ms| ms as f64);
        // At the end of a stretch, each of its counters still weighs e^(-stretch / span), so each span gives a bound.
        let bound = |at: usize| self.peaks[at].max(self.counts[at]).max(1) as f64 * (stretch_ms / span_ms(at)).exp();
        ((0..SPANS).map(bound).fold(self.total.max(0) as f64, f64::min) * HEADROOM) as i64
    }
}
