//! A seeded fault run on real servers. It fails on any repeated ID, and on too little progress.
//! Run it under `scripts/with-postgres`.

mod client;
mod fault;
mod fleet;
mod ledger;
mod moves;
mod writer;

use fault::Fault;
use fleet::Fleet;
use ledger::Ledger;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

const USAGE: &str = "usage: torture [--seed N] [--ids N] [--faults N] [--failover-skip N] [--commit on|local]";
/// How long a fault lasts on average. It sets the clients' pace.
const ROUND: Duration = Duration::from_millis(1500);
/// The longest that the servers may take to get over a fault.
const RECOVERY_MAX: Duration = Duration::from_secs(60);

struct Plan {
    seed: u64,
    ids: u64,
    faults: u64,
    /// None leaves the default. With 0, replication must keep the promise with little help from the margin.
    failover_skip: Option<u64>,
    /// The servers' `synchronous_commit`.
    commit: String,
}

fn main() -> ExitCode {
    let Some(plan) = Plan::from_arguments(std::env::args().skip(1)) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    let skip = plan.failover_skip.map_or(String::new(), |skip| format!(" --failover-skip {skip}"));
    println!("torture --seed {} --ids {} --faults {}{skip} --commit {}", plan.seed, plan.ids, plan.faults, plan.commit);
    match plan.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            eprintln!("FAILED with seed {}: {reason}", plan.seed);
            ExitCode::FAILURE
        }
    }
}

impl Plan {
    fn from_arguments(mut arguments: impl Iterator<Item = String>) -> Option<Self> {
        let mut plan = Self {
            seed: rand::random::<u32>().into(),
            ids: 2_000_000,
            faults: Fault::ALL.len() as u64,
            failover_skip: None,
            commit: "on".into(),
        };
        while let Some(name) = arguments.next() {
            let text = arguments.next()?;
            if name == "--commit" && ["on", "local"].contains(&text.as_str()) {
                plan.commit = text;
                continue;
            }
            let value = text.replace('_', "").parse().ok()?;
            match name.as_str() {
                "--seed" => plan.seed = value,
                "--ids" if value > 0 => plan.ids = value,
                "--faults" if value > 0 => plan.faults = value,
                "--failover-skip" => plan.failover_skip = Some(value),
                _ => return None,
            }
        }
        Some(plan)
    }

    /// The seed fixes the faults, their victims and their lengths. Their timing is the machine's.
    fn run(&self) -> Result<(), String> {
        let mut random = StdRng::seed_from_u64(self.seed);
        let ledger = Arc::new(Ledger::default());
        let mut fleet = Fleet::start(self.failover_skip, &self.commit);
        let writer = writer::Writer::start(&fleet, random.random());
        let ids_per_round = self.ids.div_ceil(self.faults);
        let clients = client::start_all(&fleet, &ledger, ids_per_round as f64 / ROUND.as_secs_f64(), random.random());
        let started_at = Instant::now();
        wait_for_progress(&ledger, 0)?;

        let mut fault_counts = BTreeMap::new();
        let mut deck = Vec::new();
        for round in 1..=self.faults {
            // Dealt from a deck, so that a short run meets every kind.
            if deck.is_empty() {
                deck.extend(Fault::ALL);
                deck.shuffle(&mut random);
            }
            let fault = deck.remove(0);
            *fault_counts.entry(fault).or_insert(0) += 1;
            let story = fault.inflict(&mut fleet, &ledger, &mut random);
            let total = wait_for_progress(&ledger, ids_per_round * round)
                .map_err(|reason| format!("after fault {round} ({story}): {reason}"))?;
            if matches!(fault, Fault::CutOver | Fault::DumpAndRestore) {
                // Calls that were refused may have been slower than those that made the progress.
                std::thread::sleep(Duration::from_secs(1));
                ledger.expect_refusals(false);
            }
            println!("{round:>4}/{} {:>5} s {total:>10} IDs  {story}", self.faults, started_at.elapsed().as_secs());
        }

        clients.finish();
        ledger.verdict()?;
        let written = writer.finish(self.faults)?;
        println!(
            "\nNo ID was seen twice in {} s, with seed {}.\n{}",
            started_at.elapsed().as_secs(),
            self.seed,
            ledger.figures()
        );
        println!("{written}");
        println!("Faults: {} in all, {fault_counts:?}", self.faults);
        Ok(())
    }
}

/// Waits until every server has issued more of every kind, and the total, which it returns, is `total_min` or more.
fn wait_for_progress(ledger: &Ledger, total_min: u64) -> Result<u64, String> {
    let before = ledger.counts();
    let deadline = Instant::now() + RECOVERY_MAX;
    loop {
        ledger.verdict()?;
        let now = ledger.counts();
        let stalled = now.stalled_since(&before);
        if stalled.is_empty() && now.total() >= total_min {
            return Ok(now.total());
        }
        if Instant::now() > deadline {
            return Err(format!(
                "too little progress: {} IDs of {total_min}, and these issue nothing: {stalled:?}\n{}",
                now.total(),
                ledger.last_failures()
            ));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
