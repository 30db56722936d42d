//! What goes wrong. Each fault ends before the next begins, but a small step of a clock stays.

use crate::client::APPLICATION;
use crate::fleet::{FAKE_CLOCKS, Fleet, NAMES};
use crate::ledger::{Calls, Ledger};
use crate::moves;
use id_gen_tests::{Cluster, GRANTED, IS_KEEPER, Proxy, Signal, eventually, signal};
use rand::RngExt;
use rand::rngs::StdRng;
use std::thread::sleep;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillBackend,
    KillKeeper,
    KillServer,
    KillAfterGrant,
    PauseKeeper,
    PauseServer,
    StepClock,
    CutConnection,
    HangConnection,
    Promote,
    CutOver,
    DumpAndRestore,
}

impl Fault {
    pub const ALL: [Self; 12] = [
        Self::KillBackend,
        Self::KillKeeper,
        Self::KillServer,
        Self::KillAfterGrant,
        Self::PauseKeeper,
        Self::PauseServer,
        Self::StepClock,
        Self::CutConnection,
        Self::HangConnection,
        Self::Promote,
        Self::CutOver,
        Self::DumpAndRestore,
    ];

    /// Returns what happened, in words.
    pub fn inflict(self, fleet: &mut Fleet, ledger: &Ledger, random: &mut StdRng) -> String {
        let victim = match self {
            Self::StepClock => FAKE_CLOCKS[random.random_range(0..FAKE_CLOCKS.len())],
            Self::KillAfterGrant | Self::Promote | Self::CutOver | Self::DumpAndRestore => fleet.coordinator,
            Self::CutConnection | Self::HangConnection => [fleet.standby(), 2, 3][random.random_range(0..3)],
            _ => random.random_range(0..NAMES.len()),
        };
        let (server, name) = (&fleet.servers[victim], fleet.describe(victim));
        // Often longer than a lease.
        let length = Duration::from_millis(random.random_range(100..3000));

        let story = match self {
            Self::KillBackend => {
                server
                    .crash_process(&format!("SELECT {}", pid(server, &format!("application_name = '{APPLICATION}'"))));
                "kill -9 of a backend".into()
            }
            Self::KillKeeper => {
                server.crash_process(&format!("SELECT {}", pid(server, IS_KEEPER)));
                "kill -9 of the keeper".into()
            }
            Self::KillServer => {
                server.kill();
                sleep(length / 2);
                server.start_again();
                format!("kill -9 of the server, down for {:?}", length / 2)
            }
            Self::KillAfterGrant => {
                kill_after_grant(fleet, ledger);
                "kill -9 of the server, and again after its first grant".into()
            }
            Self::PauseKeeper => {
                let keeper = pid(server, IS_KEEPER);
                signal(keeper, Signal::SIGSTOP);
                sleep(length);
                signal(keeper, Signal::SIGCONT);
                format!("SIGSTOP of the keeper for {length:?}")
            }
            Self::PauseServer => {
                server.signal_all(Signal::SIGSTOP);
                sleep(length);
                server.signal_all(Signal::SIGCONT);
                format!("SIGSTOP of the server for {length:?}")
            }
            Self::StepClock => step_clock(server, length, random),
            Self::CutConnection | Self::HangConnection => {
                let is_cut = self == Self::CutConnection;
                fleet.links_of(victim).iter().for_each(if is_cut { Proxy::cut } else { Proxy::hang });
                sleep(length);
                fleet.links_of(victim).iter().for_each(Proxy::resume);
                format!("connection {} for {length:?}", if is_cut { "cut" } else { "hung" })
            }
            Self::CutOver => moves::cut_over_and_back(fleet, ledger, random),
            Self::DumpAndRestore => {
                moves::dump_and_restore(fleet, ledger);
                "dump, DROP EXTENSION and restore".into()
            }
            Self::Promote => {
                fleet.fail_over();
                "kill -9 of the server, and promotion of its standby".into()
            }
        };
        format!("{name}: {story}")
    }
}

fn pid(server: &Cluster, condition: &str) -> i32 {
    let mut session = server.session();
    let mut pid = None;
    eventually(condition, || {
        pid = session.one(&format!("SELECT min(pid) FROM pg_stat_activity WHERE {condition}"));
        pid.is_some()
    });
    pid.unwrap()
}

/// A running server uses a segment seconds after it is granted. One that has just started uses it at once,
/// and with the shards cut off, no commit of theirs flushes that grant by the way.
fn kill_after_grant(fleet: &Fleet, ledger: &Ledger) {
    let server = &fleet.servers[fleet.coordinator];
    let links = || [2, 3].into_iter().flat_map(|shard| fleet.links_of(shard));
    server.kill();
    links().for_each(Proxy::cut);
    server.start_again();
    let id = server.session().next_with_retries(GRANTED[0]);
    server.kill();
    ledger.record(fleet.coordinator, 0, Calls::One, &[id]);
    links().for_each(Proxy::resume);
    server.start_again();
}

/// A passing step back, under any policy, and then a small lasting error.
fn step_clock(server: &Cluster, length: Duration, random: &mut StdRng) -> String {
    let policy = ["wait", "switch_worker", "monotonic"][random.random_range(0..3)];
    let passing = ["-0.03", "-1.5", "-10m", "-1d"][random.random_range(0..4)];
    let lasting = format!("{:+.3}", random.random_range(-1.0..1.0));
    server.configure("id_gen.clock_policy", policy);
    server.set_clock(passing);
    sleep(length / 2);
    server.set_clock(&lasting);
    format!("clock at {passing} for {:?}, then at {lasting}, under policy {policy}", length / 2)
}
