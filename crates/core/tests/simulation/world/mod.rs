//! One schedule: a run of random steps and faults, then a calm in which every server must recover.

mod faults;

use crate::Rng;
use crate::authority::Authority;
use crate::clock::Clock;
use crate::ledger::{Event, Ledger, Tally};
use crate::segments::Claim;
use crate::server::{Memory, Server};
use id_gen_core::layout::Layout;
use id_gen_core::lease::authority::Status;
use id_gen_core::lease::{ClockPolicy, Reply, Request, Ring};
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

#[derive(Clone, Debug)]
enum Message {
    Request(Request),
    Reply(Request, Reply),
    Claim(Claim),
    Grant(Claim, (i64, i64)),
}

pub struct World {
    rng: Rng,
    traces: bool,
    true_ms: i64,
    ring: Ring,
    ttl_ms: i64,
    /// The length of a SERIAL namespace's period; none for a SEGMENT.
    period_ms: Option<i64>,
    authority: Authority,
    servers: Vec<Server>,
    /// Each message, with the server that it comes from or goes to.
    network: Vec<(usize, Message)>,
    /// Messages that stay away while many later ones pass.
    held_back: Vec<(usize, Message)>,
    /// The source of tokens and claim numbers.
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
        let servers = (0..rng.random_range(2..=4))
            .map(|number| Server {
                name: format!("server {}", number % names),
                ring,
                ttl_ms,
                policy: *POLICIES.choose(&mut rng).unwrap(),
                clock: Clock::default(),
                paused_until_ms: 0,
                memory: Memory::default(),
            })
            .collect();
        Self {
            period_ms: rng.random_bool(0.5).then_some(2 * ttl_ms),
            rng,
            traces,
            true_ms: START_MS,
            ring,
            ttl_ms,
            authority: Authority::default(),
            servers,
            network: Vec::new(),
            held_back: Vec::new(),
            beats: 0,
            ledger: Ledger::default(),
        }
    }

    pub fn run(mut self) -> Tally {
        let faults_in_100 = self.rng.random_range(1..15);
        for _ in 0..STEPS {
            let server = self.rng.random_range(0..self.servers.len());
            if self.rng.random_ratio(faults_in_100, 100) { self.fault(server) } else { self.step(server) }
        }
        self.recover();
        self.ledger.tally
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
            _ => drop(self.call(server)),
        }
    }

    fn pass(&mut self, elapsed_ms: i64) {
        self.true_ms += elapsed_ms;
        self.authority.clock.pass(elapsed_ms);
        self.servers.iter_mut().for_each(|server| server.clock.pass(elapsed_ms));
    }

    /// Returns whether the caller got a snowflake, and whether it got an ID of a segment.
    fn call(&mut self, server: usize) -> [bool; 2] {
        let (want, caller) = (self.rng.random_range(1..=3), &mut self.servers[server]);
        let period = self.period_ms.map_or(0, |period_ms| caller.clock.read(self.true_ms) / period_ms) as i32;
        let issued = [
            caller.call(want, self.true_ms, &mut self.ledger),
            caller.memory.segments.call(period, want, &mut self.ledger),
        ];
        self.trace(server, format_args!("is called, and issues {issued:?}"));
        self.authority.check_used_time_is_spent(&self.ledger);
        issued
    }

    fn beat(&mut self, server: usize) {
        self.beats += 1;
        let keeper = &mut self.servers[server];
        let request = keeper.next_request(self.beats, self.true_ms).map(Message::Request);
        let claim = keeper.memory.segments.next_claim(self.beats, keeper.clock.read(self.true_ms)).map(Message::Claim);
        self.network.extend(request.into_iter().chain(claim).map(|message| (server, message)));
    }

    fn deliver(&mut self, place: usize) {
        let (server, message) = self.network.remove(place);
        if self.is_paused(server) {
            return self.network.push((server, message));
        }
        self.trace(server, format_args!("{message:?} arrives"));
        let keeper = &mut self.servers[server];
        match message {
            Message::Request(request) => {
                let reply = self.authority.answer(&self.ring, &request, self.true_ms, &mut self.ledger.tally);
                self.authority.check_used_time_is_spent(&self.ledger);
                self.network.push((server, Message::Reply(request, reply)));
            }
            Message::Claim(claim) => self.network.push((server, Message::Grant(claim, self.authority.grant(&claim)))),
            Message::Reply(request, reply) => keeper.apply(&request, reply, self.true_ms, &mut self.ledger),
            Message::Grant(claim, range) => {
                keeper.memory.segments.apply(&claim, range, keeper.clock.read(self.true_ms), &mut self.ledger);
            }
        }
    }

    fn deliver_all(&mut self) {
        while !self.network.is_empty() {
            self.deliver(0);
        }
    }

    /// Ends the faults. With unused worker IDs to spare, servers must resume at once, if need be by
    /// `switch_worker`. With none, they must resume unaided when the spent windows have passed.
    fn recover(&mut self) {
        self.authority.clock = Clock::default();
        for server in &mut self.servers {
            (server.clock, server.paused_until_ms) = (Clock::default(), 0);
        }
        self.network.append(&mut self.held_back);
        self.deliver_all();
        let worker_count = self.ring.layout.worker_count() as usize;
        let has_spares = worker_count - self.authority.workers.len() >= 2 * self.servers.len();
        if !has_spares {
            // Servers beyond the number of worker IDs die, and their leases must be taken over.
            self.servers.truncate(worker_count);
            for row in self.authority.workers.iter_mut().filter(|row| row.status == Status::Disabled) {
                row.status = Status::Expired;
            }
            self.true_ms = self.authority.workers.iter().map(|row| row.until_ms).fold(self.true_ms, i64::max);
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
        panic!("issuing did not resume: {resumed:?} with {:#?}", self.authority.workers);
    }
}
