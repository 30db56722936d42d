//! `id_gen.reset` among calls, reservations in flight, crashes and promotions, on a primary and a standby that lags.
//! Within one incarnation no ID may repeat, and a primary on its own must start again at 1.

use crate::Rng;
use crate::database::{Database, Tables};
use crate::ledger::{Event, Ledger};
use crate::segments::Segments;
use id_gen_core::authority::marks::Mark;
use id_gen_core::authority::storage::{Environment, Storage};
use id_gen_core::authority::{self, member};
use id_gen_core::protocol::{Reply, Request};
use id_gen_core::{Result, SqlState};
use rand::{RngExt, SeedableRng};
use std::collections::BTreeMap;

const SCHEDULES: u64 = 300;
const STEPS: u64 = 400;
const PRIMARY: usize = 0;
const PERIOD_MS: i64 = 1000;

/// A reservation between its keeper's reading of the registry and its grant.
struct Flight {
    incarnation: usize,
    number: u64,
    period: i32,
    request: Request,
    range: Option<(i64, i64)>,
}

#[derive(Default)]
struct Server {
    /// The incarnation that it sees.
    incarnation: usize,
    slots: BTreeMap<usize, Segments>,
    flight: Option<Flight>,
}

struct World {
    database: Database,
    /// What the standby has replayed.
    replica: Database,
    servers: Vec<Server>,
    /// By incarnation.
    ledgers: Vec<Ledger>,
    /// The periods that this incarnation has granted in; none once a margin is due.
    granted_periods: Option<Vec<i32>>,
    now_ms: i64,
    undone_reservations: u64,
}

/// The statement of `store::disposable::reset`.
fn restart(tables: &mut Tables, stamp: &str) {
    for mark in tables.marks.values_mut() {
        *mark = Mark { max_id: 0, stamp: stamp.into(), skip_through: 0, version: mark.version + 1, ..mark.clone() };
    }
}

impl World {
    fn reset(&mut self) {
        let stamp = self.database.stamp().unwrap();
        restart(&mut self.database.tables, &stamp);
        self.servers[PRIMARY].incarnation = self.ledgers.len();
        self.ledgers.push(Ledger::default());
        self.granted_periods = Some(Vec::new());
    }

    fn replay(&mut self, standby: usize) {
        self.replica.tables.clone_from(&self.database.tables);
        self.servers[standby].incarnation = self.ledgers.len() - 1;
    }

    fn call(&mut self, server: usize, want: i64) {
        let is_current = self.servers[server].incarnation == self.servers[PRIMARY].incarnation;
        let Server { incarnation, slots, .. } = &mut self.servers[server];
        let period = self.database.period_at(self.now_ms);
        // A standby that has not replayed a reset may get a later grant, and so repeat an ID from before the reset.
        let mut outdated = Ledger::default();
        let ledger = self.ledgers.last_mut().filter(|_| is_current).unwrap_or(&mut outdated);
        slots.entry(*incarnation).or_default().call(period, want, ledger);
    }

    fn ask(&mut self, server: usize, number: u64) -> Option<Flight> {
        let Server { incarnation, slots, .. } = &mut self.servers[server];
        let need = slots.get_mut(incarnation)?.next_need(number, self.now_ms)?;
        let database = if server == PRIMARY { &mut self.database } else { &mut self.replica }.at(self.now_ms);
        let numbers = database.numbers();
        let request = member::segment_request(database, &numbers, need, "server").unwrap();
        Some(Flight { incarnation: *incarnation, number, period: need.period, request, range: None })
    }

    /// Only the primary's own keeper can tell that its request is for an incarnation that is gone.
    fn serve(&mut self, server: usize, flight: &Flight) -> Result<(i64, i64)> {
        let is_stale = server == PRIMARY && flight.incarnation != self.servers[PRIMARY].incarnation;
        let reply = self.database.at(self.now_ms).savepoint(|database| {
            authority::serve(database, &flight.request)
                .and_then(|reply| if is_stale { Err(member::gone()) } else { Ok(reply) })
        })?;
        let Reply::Range(Some(range)) = reply else { panic!("{reply:?} grants nothing") };
        if let (1, Some(periods)) = (self.servers.len(), &mut self.granted_periods)
            && !periods.contains(&flight.period)
        {
            periods.push(flight.period);
            assert_eq!(range.0, 1, "period {} does not start again", flight.period);
        }
        Ok(range)
    }

    /// The keeper's next step.
    fn beat(&mut self, server: usize, number: u64) {
        self.servers[server].flight = match self.servers[server].flight.take() {
            None => self.ask(server, number),
            Some(Flight { incarnation, number, period, range: Some(range), .. }) => {
                let slot = self.servers[server].slots.get_mut(&incarnation).expect("the keeper pins it");
                slot.apply(number, period, range, self.now_ms, &mut self.ledgers[incarnation]);
                None
            }
            Some(flight) => match self.serve(server, &flight) {
                Ok(range) => Some(Flight { range: Some(range), ..flight }),
                Err(error) => {
                    assert_eq!(error.state, SqlState::UNKNOWN);
                    self.undone_reservations += 1;
                    None
                }
            },
        };
    }
}

fn run(seed: u64) -> World {
    let mut rng = Rng::seed_from_u64(seed);
    let period_ms = rng.random_bool(0.5).then_some(PERIOD_MS);
    let [database, replica] = [(); 2].map(|()| Database::new("primary", period_ms, 500, seed));
    let mut world = World {
        database,
        replica,
        servers: (0..rng.random_range(1..=2)).map(|_| Server::default()).collect(),
        ledgers: vec![Ledger::default()],
        granted_periods: Some(Vec::new()),
        now_ms: PERIOD_MS,
        undone_reservations: 0,
    };
    for number in 0..STEPS {
        let server = rng.random_range(0..world.servers.len());
        match rng.random_range(0..100) {
            0..3 => world.reset(),
            3 => (world.servers[server].slots, world.servers[server].flight) = (BTreeMap::new(), None),
            4 => (world.database.timeline, world.granted_periods) = (world.database.timeline + 1, None),
            5..8 => world.now_ms += PERIOD_MS / 3,
            8..16 if server != PRIMARY => world.replay(server),
            8..55 => world.beat(server, number),
            _ => world.call(server, rng.random_range(1..=3)),
        }
    }
    world
}

#[test]
fn no_id_repeats_between_two_resets() {
    let (mut issued_after_reset, mut undone_reservations) = (0, 0);
    for seed in 0..SCHEDULES {
        let world = std::panic::catch_unwind(|| run(seed)).unwrap_or_else(|_| panic!("seed {seed} failed"));
        issued_after_reset += world.ledgers[1..].iter().map(|ledger| ledger.tally.count(Event::SegmentId)).sum::<u64>();
        undone_reservations += world.undone_reservations;
    }
    assert!(issued_after_reset > 50 * SCHEDULES && undone_reservations > SCHEDULES / 2);
}
