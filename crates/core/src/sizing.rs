//! How many IDs a claim asks for, and which ones it gets.

use serde::{Deserialize, Serialize};

/// How long a segment should last.
const TARGET_MS: i64 = 4000;
const GROWTH_MAX: i64 = 8;
/// A crash loses two segments at most, so 1% of what remains.
const SHARE_OF_REMAINING: i64 = 200;
/// How many of the last claims a failover is assumed to have lost.
const CLAIMS_LOST: i64 = 4;

/// The size at which the next segment lasts `TARGET_MS`, given how long the last one took.
pub fn adapted_size(last_size: i64, lasted_ms: i64) -> i64 {
    (last_size.saturating_mul(TARGET_MS) / lasted_ms.max(1)).min(last_size.saturating_mul(GROWTH_MAX))
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Order {
    /// The greatest ID that the claimant has used, which its grant must exceed.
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

/// The margin to leave above a mark whose last changes may have been lost with the WAL.
pub fn failover_skip(mark: i64, last_size: i64, cap: i64, skip_min: i64) -> i64 {
    let remaining = cap.saturating_sub(mark).max(0);
    last_size.saturating_mul(CLAIMS_LOST).max(skip_min).min(remaining / 100)
}
