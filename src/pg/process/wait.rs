//! Sleeping. Every sleep here answers cancel, `statement_timeout` and the postmaster's death. pgrx's is for
//! background processes only, and has no sockets or condition variables.

use crate::pg::{report, time};
use pgrx::pg_sys;
use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::time::Duration;

/// What `pg_stat_activity` shows as the wait.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Segment,
    Lease,
    Clock,
    Keeper,
    Coordinator,
    Standby,
    KeeperIdle,
}

impl Event {
    #[cfg(any(feature = "pg14", feature = "pg15", feature = "pg16"))]
    fn code(self) -> u32 {
        pg_sys::PG_WAIT_EXTENSION
    }

    #[cfg(not(any(feature = "pg14", feature = "pg15", feature = "pg16")))]
    fn code(self) -> u32 {
        // SAFETY: the argument is a C string. A known name gets its old code.
        unsafe { pg_sys::WaitEventExtensionNew(crate::pg::call::text::c_string(format!("IdGen{self:?}")).as_ptr()) }
    }
}

pub fn check_for_interrupts() {
    pgrx::check_for_interrupts!();
}

/// Sleeps until this process's latch is set, the socket is ready for `events`, or the time is up.
/// True if the socket is ready.
pub(in crate::pg) fn on_socket(socket: c_int, events: u32, timeout_ms: i64, event: Event) -> bool {
    let wake_on = pg_sys::WL_LATCH_SET | pg_sys::WL_TIMEOUT | pg_sys::WL_EXIT_ON_PM_DEATH | events;
    // SAFETY: the latch is this process's own.
    let woken_by = unsafe {
        let woken_by =
            pg_sys::WaitLatchOrSocket(pg_sys::MyLatch, wake_on as c_int, socket, timeout_ms.max(0), event.code());
        pg_sys::ResetLatch(pg_sys::MyLatch);
        woken_by
    };
    check_for_interrupts();
    woken_by as u32 & events != 0
}

/// May end early.
pub fn sleep_us(duration_us: i64, event: Event) {
    // A latch counts whole milliseconds, which would cost a busy snowflake every other tick.
    if duration_us < 2000 {
        std::thread::sleep(Duration::from_micros(duration_us.max(0) as u64));
        check_for_interrupts();
    } else {
        on_socket(pg_sys::PGINVALID_SOCKET, 0, duration_us / 1000, event);
    }
}

/// For a background process, which a cancel only wakes.
pub fn idle_us(duration_us: i64) {
    report::despite_cancel(|| sleep_us(duration_us, Event::KeeperIdle));
}

/// False if `is_done` does not hold within that time.
pub fn until(wait_ms_max: i64, pause_us: i64, event: Event, is_done: impl Fn() -> bool) -> bool {
    let deadline_ms = time::steady_ms() + wait_ms_max;
    while !is_done() {
        if time::steady_ms() >= deadline_ms {
            return false;
        }
        sleep_us(pause_us, event);
    }
    true
}

/// Wakes one process. It lives in shared memory.
#[derive(Default)]
pub struct Latch(AtomicPtr<pg_sys::Latch>);

impl Latch {
    pub fn own(&self) {
        self.0.store(global!(MyLatch), SeqCst);
    }

    pub fn set(&self) {
        let latch = self.0.load(SeqCst);
        if !latch.is_null() {
            // SAFETY: a shared latch outlives its process, and a needless wake-up harms nobody.
            unsafe { pg_sys::SetLatch(latch) }
        }
    }
}

/// A condition variable. It lives in shared memory.
pub struct Condition(UnsafeCell<pg_sys::ConditionVariable>);

impl Default for Condition {
    fn default() -> Self {
        let mut condition = pg_sys::ConditionVariable::default();
        // SAFETY: it holds no pointer to itself, so it may move until it is first used.
        unsafe { pg_sys::ConditionVariableInit(&mut condition) };
        Self(UnsafeCell::new(condition))
    }
}

impl Condition {
    pub fn wake_all(&self) {
        // SAFETY: initialized, and guarded by its own spinlock.
        unsafe { pg_sys::ConditionVariableBroadcast(self.0.get()) }
    }

    /// From now until the result is dropped, no wake-up is missed.
    pub fn listen(&self) -> Waiter<'_> {
        // SAFETY: as above.
        unsafe { pg_sys::ConditionVariablePrepareToSleep(self.0.get()) };
        Waiter(self)
    }
}

pub struct Waiter<'a>(&'a Condition);

impl Waiter<'_> {
    pub fn sleep(&self, timeout_ms: i64, event: Event) {
        // SAFETY: as for `Condition`.
        unsafe { pg_sys::ConditionVariableTimedSleep(self.0.0.get(), timeout_ms.max(1), event.code()) };
        // It skips this check when it must first start listening again.
        check_for_interrupts();
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        // SAFETY: it raises no error, so it may run while one unwinds.
        unsafe { pg_sys::ConditionVariableCancelSleep() };
    }
}
