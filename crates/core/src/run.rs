//! What one take from a counter yields.

/// `count` IDs, `stride` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub first: i64,
    pub count: i64,
    pub stride: i64,
}

impl Run {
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
