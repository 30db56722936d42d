//! The lock-free double buffer that hands out granted ranges.
//!
//! A backend may pause between any two instructions, so `cursor` and `limit` only ever rise, and
//! the cursor enters a range before the limit admits it.
//!
//! The one exception is `PeriodView::close`, after which a lower limit may follow. It runs only between turns and
//! batches. A take of one ID may sleep through it: the cursor comes back to the value that such a take expects only
//! when the ID after that value has been granted anew.

use crate::Run;
use crate::atomic::{AtomicI64, AtomicU64, SeqCst};

const NOTHING: i64 = -1;
const PREFETCH_AT_TENTHS: i64 = 7;
/// In `PeriodView::users`.
const CLOSING: u64 = 1 << 63;

/// Maps a cursor to its closed form, which is below `NOTHING`, and back.
fn mirrored(cursor: i64) -> i64 {
    (NOTHING - 2).wrapping_sub(cursor)
}

/// Any number of processes may take; one at a time may `offer`.
#[repr(C)]
pub struct Buffer {
    /// The last ID taken or skipped; `mirrored` from a close until the next turn or skip.
    cursor: AtomicI64,
    /// The last ID of the current range.
    limit: AtomicI64,
    prefetch_at: AtomicI64,
    next_first: AtomicI64,
    next_last: AtomicI64,
}

impl Default for Buffer {
    fn default() -> Self {
        Self {
            cursor: AtomicI64::new(NOTHING),
            limit: AtomicI64::new(NOTHING),
            prefetch_at: AtomicI64::new(i64::MAX),
            next_first: AtomicI64::new(0),
            next_last: AtomicI64::new(NOTHING),
        }
    }
}

impl Buffer {
    /// Empties it for another namespace. Only `take` may run meanwhile: see `Occupancy`.
    pub fn reset(&self) {
        self.limit.store(NOTHING, SeqCst);
        self.cursor.store(NOTHING, SeqCst);
        self.prefetch_at.store(i64::MAX, SeqCst);
        self.offer(0, NOTHING);
    }

    /// Takes up to `want` IDs from the current range, none of them above `cap`.
    #[inline]
    pub fn take(&self, want: i64, cap: i64) -> Option<Run> {
        let mut cursor = self.cursor.load(SeqCst);
        loop {
            let limit = self.limit.load(SeqCst).min(cap);
            if cursor >= limit || cursor < NOTHING {
                return None;
            }
            let last = cursor.saturating_add(want).min(limit);
            match self.cursor.compare_exchange(cursor, last, SeqCst, SeqCst) {
                Ok(_) => return Some(Run::consecutive(cursor + 1, last - cursor)),
                Err(moved) => cursor = moved,
            }
        }
    }

    /// Whether 70% of the current range is used, and nobody has taken on its prefetch yet.
    #[inline]
    pub fn is_prefetch_due(&self) -> bool {
        self.cursor.load(SeqCst) >= self.prefetch_at.load(SeqCst)
    }

    /// Whether the caller should ask for the next range: true once in each.
    pub fn take_prefetch(&self) -> bool {
        self.is_prefetch_due() && self.prefetch_at.swap(i64::MAX, SeqCst) != i64::MAX
    }

    /// Makes the prefetched range current, if the current one is used up.
    pub fn turn(&self) {
        let last = self.next_last.load(SeqCst);
        let limit = self.limit.load(SeqCst);
        if last <= limit || self.cursor() < limit {
            return;
        }
        // Read after `last`: if it belongs to a later range, the cost is a gap and not a repeat.
        let first = self.next_first.load(SeqCst);
        if first > last {
            return;
        }
        self.cursor.fetch_max(first - 1, SeqCst);
        if self.limit.fetch_max(last, SeqCst) < last {
            self.prefetch_at.store(first + ((last - first) as i128 * PREFETCH_AT_TENTHS as i128 / 10) as i64, SeqCst);
        }
    }

    /// Queues a durable grant, which must lie above `high_water`.
    pub fn offer(&self, first: i64, last: i64) {
        self.next_first.store(first, SeqCst);
        self.next_last.store(last, SeqCst);
    }

    /// Whether a range with unissued IDs is queued behind the current one.
    pub fn has_next(&self) -> bool {
        self.next_last.load(SeqCst) > self.limit.load(SeqCst).max(self.cursor())
    }

    /// Makes every later ID exceed `past`. True if that passed over buffered IDs.
    pub fn skip_past(&self, past: i64) -> bool {
        self.turn();
        // A closed cursor must not come back to a value that it has had.
        past > self.cursor() && self.cursor.fetch_max(past, SeqCst) < past.min(self.next_last.load(SeqCst))
    }

    /// Drops both ranges, and returns the last ID taken or skipped. None, and no change, at the end of the integers.
    fn close(&self) -> Option<i64> {
        let closed =
            |cursor| if cursor < NOTHING { Some(cursor) } else { (cursor < i64::MAX - 1).then(|| mirrored(cursor)) };
        self.cursor.fetch_update(SeqCst, SeqCst, closed).ok()?;
        self.next_last.store(NOTHING, SeqCst);
        self.limit.store(NOTHING, SeqCst);
        self.prefetch_at.store(i64::MAX, SeqCst);
        Some(self.cursor())
    }

    /// The last ID taken or skipped.
    pub fn cursor(&self) -> i64 {
        let cursor = self.cursor.load(SeqCst);
        if cursor < NOTHING { mirrored(cursor) } else { cursor }
    }

    /// The granted IDs that are still to be taken: of the current range, and of the queued one.
    fn unissued_runs(&self) -> [Run; 2] {
        let (cursor, limit) = (self.cursor(), self.limit.load(SeqCst));
        let before_next = (self.next_first.load(SeqCst) - 1).max(limit).max(cursor);
        [Run::between(cursor, limit), Run::between(before_next, self.next_last.load(SeqCst))]
    }

    pub fn unissued(&self) -> i64 {
        self.unissued_runs().iter().map(|run| run.count).sum()
    }

    /// The greatest ID granted or skipped.
    pub fn high_water(&self) -> i64 {
        self.next_last.load(SeqCst).max(self.cursor())
    }
}

/// Which period a buffer serves. A counter restarts each period, and the clock may return to an
/// earlier one, but a buffer only rises: so it holds counter values plus an offset.
///
/// Callers turn a buffer and take batches through its view, so that the keeper can `close` it.
#[derive(Default)]
pub struct PeriodView {
    /// Odd while the other two change.
    version: AtomicU64,
    period: AtomicI64,
    offset: AtomicI64,
    /// How many callers are within a turn or a batch, and `CLOSING`.
    users: AtomicU64,
    /// One more than `floor`. Sessions' caches read it at each call, so it lies apart from the cursor.
    skipped: AtomicU64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    version: u64,
    pub period: i32,
    pub offset: i64,
}

impl PeriodView {
    /// As `Buffer::reset`.
    pub fn reset(&self) {
        self.period.store(0, SeqCst);
        self.offset.store(0, SeqCst);
        self.skipped.store(0, SeqCst);
    }

    /// `Buffer::skip_past`, which also applies to what sessions have cached.
    pub fn skip_past(&self, buffer: &Buffer, past: i64) -> bool {
        self.raise_floor(past);
        buffer.skip_past(past)
    }

    /// Drops what sessions have cached up to `past`.
    pub fn raise_floor(&self, past: i64) {
        self.skipped.fetch_max((past.max(NOTHING) as u64).wrapping_add(1), SeqCst);
    }

    /// Drops all that is buffered or cached.
    pub fn skip_all(&self, buffer: &Buffer) {
        self.skip_past(buffer, buffer.high_water());
    }

    /// A cached ID may be issued only if it exceeds this.
    #[inline]
    pub fn floor(&self) -> i64 {
        self.skipped.load(SeqCst).wrapping_sub(1) as i64
    }

    #[inline]
    pub fn read(&self) -> Option<View> {
        let version = self.version.load(SeqCst);
        let view = View { version, period: self.period.load(SeqCst) as i32, offset: self.offset.load(SeqCst) };
        (version.is_multiple_of(2) && self.version.load(SeqCst) == version).then_some(view)
    }

    /// `Buffer::take` in counter values. None too if the period changed meanwhile.
    #[inline]
    pub fn take(&self, buffer: &Buffer, view: View, want: i64, cap: i64) -> Option<Run> {
        let take = || buffer.take(want, cap.saturating_add(view.offset));
        let run = if want == 1 { take() } else { self.unless_closing(take)? }?;
        (self.version.load(SeqCst) == view.version).then_some(Run { first: run.first - view.offset, ..run })
    }

    /// `Buffer::turn`. It does nothing during a close.
    pub fn turn(&self, buffer: &Buffer) {
        if buffer.has_next() {
            self.unless_closing(|| buffer.turn());
        }
    }

    /// Whether a `turn` would help a caller that could take nothing.
    pub fn can_turn(&self, buffer: &Buffer) -> bool {
        buffer.has_next() && self.users.load(SeqCst) & CLOSING == 0
    }

    fn unless_closing<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outcome = (self.users.fetch_add(1, SeqCst) & CLOSING == 0).then(work);
        self.users.fetch_sub(1, SeqCst);
        outcome
    }

    /// Empties the buffer, and returns the last counter that was taken or skipped. Any grant above that may follow.
    /// None, and no change, if a caller is within a turn or a batch. Only the process that offers may call it.
    pub fn close(&self, buffer: &Buffer) -> Option<i64> {
        self.users.compare_exchange(0, CLOSING, SeqCst, SeqCst).ok()?;
        let cursor = buffer.close();
        self.users.fetch_and(!CLOSING, SeqCst);
        Some(cursor? - self.offset.load(SeqCst))
    }

    /// `Buffer::offer` in counter values. A new period drops what is left of the old one.
    pub fn offer(&self, buffer: &Buffer, period: i32, first: i64, last: i64) {
        if self.period.load(SeqCst) != i64::from(period) {
            self.version.fetch_add(1, SeqCst);
            let high_water = buffer.high_water();
            buffer.skip_past(high_water);
            self.period.store(period.into(), SeqCst);
            self.offset.store(high_water + 1 - first, SeqCst);
            self.version.fetch_add(1, SeqCst);
        }
        let offset = self.offset.load(SeqCst);
        buffer.offer(first + offset, last + offset);
    }

    /// The counters of `period` that may still be issued: those that are buffered, and all above them up to `cap`.
    pub fn remaining(&self, buffer: &Buffer, period: i32, cap: i64) -> [Run; 3] {
        let Some(View { offset, .. }) = self.read().filter(|view| view.period == period) else {
            return [Run::NONE, Run::NONE, Run::between(NOTHING, cap)];
        };
        let capped = |run: Run| Run::between(run.first - 1 - offset, (run.last() - offset).min(cap));
        let [current, next] = buffer.unissued_runs().map(capped);
        [current, next, Run::between(buffer.high_water() - offset, cap)]
    }

    /// `Buffer::high_water` in counter values, if the buffer serves `period`.
    pub fn high_water(&self, buffer: &Buffer, period: i32) -> Option<i64> {
        self.read().filter(|view| view.period == period).map(|view| buffer.high_water() - view.offset)
    }
}
