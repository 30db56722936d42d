//! Clocks, and PostgreSQL's time zones. pgrx's go through SQL functions, which the quick path cannot call.

use super::local::Local;
use crate::pg::text;
use id_gen_core::{Day, Error, Result};

pub use pgrx::datetime::Date;
use pgrx::pg_sys;
use std::cell::{Cell, OnceCell};

/// From 1970 to 2000, where PostgreSQL counts from.
const EPOCH_US: i64 = 946_684_800_000_000;

// Without pgrx's guard, for the quick path. It raises no error.
unsafe extern "C" {
    fn pg_localtime(unix_seconds: *const i64, zone: *const pg_sys::pg_tz) -> *const pg_sys::pg_tm;
}

#[inline]
fn read_clock(clock: libc::clockid_t) -> libc::timespec {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: writes one timespec.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time
}

#[inline]
pub fn now_ms() -> i64 {
    let time = read_clock(libc::CLOCK_REALTIME);
    time.tv_sec * 1000 + time.tv_nsec / 1_000_000
}

pub fn now_us() -> i64 {
    let time = read_clock(libc::CLOCK_REALTIME);
    time.tv_sec * 1_000_000 + time.tv_nsec / 1000
}

/// A clock that is never set, and the same for all processes.
pub fn steady_ns() -> i64 {
    let time = read_clock(libc::CLOCK_MONOTONIC);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

pub fn steady_ms() -> i64 {
    steady_ns() / 1_000_000
}

/// From a reading of `steady_ms`. It is a distance, since a test or a virtual machine may move even that clock.
pub fn since_ms(at_ms: i64) -> i64 {
    (steady_ms() - at_ms).abs()
}

/// A `timestamptz`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Timestamp(pub(in crate::pg) i64);

impl Timestamp {
    /// The end of the year 294276.
    const END_US: i64 = 9_223_371_331_200_000_000;

    pub fn now() -> Self {
        Self::from_unix_us(now_us())
    }

    pub fn from_unix_us(unix_us: i64) -> Self {
        Self(unix_us.saturating_sub(EPOCH_US))
    }

    pub fn from_unix_ms(unix_ms: i64) -> Result<Self> {
        let us = (unix_ms - EPOCH_US / 1000).checked_mul(1000).filter(|us| *us < Self::END_US);
        us.map(Self).ok_or_else(|| {
            Error::bad_argument(
                "the ID's time is beyond what a timestamp holds",
                "Name the layout that it was issued under.",
            )
        })
    }

    pub fn unix_us(self) -> i64 {
        self.0.saturating_add(EPOCH_US)
    }

    /// Rounded down. The infinities become instants far beyond any other.
    pub fn unix_ms(self) -> i64 {
        self.0.div_euclid(1000) + EPOCH_US / 1000
    }
}

/// In the ISO style, and the session's time zone.
impl std::fmt::Display for Timestamp {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // SAFETY: the result is a C string, which is copied at once.
        f.write_str(&unsafe { text::from_c(pg_sys::timestamptz_to_str(self.0)) }.unwrap_or_default())
    }
}

pub fn date_of(day: Day) -> Date {
    let (year, month, day) = day.year_month_day();
    Date::new_unchecked(year as isize, month as u8, day as u8)
}

pub fn day_of(date: Date) -> Option<Day> {
    let (julian_day, mut year, mut month, mut day) = (date.is_finite().then(|| date.to_julian_days())?, 0, 0, 0);
    // SAFETY: writes three integers. pgrx would call `extract` for each.
    unsafe { pg_sys::j2date(julian_day, &mut year, &mut month, &mut day) };
    Day::new(year, month, day)
}

/// The days of one time zone.
pub struct Calendar {
    /// PostgreSQL keeps a loaded zone for the life of the process.
    zone: *const pg_sys::pg_tz,
    last_second: Cell<(i64, Option<Day>)>,
}

impl Calendar {
    fn new(zone: *const pg_sys::pg_tz) -> Self {
        Self { zone, last_second: Cell::new((i64::MIN, None)) }
    }

    pub fn utc() -> Self {
        static UTC: Local<OnceCell<*const pg_sys::pg_tz>> = Local::new(OnceCell::new());
        Self::new(*UTC.get_or_init(|| Self::named("GMT").expect("PostgreSQL has it built in").zone))
    }

    pub fn of_session() -> Self {
        Self::new(global!(session_timezone))
    }

    pub fn named(name: &str) -> Option<Self> {
        // SAFETY: the argument is a C string.
        let zone = unsafe { pg_sys::pg_tzset(text::c_string(name).as_ptr()) };
        (!zone.is_null()).then(|| Self::new(zone))
    }

    #[inline]
    pub fn day_at(&self, unix_ms: i64) -> Option<Day> {
        let second = unix_ms.div_euclid(1000);
        if self.last_second.get().0 != second {
            // SAFETY: the zone is loaded, and the result is null or a static that is read at once.
            let local = unsafe { pg_localtime(&second, self.zone).as_ref() };
            let day = local.and_then(|tm| Day::new(tm.tm_year.saturating_add(1900), tm.tm_mon + 1, tm.tm_mday));
            self.last_second.set((second, day));
        }
        self.last_second.get().1
    }
}
