//! What one take from a counter yields.

/// `count` IDs, `stride` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub first: i64,
    pub count: i64,
    pub stride: i64,
}

impl Run {
    pub const NONE: Self = Self { first: 1, count: 0, stride: 1 };

    /// The IDs above `past` and up to `last`, which may be none.
    pub fn between(past: i64, last: i64) -> Self {
        if past < last { Self::consecutive(past + 1, last.saturating_sub(past)) } else { Self::NONE }
    }

    pub fn consecutive(first: i64, count: i64) -> Self {
        Self { first, count, stride: 1 }
    }

    pub fn ids(self) -> impl Iterator<Item = i64> {
        (0..self.count).map(move |index| self.first + index * self.stride)
    }

    pub fn last(self) -> i64 {
        self.first + (self.count - 1) * self.stride
    }
}
