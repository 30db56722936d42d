//! 128-bit IDs that ascend across a whole server.
//!
//! A ULID has the bits of a UUIDv7 here: 48 of time, a 16-bit counter around the version and the
//! variant, and 58 random ones. So `id_time` and `id_min_uuid` serve both.

use crate::atomic::{AtomicU64, SeqCst};

const COUNTER_BITS: u32 = 16;
const RANDOM_BITS: u32 = 58;
const UNIX_MS_MAX: i64 = (1 << 48) - 1;

/// The last time and counter used. If the clock steps back, the counter goes on.
#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub fn next(&self, now_ms: i64, random: u64) -> u128 {
        // An addition never has to try again, and fetches the cache line once.
        let (least, next) = ((now_ms.max(0) as u64) << COUNTER_BITS, self.0.fetch_add(1, SeqCst) + 1);
        if next >= least {
            return version_7(next, random);
        }
        let after = |last: u64| (last + 1).max(least);
        let (Ok(last) | Err(last)) = self.0.fetch_update(SeqCst, SeqCst, |last| Some(after(last)));
        version_7(after(last), random)
    }
}

/// The least UUIDv7 of an instant: that of 1970 before then, and none past 48 bits.
pub fn least(unix_ms: i64) -> Option<u128> {
    (unix_ms <= UNIX_MS_MAX).then(|| version_7((unix_ms.max(0) as u64) << COUNTER_BITS, 0))
}

/// A UUIDv7 for a time, in order to the microsecond, with 64 random bits. None outside what 48 bits of milliseconds hold.
pub fn at(unix_us: i64, random: u128) -> Option<u128> {
    const SPARE_BITS: u32 = 6;
    let counter = ((unix_us % 1000) as u64) << SPARE_BITS | (random >> (128 - SPARE_BITS)) as u64;
    (unix_us >= 0 && unix_us / 1000 <= UNIX_MS_MAX)
        .then(|| version_7(((unix_us / 1000) as u64) << COUNTER_BITS | counter, random as u64))
}

#[inline]
fn version_7(time_and_count: u64, random: u64) -> u128 {
    let high = (time_and_count & !0xffff) | 0x7000 | (time_and_count & 0xffff) >> 4;
    let low = 0b10 << 62 | (time_and_count & 0xf) << RANDOM_BITS | random >> (64 - RANDOM_BITS);
    u128::from(high) << 64 | u128::from(low)
}
