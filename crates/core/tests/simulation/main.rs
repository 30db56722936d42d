//! Several servers and one authority run the shipped state machines and decisions under a seeded schedule of faults.
//! No ID may repeat, and every server must issue again once the faults stop.
//!
//! `ID_GEN_SCHEDULES=n` runs the first n seeds, and `ID_GEN_SEED=s` replays one with a trace.

mod clients;
mod clock;
mod coordinator;
mod database;
mod give_back;
mod histories;
mod ledger;
mod resets;
mod scenarios;
mod segments;
mod server;
mod world;

use ledger::{Event, Tally};
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{env, panic, thread};
use world::World;

const SCHEDULES_DEFAULT: u64 = 2000;

type Rng = rand::rngs::Xoshiro256PlusPlus;

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Runs seeds until there are none left, or one fails.
fn run_seeds(next_seed: &AtomicU64, end: u64) -> Result<Tally, u64> {
    let mut total = Tally::default();
    loop {
        let seed = next_seed.fetch_add(1, Relaxed);
        if seed >= end {
            return Ok(total);
        }
        let Ok(tally) = panic::catch_unwind(|| World::new(seed, false).run()) else {
            next_seed.store(end, Relaxed);
            return Err(seed);
        };
        total.merge(tally);
    }
}

#[test]
fn no_schedule_repeats_an_id_or_ends_issuing() {
    if let Some(seed) = setting("ID_GEN_SEED") {
        println!("{:#?}", World::new(seed, true).run());
        return;
    }
    let schedules = setting("ID_GEN_SCHEDULES").unwrap_or(SCHEDULES_DEFAULT);
    let next_seed = AtomicU64::new(0);
    let mut total = Tally::default();
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(|| run_seeds(&next_seed, schedules))).collect();
        for thread in threads {
            total.merge(thread.join().unwrap().unwrap_or_else(|seed| panic!("to replay, set ID_GEN_SEED={seed}")));
        }
    });
    println!("{schedules} schedules: {total:#?}");
    if schedules >= SCHEDULES_DEFAULT {
        for event in Event::ALL {
            assert!(total.count(event) >= schedules / 10, "the schedules hardly reach {event:?}");
        }
    }
}

#[test]
fn a_seed_replays_the_same_schedule() {
    let run = |seed| World::new(seed, false).run();
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
