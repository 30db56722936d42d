//! Timing rivals in turns, so that a noisy machine slows them alike.

/// Each rival's results: one warm-up that is dropped, then `rounds` turns.
pub fn in_turns<Rival, T>(rounds: usize, rivals: &[Rival], mut measure: impl FnMut(&Rival) -> T) -> Vec<Vec<T>> {
    rivals.iter().for_each(|rival| drop(measure(rival)));
    let mut results: Vec<Vec<T>> = rivals.iter().map(|_| Vec::new()).collect();
    for _ in 0..rounds {
        results.iter_mut().zip(rivals).for_each(|(results, rival)| results.push(measure(rival)));
    }
    results
}

pub fn medians<Rival>(rounds: usize, rivals: &[Rival], measure: impl FnMut(&Rival) -> f64) -> Vec<f64> {
    in_turns(rounds, rivals, measure).into_iter().map(median).collect()
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(&mut values.into_iter().collect::<Vec<_>>(), 0.5)
}

pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    let rank = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
