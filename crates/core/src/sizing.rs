//! How many IDs a reservation asks for, and which ones it gets.

use serde::{Deserialize, Serialize};

/// How long a segment should last.
const TARGET_MS: i64 = 4000;
const GROWTH_MAX: i64 = 8;
/// A buffer holds two segments at most, so 1% of what remains.
const SHARE_OF_REMAINING: i64 = 200;
/// How many of the last reservations a failover is assumed to have lost.
const RESERVATIONS_LOST: i64 = 4;
/// The margin after a failover varies by up to this many times its least size.
const MARGIN_SPREAD: i64 = 100;
/// For this long after a mark was written, its margin grows with the clock.
const FRESH_MS: i64 = 300_000;
/// A smaller spread would grow more slowly than IDs are issued.
const TIMED_SPREAD_MIN: i64 = 100_000_000;
/// Anyone with a table can store a value this high as a marker.
const MARKER_MIN: i64 = 1 << 62;

/// The size at which the next segment lasts `TARGET_MS`, given how many IDs were issued since the last was granted.
pub fn adapted_size(issued: i64, within_ms: i64) -> i64 {
    (issued.saturating_mul(TARGET_MS) / within_ms.max(1)).min(issued.saturating_mul(GROWTH_MAX))
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    /// The greatest ID that the asker has used, which its grant must exceed.
    pub high_water: i64,
    /// The namespace's step, or more for a batch.
    pub size_min: i64,
    pub size_wanted: i64,
    pub cap: i64,
}

impl Order {
    /// The first and last ID to grant above `mark`; none if the capacity is used up.
    pub fn range_above(&self, mark: i64) -> Option<(i64, i64)> {
        let mark = mark.max(self.high_water);
        let remaining = self.cap.saturating_sub(mark);
        let size = self.size_wanted.min(remaining / SHARE_OF_REMAINING).max(self.size_min).min(remaining);
        (size > 0).then(|| (mark + 1, mark + size))
    }
}

/// What may differ between two copies of one mark that are promoted or restored.
#[derive(Clone, Copy)]
pub struct Occasion {
    /// The time since the mark was written.
    pub age_ms: i64,
    pub random: u64,
    /// How many counters are estimated to have been issued above the mark.
    pub lost: i64,
}

/// The margin to leave above a mark whose last changes may have been lost with the WAL.
///
/// Another copy of the mark may have been used before. A counter that starts below that one's IDs reaches them in the
/// end, so where there is room a later copy starts higher. Chance does the rest.
pub fn failover_skip(mark: i64, last_size: i64, cap: i64, skip_min: i64, occasion: Occasion) -> i64 {
    let hundredth = cap.saturating_sub(mark).max(0) / 100;
    let least = last_size.saturating_mul(RESERVATIONS_LOST).max(skip_min).min(hundredth);
    let spread = least.saturating_mul(MARGIN_SPREAD).min(hundredth);
    let (by_time, by_chance_max) = match occasion.age_ms {
        _ if spread < TIMED_SPREAD_MIN => (0, spread),
        age_ms @ ..FRESH_MS => ((spread / 20 * 9 / FRESH_MS) * age_ms.max(0), spread / 20),
        _ => (spread / 2, spread / 2),
    };
    least.max(occasion.lost) + by_time + ((u128::from(occasion.random) * (by_chance_max as u128 + 1)) >> 64) as i64
}

/// The greatest value in a user's table that a counter at `position` is moved past unasked. Nothing undoes that move.
///
/// The limits lie at nine tenths of the way from `first_mark` to `cap`, at nine tenths of the rest, and so on. A move
/// stops at the next one, so it never brings a further one within reach.
pub fn passable_max(first_mark: i64, position: i64, cap: i64) -> i64 {
    let next = |limit: &i64| {
        let remaining = cap.saturating_sub(*limit);
        (remaining > 1).then(|| limit + (remaining - remaining / 10 - 1))
    };
    let limit = std::iter::successors(next(&first_mark), next).find(|limit| *limit >= position);
    limit.unwrap_or(position).min(position.max(MARKER_MIN - 1))
}
