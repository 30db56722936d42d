//! Timing rivals in turns, so that a noisy machine slows them alike.

use id_gen_tests::Session;
use std::time::Instant;

/// Each rival's results: one warm-up that is dropped, then `rounds` turns.
pub fn in_turns<Rival>(
    rounds: usize,
    rivals: &mut [Rival],
    mut measure: impl FnMut(&mut Rival) -> f64,
) -> Vec<Vec<f64>> {
    for rival in rivals.iter_mut() {
        measure(rival);
    }
    let mut results = vec![Vec::new(); rivals.len()];
    for _ in 0..rounds {
        results.iter_mut().zip(&mut *rivals).for_each(|(results, rival)| results.push(measure(rival)));
    }
    results
}

pub fn medians<Rival>(rounds: usize, rivals: &mut [Rival], measure: impl FnMut(&mut Rival) -> f64) -> Vec<f64> {
    in_turns(rounds, rivals, measure).iter_mut().map(|results| percentile(results, 0.5)).collect()
}

pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    let rank = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

pub fn time_ms(session: &mut Session, sql: &str) -> f64 {
    let started = Instant::now();
    session.run(sql);
    started.elapsed().as_secs_f64() * 1000.0
}
