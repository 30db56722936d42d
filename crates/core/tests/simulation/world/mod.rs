//! One schedule: a run of random steps and faults, then a calm in which every server must recover.

mod calls;
mod faults;
mod promotions;

use crate::Rng;
use crate::clock::Clock;
use crate::coordinator::Coordinator;
use crate::database::Database;
use crate::ledger::{Event, Ledger, Tally};
use crate::segments::Segments;
use crate::server::{Memory, Role, Server};
use calls::Message;
use id_gen_core::authority::worker::Status;
use id_gen_core::layout::Layout;
use id_gen_core::lease::{ClockPolicy, Ring};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const STEPS: usize = 800;
const START_MS: i64 = 1_800_000_000_000;
const POLICIES: [ClockPolicy; 3] = [ClockPolicy::Wait, ClockPolicy::SwitchWorker, ClockPolicy::Monotonic];
/// Few worker IDs and short sequences, so that both run out; long ticks, so that servers share them.
const LAYOUTS: [&str; 6] = [
    "time=41 sequence=2",
    "tick=100 time=36 worker=1 sequence=1",
    "tick=10 time=39 sequence=2 worker=2",
    "tick=250 time=36 worker=2 datacenter=1 sequence=8",
    "tick=50 time=38 datacenter=2 worker=3 sequence=2",
    "default",
];
/// In the calm, every server issues within this many beats, of which a lease lasts a third.
const BEATS_TO_RESUME: i64 = 24;
/// An `id_gen.failover_skip` at which two promotions from the same marks meet less than once in 10^9 schedules.
const SKIP_WIDE: i64 = 1 << 44;

pub struct World {
    rng: Rng,
    traces: bool,
    true_ms: i64,
    ring: Ring,
    ttl_ms: i64,
    /// Only some schedules pay for the wire format.
    uses_json: bool,
    coordinator: Coordinator,
    stranger: Database,
    member_of_stranger: Database,
    servers: Vec<Server>,
    network: Vec<Message>,
    /// Messages that stay away while many later ones pass.
    held_back: Vec<Message>,
    /// The source of tokens and call numbers.
    beats: u64,
    ledger: Ledger,
}

impl World {
    pub fn new(seed: u64, traces: bool) -> Self {
        let mut rng = Rng::seed_from_u64(seed);
        let layout = Layout::parse(LAYOUTS.choose(&mut rng).unwrap()).unwrap();
        let ring = Ring { layout, datacenter_code: layout.check_holds(1).is_ok().into() };
        let ttl_ms = *[1000, 3000].choose(&mut rng).unwrap();
        // Two servers may be given one instance_id by mistake.
        let names = if rng.random_ratio(1, 10) { 2 } else { 4 };
        let period_ms = rng.random_bool(0.5).then_some(2 * ttl_ms);
        let failover_skip = *[0, 500, SKIP_WIDE, SKIP_WIDE].choose(&mut rng).unwrap();
        let database = |name: &str, rng: &mut Rng| Database::new(name, period_ms, failover_skip, rng.random());
        let servers = (0..rng.random_range(2..=4))
            .map(|number| {
                let role = match rng.random_range(0..4) {
                    0 | 1 if number == 0 => Role::Authority,
                    2 => Role::Standby,
                    _ => Role::Member(database(&format!("member {number}"), &mut rng).into()),
                };
                Server {
                    name: format!("server {}", number % names),
                    setting: role.right_setting(),
                    role,
                    ring,
                    ttl_ms,
                    policy: *POLICIES.choose(&mut rng).unwrap(),
                    clock: Clock::default(),
                    paused_until_ms: 0,
                    memory: Memory::default(),
                }
            })
            .collect();
        let mut stranger = database("coordinator", &mut rng);
        stranger.location.database += 1;
        let mut member_of_stranger = database("coordinator", &mut rng);
        member_of_stranger.tables.joined = Some("stranger".into());
        Self {
            uses_json: rng.random_ratio(1, 20),
            coordinator: Coordinator::new(database("coordinator", &mut rng), rng.random_bool(0.5)),
            stranger,
            member_of_stranger,
            rng,
            traces,
            true_ms: START_MS,
            ring,
            ttl_ms,
            servers,
            network: Vec::new(),
            held_back: Vec::new(),
            beats: 0,
            ledger: Ledger::default(),
        }
    }

    pub fn run(mut self) -> Tally {
        let faults_in_100 = self.rng.random_range(1..18);
        let conflicts_in_100 = *[0, 0, 3].choose(&mut self.rng).unwrap();
        self.databases().for_each(|database| database.conflicts_in_100 = conflicts_in_100);
        for _ in 0..STEPS {
            let server = self.rng.random_range(0..self.servers.len());
            if self.rng.random_ratio(faults_in_100, 100) { self.fault(server) } else { self.step(server) }
        }
        self.recover();
        self.ledger.tally
    }

    /// The coordinator's and its members'.
    fn databases(&mut self) -> impl Iterator<Item = &mut Database> {
        let members = self.servers.iter_mut().filter_map(|server| match &mut server.role {
            Role::Member(database) => Some(&mut **database),
            Role::Authority | Role::Standby => None,
        });
        members.chain([&mut self.coordinator.database])
    }

    fn trace(&self, server: usize, what: std::fmt::Arguments) {
        if self.traces {
            let Server { clock, policy, .. } = self.servers[server];
            println!("{} server {server} ({policy:?}, clock {}): {what}", self.true_ms, clock.read(self.true_ms));
        }
    }

    fn is_paused(&self, server: usize) -> bool {
        self.servers[server].paused_until_ms > self.true_ms
    }

    fn step(&mut self, server: usize) {
        if self.rng.random_ratio(1, 120) {
            self.coordinator.replay();
        }
        match self.rng.random_range(0..24) {
            0..2 => {
                let longest_ms = *[2, 50, 50, self.ttl_ms].choose(&mut self.rng).unwrap();
                let elapsed_ms = self.rng.random_range(1..=longest_ms);
                self.pass(elapsed_ms);
            }
            // Mostly the oldest, but any message may overtake the others.
            2..15 if !self.network.is_empty() => {
                let place = if self.rng.random_bool(0.7) { 0 } else { self.rng.random_range(0..self.network.len()) };
                self.deliver(place);
            }
            _ if self.is_paused(server) => {}
            15..18 => self.beat(server),
            // Callers go on while a keeper leaves for idleness.
            18 if self.rng.random_ratio(1, 4) => self.with_segments(server, Segments::give_back),
            _ => drop(self.call(server)),
        }
    }

    fn pass(&mut self, elapsed_ms: i64) {
        self.true_ms += elapsed_ms;
        self.coordinator.clock.pass(elapsed_ms);
        self.servers.iter_mut().for_each(|server| server.clock.pass(elapsed_ms));
    }

    /// Returns whether the caller got a snowflake, and whether it got an ID of a segment.
    fn call(&mut self, server: usize) -> [bool; 2] {
        let (want, caller) = (self.rng.random_range(1..=3), &mut self.servers[server]);
        let period = self.coordinator.database.period_at(caller.clock.read(self.true_ms));
        let issued = [
            caller.call(want, self.true_ms, &mut self.ledger),
            caller.memory.segments.call(period, want, &mut self.ledger),
        ];
        self.trace(server, format_args!("is called, and issues {issued:?}"));
        self.coordinator.check_used_time_is_spent(&self.ledger);
        issued
    }

    fn deliver_all(&mut self) {
        while !self.network.is_empty() {
            self.deliver(0);
        }
    }

    /// Ends the faults. With unused worker IDs to spare, servers must resume at once, if need be by
    /// `switch_worker`. With none, they must resume unaided when the spent windows have passed.
    fn recover(&mut self) {
        self.coordinator.clock = Clock::default();
        for server in &mut self.servers {
            (server.clock, server.paused_until_ms, server.setting) = (Clock::default(), 0, server.role.right_setting());
        }
        self.databases().for_each(|database| database.conflicts_in_100 = 0);
        self.network.append(&mut self.held_back);
        self.deliver_all();
        let worker_count = self.ring.layout.worker_count() as usize;
        let has_spares = worker_count - self.coordinator.database.tables.workers.len() >= 2 * self.servers.len();
        if !has_spares {
            // Servers beyond the number of worker IDs die, and their leases must be taken over.
            self.servers.truncate(worker_count);
            for row in
                self.coordinator.database.tables.workers.values_mut().filter(|row| row.status == Status::Disabled)
            {
                row.status = Status::Expired;
            }
            let true_ms = self.true_ms;
            let rows = self.databases().flat_map(|database| database.tables.workers.values());
            self.true_ms = rows.map(|row| row.until_ms).fold(true_ms, i64::max);
        }

        let mut resumed = vec![[false; 2]; self.servers.len()];
        for _ in 0..BEATS_TO_RESUME {
            for (server, resumed) in resumed.iter_mut().enumerate() {
                let [snowflake, segment] = self.call(server);
                *resumed = [snowflake, resumed[1] || segment];
                let Server { memory, policy, .. } = &mut self.servers[server];
                memory.switch |= has_spares && memory.is_behind && *policy == ClockPolicy::Wait;
                self.beat(server);
                self.deliver_all();
            }
            if resumed.iter().all(|issued| *issued == [true; 2]) {
                return self.ledger.tally.note(if has_spares {
                    Event::ResumedAtOnce
                } else {
                    Event::ResumedAfterSpentTime
                });
            }
            self.pass(self.ttl_ms / 8);
        }
        panic!("issuing did not resume: {resumed:?} with {:#?}", self.coordinator.database.tables.workers);
    }
}
