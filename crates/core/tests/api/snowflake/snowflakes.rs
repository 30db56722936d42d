use crate::seeded;
use id_gen_core::layout::{Layout, Parts};
use id_gen_core::snowflake::{Counter, Stall};
use rand::RngExt;
use std::ops::Range;

const NOW_MS: i64 = 1_800_000_000_000;
const SAMPLES: usize = 12_800;

struct Issuer(Layout, Counter);

impl Issuer {
    fn new(layout: &str, window: Range<i64>) -> Self {
        let issuer = Self(Layout::parse(layout).unwrap(), Counter::default());
        issuer.1.open(&issuer.0, 0, 3, window);
        issuer
    }

    /// The time of the next IDs, and how many there are.
    fn take(&self, want: i64, run_ahead: bool, clock_ms: i64) -> Result<(i64, i64), Stall> {
        self.1.take(&self.0, want, run_ahead, || clock_ms).map(|run| (self.0.time_of(run.last()), run.count))
    }
}

const SMALL: &str = "epoch=0 tick=10 time=8 sequence=2 worker=2";

#[test]
fn an_id_holds_its_time_datacenter_and_worker() {
    let (layout, counter) = (Layout::parse("time=41 worker=3 sequence=4 datacenter=2").unwrap(), Counter::default());
    assert_eq!(counter.take(&layout, 1, true, || NOW_MS), Err(Stall::NoLease));
    counter.open(&layout, 2, 5, NOW_MS..NOW_MS + 1);
    let parts: Vec<_> = counter.take(&layout, 99, false, || NOW_MS).unwrap().ids().map(|id| layout.parts(id)).collect();
    let expected = (0..16).map(|sequence| Ok(Parts { unix_ms: NOW_MS, datacenter_code: 2, worker_id: 5, sequence }));
    assert_eq!(parts, expected.collect::<Vec<_>>());
}

#[test]
fn only_ticks_that_begin_in_the_window_are_issued() {
    let issuer = Issuer::new(SMALL, 101..121);
    assert_eq!(issuer.take(1, false, 80), Err(Stall::ClockBehind { by_ms: 20 }));
    assert_eq!(issuer.take(1, false, 105), Err(Stall::TickFull { next_tick_ms: 110 }));
    assert_eq!(issuer.take(1, false, 129), Ok((120, 1)));
    assert_eq!(issuer.take(1, false, 130), Err(Stall::NoLease));
    issuer.1.extend(131);
    issuer.1.extend(121);
    assert_eq!(issuer.take(9, false, 130), Ok((130, 4)));
    assert_eq!(issuer.1.seal().map(|id| issuer.0.time_of(id)), Some(130));
    assert_eq!((issuer.take(1, true, 130), issuer.1.seal()), (Err(Stall::NoLease), None));
}

#[test]
fn a_counter_runs_ahead_only_of_a_clock_that_is_behind() {
    let issuer = Issuer::new(SMALL, 100..120);
    assert_eq!(issuer.take(9, true, 100), Ok((100, 4)));
    assert_eq!(issuer.take(1, true, 100), Err(Stall::TickFull { next_tick_ms: 110 }));
    assert_eq!([3; 3].map(|want| issuer.take(want, true, 50)), [Ok((110, 3)), Ok((110, 1)), Err(Stall::NoLease)]);
}

#[test]
fn time_bits_end_without_wrapping() {
    for (layout, tick_ms) in [(SMALL, 10), ("discord", 1), ("default", 1)] {
        let end_ms = Layout::parse(layout).unwrap().end_ms();
        let issuer = Issuer::new(layout, end_ms - 100..i64::MAX);
        assert_eq!(issuer.take(i64::MAX, false, end_ms - 1).unwrap().0, end_ms - tick_ms);
        assert_eq!(issuer.take(1, false, end_ms), Err(Stall::TimeUsedUp));
        assert_eq!(issuer.take(1, true, end_ms - 50), Err(Stall::TimeUsedUp));
        assert_eq!(Issuer::new(layout, end_ms + 50..i64::MAX).take(1, false, end_ms + 50), Err(Stall::TimeUsedUp));
    }
}

/// `per_call` IDs at each call, with `pause_ms` between calls.
fn issue(layout: &str, calls: usize, per_call: i64, mut pause_ms: impl FnMut() -> i64) -> Vec<i64> {
    let (Issuer(layout, counter), mut clock_ms) = (Issuer::new(layout, NOW_MS..i64::MAX), NOW_MS);
    let call = |_| {
        clock_ms += pause_ms();
        counter.take(&layout, per_call, false, || clock_ms).unwrap().ids()
    };
    (0..calls).flat_map(call).collect()
}

/// No shard is further from its share than five standard deviations of a random spread.
fn assert_spread(ids: &[i64], what: &str) {
    for shards in 2..=64 {
        let mut counts = vec![0usize; shards];
        ids.iter().for_each(|id| counts[*id as usize % shards] += 1);
        let share = ids.len() / shards;
        assert!(counts.iter().all(|count| count.abs_diff(share) <= 5 * share.isqrt()), "{what}: {counts:?}");
    }
}

#[test]
fn slow_calls_spread_over_shards() {
    let mut rng = seeded();
    for layout in ["default", "twitter", "time=41 worker=5 sequence=8"] {
        assert_spread(&issue(layout, SAMPLES, 1, || rng.random_range(0..2000)), layout);
    }
}

#[test]
fn calls_on_a_fixed_beat_spread_over_shards() {
    for beat_ms in [1, 2, 3, 10, 64, 100, 1000, 1024, 60_000, 3_600_000] {
        assert_spread(&issue("default", SAMPLES, 1, || beat_ms), &format!("every {beat_ms} ms"));
    }
}

#[test]
fn full_ticks_spread_over_shards_and_lose_little_of_the_ceiling() {
    let ids = issue("default", 20, i64::MAX, || 1);
    assert!(ids.len() > 20 * 4096 * 98 / 100 && ids.is_sorted_by(|one, next| one < next));
    assert_spread(&ids, "default");
    assert_spread(&issue("time=41 sequence=8", 500, i64::MAX, || 1), "8 bits");
}

#[test]
fn a_burst_after_a_quiet_spell_gets_most_of_its_first_tick_and_all_of_the_next() {
    for clock_ms in NOW_MS + 1..NOW_MS + 1000 {
        let issuer = Issuer::new("default", NOW_MS..i64::MAX);
        issuer.take(1, false, NOW_MS).unwrap();
        let [first, next] = [0, 1].map(|later_ms| issuer.take(i64::MAX, false, clock_ms + later_ms).unwrap().1);
        assert!(first >= 3072 && first % 64 == 0 && next == 4032, "{first}, then {next}");
    }
}

#[test]
fn namespaces_called_in_turn_each_spread_over_shards() {
    for (pause_ms, per_call) in [(3, 1), (4, 1), (1, 2), (1, 64)] {
        let ids = issue("default", SAMPLES, per_call, || pause_ms);
        for turn in 0..2 {
            // One ID a call at most, as those of one call are not independent samples.
            let own: Vec<_> = ids.iter().copied().skip(turn).step_by(per_call.max(2) as usize).collect();
            assert_spread(&own, &format!("{per_call} every {pause_ms} ms"));
        }
    }
}

#[test]
fn counters_with_one_worker_id_take_turns_at_their_position() {
    let layout = Layout::parse("time=41 sequence=4 worker=8").unwrap();
    let positions: Vec<_> = (0..id_gen_core::snowflake::POSITIONS).map(|_| 0.into()).collect();
    let now_ms = layout.epoch_ms() + 500;
    let counters = [7, 7, 39].map(|worker_id| {
        let counter = Counter::new(&positions[..]);
        counter.open(&layout, 0, worker_id, now_ms..now_ms + 1000);
        counter
    });
    let take = |turn: usize| counters[turn % 3].take(&layout, 1, false, || now_ms + turn as i64 / 9).unwrap().first;
    let parts: Vec<_> = (0..90).map(|turn| layout.parts(take(turn)).unwrap()).collect();
    assert!(parts.is_sorted_by(|a, b| (a.unix_ms, a.sequence) < (b.unix_ms, b.sequence)));
    assert!(parts.iter().zip([7, 7, 39].iter().cycle()).all(|(parts, worker_id)| parts.worker_id == *worker_id));
}
