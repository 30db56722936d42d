//! One authority issues codes through sessions' caches, while its key is rotated and its history is lost: to a crash, a
//! rollback, a copy of the files or a promotion. The margin is a single ID, so the estimate alone must cover each loss.

use crate::Rng;
use crate::database::{CAP, Database, Tables};
use id_gen_core::authority::marks;
use id_gen_core::authority::stamp::COPY;
use id_gen_core::authority::storage::Namespace;
use id_gen_core::authority::storage::Storage;
use id_gen_core::definition::{Columns, Definition};
use id_gen_core::protocol::Reservation;
use id_gen_core::segment::{Buffer, PeriodView};
use id_gen_core::session_cache::SessionCache;
use id_gen_core::sizing::Order;
use id_gen_core::text::{Form, Rotation};
use rand::{RngExt, SeedableRng};
use std::collections::{BTreeMap, HashMap};

const TICK_MS: i64 = 250;
const TICKS: i64 = 400;
const STEP: i64 = 20;
/// The estimate promises to cover a stretch no longer than the life before it.
const LOST_TICKS_MAX: i64 = 40;

/// What lies on a disk at one tick.
#[derive(Clone)]
struct Files {
    tick: i64,
    tables: Tables,
    rotations: Vec<Rotation>,
}

#[derive(Default)]
struct Memory {
    buffer: Buffer,
    view: PeriodView,
    caches: [SessionCache; 3],
}

struct History {
    rng: Rng,
    tick: i64,
    definition: Definition,
    database: Database,
    rotations: Vec<Rotation>,
    form: Form,
    memory: Memory,
    /// What every ID must exceed, by the steps that this history has.
    floor: i64,
    standby: Files,
    snapshot: Option<Files>,
    printed: HashMap<i64, String>,
    events: BTreeMap<&'static str, u64>,
}

impl History {
    fn new(seed: u64) -> Self {
        let columns =
            Columns { namespace: Some("numbers".into()), generator_type: Some("CODE".into()), ..Columns::default() };
        let (definition, database) = (Definition::new(&columns).unwrap(), Database::new("authority", None, 1, seed));
        Self {
            rng: Rng::seed_from_u64(seed),
            tick: 0,
            form: Form::new(&definition, Some(&[0; _])),
            definition,
            standby: Files { tick: 0, tables: database.tables.clone(), rotations: Vec::new() },
            database,
            rotations: Vec::new(),
            memory: Memory::default(),
            floor: 0,
            snapshot: None,
            printed: HashMap::new(),
            events: BTreeMap::new(),
        }
    }

    fn note(&mut self, event: &'static str) {
        *self.events.entry(event).or_default() += 1;
    }

    fn files(&self) -> Files {
        Files { tick: self.tick, tables: self.database.tables.clone(), rotations: self.rotations.clone() }
    }

    fn replay(&mut self) {
        self.standby = self.files();
        self.database.replayed_version = Some(self.standby.tables.marks[&0].version);
    }

    fn use_keys(&mut self, rotations: Vec<Rotation>) {
        self.form = Form::with_rotations(&self.definition, Some(&[0; _]), &rotations).unwrap();
        self.rotations = rotations;
    }

    /// False while the standby lacks a step.
    fn refill(&mut self) -> bool {
        let (numbers, Memory { buffer, view, .. }) = (self.database.numbers(), &self.memory);
        let order = Order { high_water: 0, size_min: STEP, size_wanted: STEP, cap: CAP };
        let reservation =
            Reservation { identity: numbers.identity().unwrap(), period: 0, order, instance_id: String::new() };
        let range = self.database.savepoint(|database| marks::reserve(database, &numbers, &reservation));
        range.inspect(|range| view.offer(buffer, 0, range.unwrap().0, range.unwrap().1)).is_ok()
    }

    fn issue(&mut self, session: usize) {
        let id = loop {
            let Memory { buffer, view, caches } = &self.memory;
            if let Some(run) = caches[session].take(1, 0) {
                break run.first;
            }
            view.turn(buffer);
            match view.read().and_then(|now| view.take(buffer, now, 1 + 3 * session as i64, CAP)) {
                Some(run) => caches[session].fill(run),
                None if self.refill() => {}
                None => return self.note("awaited standby"),
            }
        };
        assert!(id > self.floor, "{id} lies below a step to {}", self.floor);
        let text = self.form.encode(id, |_| None).unwrap().to_string();
        assert_eq!(self.printed.insert(id, text), None, "{id} was issued twice");
    }

    /// An `advance` or a rotation. Both end the sessions' caches.
    fn step(&mut self, is_rotation: bool) {
        let numbers = self.database.numbers();
        let granted = marks::resume_point(&mut self.database, &numbers, 0, CAP).unwrap();
        self.floor = granted + if is_rotation { 1 } else { self.rng.random_range(1..100_000) };
        marks::lift(&mut self.database, &numbers, 0, self.floor).unwrap();
        self.memory.view.skip_past(&self.memory.buffer, self.floor);
        self.memory.caches = Default::default();
        if is_rotation {
            let rotation = Rotation { boundary: self.floor, key: self.rng.random() };
            self.use_keys([&self.rotations[..], &[rotation]].concat());
        }
        // No estimate covers a step that a backup lacks.
        self.snapshot = None;
        self.note(if is_rotation { "rotation" } else { "advance" });
    }

    fn start_from(&mut self, files: Files, event: &'static str) {
        let mark = files.tables.marks[&0].max_id;
        if self.printed.keys().any(|id| *id > mark) {
            self.note(event);
        }
        self.floor = self.floor.min(mark);
        (self.database.tables, self.memory, self.snapshot) = (files.tables, Memory::default(), None);
        self.use_keys(files.rotations);
        // The skip is a step like any other: a second loss from the same marks is left to chance.
        self.replay();
        self.refill();
        self.replay();
    }

    fn fault(&mut self) {
        let (name, recent) = (self.tick.to_string(), self.tick - LOST_TICKS_MAX);
        let snapshot = self.snapshot.clone().filter(|files| files.tick > recent);
        match (self.rng.random_range(0..60), snapshot) {
            (0, _) if self.rotations.len() < 8 => self.step(true),
            (1, _) => self.step(false),
            (2, _) => {
                self.database.crash = name;
                self.start_from(self.files(), "crash that lost IDs");
            }
            (3 | 4, Some(files)) => {
                self.database.crash = name;
                self.start_from(files, "rollback");
            }
            (5 | 6, Some(files)) => {
                self.database.copy = format!("{COPY}{name}");
                self.start_from(files, "copy");
            }
            (7, _) if self.standby.tick > recent => {
                self.database.timeline += 1;
                self.start_from(self.standby.clone(), "promotion");
            }
            (8..16, None) => self.snapshot = Some(self.files()),
            (16..22, _) => self.replay(),
            _ => {}
        }
    }

    fn run(mut self) -> BTreeMap<&'static str, u64> {
        self.replay();
        for tick in 1..TICKS {
            self.tick = tick;
            self.database.at(tick * TICK_MS);
            if tick > LOST_TICKS_MAX {
                self.fault();
            }
            for _ in 0..self.rng.random_range(4..8) {
                let session = self.rng.random_range(0..3);
                self.issue(session);
            }
        }
        assert!(self.printed.len() > 1000);
        for (id, text) in &self.printed {
            assert_eq!(self.form.decode(text, |_| None).ok(), Some(*id), "{text} has lost its key");
        }
        self.events
    }
}

#[test]
fn no_lost_history_repeats_an_id_or_loses_the_key_of_a_code() {
    let mut events = BTreeMap::<_, u64>::new();
    for seed in 0..30 {
        println!("seed {seed}");
        History::new(seed).run().into_iter().for_each(|(event, count)| *events.entry(event).or_default() += count);
    }
    assert!(events.values().all(|count| *count >= 30), "{events:?}");
    let kinds = ["advance", "awaited standby", "copy", "promotion", "rollback", "rotation"];
    assert_eq!(events.into_keys().collect::<Vec<_>>(), kinds);
}
