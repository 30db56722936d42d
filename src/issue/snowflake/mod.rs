//! IDs from the clock, within the window of a leased worker ID, and the waits for that clock.

mod lease_source;
mod switch;
mod verify;

pub use switch::switch_workers;

use crate::pg::{Event, time, wait};
use crate::registry::Namespace;
use crate::requests::client;
use crate::settings;
use crate::shmem::{Count, LeaseKey, database};
use crate::store::log;
use id_gen_core::lease::ClockPolicy;
use id_gen_core::snowflake::Stall;
use id_gen_core::{About, Error, Layout, Result, Run, SqlState};
use lease_source::LeaseSource;
use std::sync::atomic::Ordering::SeqCst;

/// A wait for the clock looks again this often, since the clock may be put right meanwhile.
const CLOCK_SLEEP_US: i64 = 10_000;

/// Takes up to `wanted` IDs of one tick. A batch that `is_continued` also gets the ticks that it slept
/// through: they lie within its call, and nobody else has used them.
pub fn take(namespace: &Namespace, key: LeaseKey, shard_key: i64, wanted: i64, is_continued: bool) -> Result<Run> {
    let run = Taking::new(namespace, key).and_then(|mut taking| taking.take(shard_key, wanted, is_continued));
    let run = run.about(namespace.name())?;
    if run.last() > namespace.id_max { Err(namespace.used_up(0)) } else { Ok(run) }
}

struct Taking<'a> {
    namespace: &'a Namespace,
    layout: Layout,
    source: LeaseSource,
    started_ms: i64,
    clock_wait_us: i64,
    has_waited: bool,
    has_overflowed: bool,
}

impl<'a> Taking<'a> {
    fn new(namespace: &'a Namespace, key: LeaseKey) -> Result<Self> {
        let source = LeaseSource::new(key, namespace.lease.get())?;
        if let (None, LeaseSource::Keeper { slot, .. }) = (namespace.lease.get(), &source) {
            verify::agree_with_coordinator(namespace)?;
            slot.handle().pin().map(|slot| namespace.lease.set(slot));
        }
        Ok(Self {
            namespace,
            layout: key.ring.layout,
            source,
            started_ms: time::steady_ms(),
            clock_wait_us: 0,
            has_waited: false,
            has_overflowed: false,
        })
    }

    fn take(&mut self, shard_key: i64, wanted: i64, is_continued: bool) -> Result<Run> {
        let mut run_ahead = false;
        loop {
            let (counter, layout) = (self.source.counter(), &self.layout);
            let clock_ms = || match counter.last() {
                Some(last) if is_continued => time::now_ms().min(layout.next_tick_after(layout.time_of(last))),
                _ => time::now_ms(),
            };
            let generation = counter.generation();
            let in_shard = |run: Run| Run { first: layout.in_shard(run.first, shard_key), ..run };
            match counter.take(layout, wanted, run_ahead, clock_ms).map(in_shard) {
                Ok(run) if run.first > self.namespace.floor => return Ok(run),
                // A low shard can lie below a floor of its own tick. Spends that tick, to run on into the next.
                Ok(run) if run_ahead && layout.time_of(run.first) == layout.time_of(self.namespace.floor) => {
                    _ = counter.take(layout, i64::MAX, run_ahead, clock_ms)
                }
                // No other worker ID would help here: only later times are above the floor.
                Ok(_) => self.wait_for_clock(self.layout.time_of(self.namespace.floor) - time::now_ms())?,
                Err(Stall::TimeUsedUp) => return Err(self.layout.used_up()),
                Err(Stall::TickFull { next_tick_ms }) => self.wait_for_tick(next_tick_ms)?,
                Err(Stall::NoLease) => self.obtain(None)?,
                Err(Stall::ClockBehind { by_ms }) => {
                    let policy = settings::clock_policy();
                    self.count_step(by_ms, policy != ClockPolicy::Wait || is_short(by_ms))?;
                    match policy {
                        ClockPolicy::Monotonic => run_ahead = true,
                        ClockPolicy::SwitchWorker if !is_short(by_ms + self.clock_wait_us / 1000) => {
                            self.obtain(Some(generation))?
                        }
                        _ => self.wait_for_clock(by_ms)?,
                    }
                }
            }
        }
    }

    fn obtain(&mut self, switch_from: Option<u64>) -> Result<()> {
        let now_ms = time::now_ms();
        if now_ms >= self.layout.end_ms() {
            return Err(self.layout.used_up());
        }
        if now_ms < self.layout.epoch_ms() && settings::clock_policy() != ClockPolicy::Monotonic {
            return Err(Error::clock_behind(self.layout.epoch_ms() - now_ms));
        }
        if !std::mem::replace(&mut self.has_waited, true) {
            self.count(Count::Waits, 1);
        }
        let outcome = self.source.obtain(switch_from);
        if outcome.as_ref().is_err_and(|error| error.state == SqlState::CLOCK_BEHIND) {
            self.count_step(0, false)?;
        }
        outcome
    }

    fn wait_for_tick(&mut self, next_tick_ms: i64) -> Result<()> {
        if self.is_out_of_time() {
            return Err(Error::transient(
                "the sequence of this tick is used up, and the next did not come within id_gen.wait_timeout",
            ));
        }
        if !std::mem::replace(&mut self.has_overflowed, true) {
            self.count(Count::SequenceOverflows, 1);
        }
        wait::sleep_us((next_tick_ms * 1000 - time::now_us()).min(CLOCK_SLEEP_US), Event::Clock);
        Ok(())
    }

    fn wait_for_clock(&mut self, by_ms: i64) -> Result<()> {
        if !is_short(by_ms + self.clock_wait_us / 1000) && by_ms > 0 || self.is_out_of_time() {
            return Err(Error::clock_behind(by_ms.max(0)));
        }
        let before_ns = time::steady_ns();
        wait::sleep_us((by_ms * 1000).clamp(500, CLOCK_SLEEP_US), Event::Clock);
        let waited_us = (time::steady_ns() - before_ns).max(0) / 1000;
        self.clock_wait_us += waited_us;
        self.count(Count::ClockWaitUs, waited_us as u64);
        Ok(())
    }

    fn is_out_of_time(&self) -> bool {
        time::steady_ms() - self.started_ms > settings::wait_timeout_ms()
    }

    fn count(&self, count: Count, amount: u64) {
        if let Ok(Some(slot)) = self.namespace.slot() {
            slot.stats.add(count, amount);
        }
    }

    /// Counts each step back once. A call that fails over it is logged as a failure instead.
    fn count_step(&self, by_ms: i64, will_go_on: bool) -> Result<()> {
        let LeaseSource::Keeper { slot, .. } = &self.source else { return Ok(()) };
        slot.stepped_at_ms.store(time::steady_ms(), SeqCst);
        if !slot.is_step_counted.swap(true, SeqCst) {
            self.count(Count::ClockRollbacks, 1);
            if will_go_on {
                client::log_later(
                    &database::attach()?,
                    &log::clock_step(self.namespace.name(), by_ms),
                    SqlState::WARNING,
                    true,
                );
            }
        }
        Ok(())
    }
}

fn is_short(step_ms: i64) -> bool {
    step_ms <= settings::MAX_CLOCK_WAIT_MS.get().into()
}
