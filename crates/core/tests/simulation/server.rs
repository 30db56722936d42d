//! One server: its callers and its keeper, which drive the state machines as the extension does.

use crate::clock::Clock;
use crate::database::Database;
use crate::ledger::{Event, Ledger};
use crate::segments::Segments;
use id_gen_core::lease::holder::{Holder, Situation};
use id_gen_core::lease::{ClockPolicy, LeaseReply, LeaseRequest, Ring};
use id_gen_core::snowflake::{Counter, Stall};
use uuid::Uuid;

/// What a crash loses.
#[derive(Default)]
pub struct Memory {
    pub segments: Segments,
    /// Someone asked for another worker ID.
    pub switch: bool,
    pub is_behind: bool,
    wanted: bool,
    holder: Holder,
    counter: Counter,
    /// The counter's generation, and its last ID.
    last_issued: (u64, i64),
}

pub enum Role {
    /// The coordinator's own backends and keeper.
    Authority,
    /// It reads the coordinator's tables, and cannot write.
    Standby,
    Member(Box<Database>),
}

/// What `id_gen.coordinator` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Coordinator,
    Unset,
    Itself,
    /// Another authority, made with the coordinator as its template.
    Stranger,
    /// A copy of the coordinator, name and all, that has since joined the stranger.
    MemberOfStranger,
}

impl Role {
    pub fn right_setting(&self) -> Setting {
        if let Self::Authority = self { Setting::Unset } else { Setting::Coordinator }
    }
}

pub struct Server {
    pub name: String,
    pub role: Role,
    pub setting: Setting,
    pub ring: Ring,
    pub ttl_ms: i64,
    pub policy: ClockPolicy,
    pub clock: Clock,
    pub paused_until_ms: i64,
    pub memory: Memory,
}

impl Server {
    /// Returns whether the caller got any ID.
    pub fn call(&mut self, want: i64, true_ms: i64, ledger: &mut Ledger) -> bool {
        let (layout, memory, clock_ms) = (&self.ring.layout, &mut self.memory, self.clock.read(true_ms));
        let runs_ahead = self.policy == ClockPolicy::Monotonic;
        match memory.counter.take(layout, want, runs_ahead, || clock_ms) {
            Ok(run) => {
                let generation = memory.counter.generation();
                assert!((generation, run.first) > memory.last_issued, "{run:?} follows {:?}", memory.last_issued);
                assert!((1..=want).contains(&run.count), "{run:?} answers a call for {want}");
                let parts = layout.parts(run.last()).unwrap();
                assert_eq!(Some(parts.worker_id), memory.holder.lease().map(|lease| lease.worker_id));
                assert_eq!(parts.datacenter_code, self.ring.datacenter_code);
                if parts.unix_ms != layout.round_down(clock_ms) {
                    assert!(runs_ahead && parts.unix_ms > clock_ms, "{parts:?} is misdated at {clock_ms}");
                    ledger.tally.note(Event::SnowflakeAheadOfClock);
                }
                run.ids().for_each(|id| ledger.record_snowflake(layout, id));
                (memory.last_issued, memory.is_behind) = ((generation, run.last()), false);
                return true;
            }
            Err(Stall::NoLease) => memory.wanted = true,
            Err(Stall::ClockBehind { by_ms }) => {
                assert!(by_ms > 0 && !runs_ahead);
                memory.is_behind = true;
                memory.switch |= self.policy == ClockPolicy::SwitchWorker;
                ledger.tally.note(Event::ClockBehind);
            }
            Err(Stall::TickFull { next_tick_ms }) => assert!(next_tick_ms > clock_ms),
            Err(Stall::TimeUsedUp) => panic!("no schedule outlasts its layout"),
        }
        false
    }

    pub fn next_request(&mut self, token: u64, true_ms: i64) -> Option<LeaseRequest> {
        let situation = Situation {
            clock_ms: self.clock.read(true_ms),
            ttl_ms: self.ttl_ms,
            policy: self.policy,
            instance_id: &self.name,
            region_code: "",
            wanted: self.memory.wanted,
            switch: self.memory.switch,
            fresh_token: Uuid::from_u128(token.into()),
        };
        self.memory.holder.next_request(&self.ring, &self.memory.counter, &situation)
    }

    pub fn apply(&mut self, request: &LeaseRequest, reply: LeaseReply, true_ms: i64, ledger: &mut Ledger) {
        let memory = &mut self.memory;
        if memory.holder.apply(&self.ring, &memory.counter, request, reply, self.clock.read(true_ms)).is_some() {
            assert_eq!(memory.counter.last(), None, "a lost lease stops issuing at once");
            ledger.tally.note(Event::LeaseLost);
        }
        if let LeaseRequest::Acquire(_) = request {
            // Callers that are still stuck ask again.
            (memory.wanted, memory.switch) = (false, false);
            memory.is_behind = matches!(reply, LeaseReply::ClockBehind { .. });
        }
        if reply == LeaseReply::NoneFree {
            ledger.tally.note(Event::NoneFree);
        }
    }

    pub fn stop(&mut self) {
        self.memory.holder.stop(&self.ring, &self.memory.counter);
        (self.memory.wanted, self.memory.switch) = (false, false);
    }
}
