//! Loom runs the lock-free counters under every interleaving of a few callers and one keeper.
#![cfg(loom)]

use id_gen_core::Run;
use id_gen_core::layout::Layout;
use id_gen_core::ordered;
use id_gen_core::segment::{Buffer, PeriodView};
use id_gen_core::snowflake::Counter;
use loom::thread::{self, JoinHandle};
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

/// `LOOM_MAX_PREEMPTIONS` overrides it.
const PREEMPTIONS_MAX: usize = 3;
const NO_CAP: i64 = i64::MAX;

/// Runs every interleaving. None may issue an ID twice, and between them they must issue exactly
/// `possible`: so nothing forbidden, and nothing is left unexplored.
fn check<Id: Ord + Debug + Send + 'static>(
    possible: impl IntoIterator<Item = Id>,
    scenario: impl Fn() -> Vec<Id> + Send + Sync + 'static,
) {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(PREEMPTIONS_MAX);
    let seen_by_model = Arc::clone(&seen);
    model.check(move || {
        let mut ids = scenario();
        ids.sort();
        assert!(ids.is_sorted_by(|a, b| a < b), "an ID repeats in {ids:?}");
        seen_by_model.lock().unwrap().extend(ids);
    });
    assert_eq!(*seen.lock().unwrap(), possible.into_iter().collect());
}

fn spawn<Shared: 'static, Id: 'static>(
    shared: &Arc<Shared>,
    caller: impl FnOnce(&Shared) -> Vec<Id> + 'static,
) -> JoinHandle<Vec<Id>> {
    let shared = Arc::clone(shared);
    thread::spawn(move || caller(&shared))
}

fn join<Id: Ord + Debug>(callers: impl IntoIterator<Item = JoinHandle<Vec<Id>>>) -> Vec<Id> {
    let ascending = |ids: &Vec<Id>| assert!(ids.is_sorted(), "one caller got {ids:?}");
    callers.into_iter().map(|caller| caller.join().unwrap()).inspect(ascending).flatten().collect()
}

fn ids(run: Option<Run>) -> Vec<i64> {
    run.into_iter().flat_map(Run::ids).collect()
}

mod buffer {
    use super::*;

    fn holding(first: i64, last: i64) -> Arc<Buffer> {
        let buffer = Buffer::default();
        buffer.offer(first, last);
        buffer.turn();
        Arc::new(buffer)
    }

    fn take(buffer: &Buffer, want: i64) -> Vec<i64> {
        ids(buffer.take(want, NO_CAP).or_else(|| {
            buffer.turn();
            buffer.take(want, NO_CAP)
        }))
    }

    #[test]
    fn racing_turns_neither_enter_the_gap_nor_lose_an_id() {
        check([1, 11, 12, 13], || {
            let buffer = holding(1, 1);
            buffer.offer(11, 13);
            let callers = [
                spawn(&buffer, |buffer| [take(buffer, 1), take(buffer, 1)].concat()),
                spawn(&buffer, |buffer| take(buffer, 2)),
            ];
            let ids = [join(callers), take(&buffer, 9), take(&buffer, 9)].concat();
            assert_eq!(ids.len(), 4);
            ids
        });
    }

    #[test]
    fn a_turn_never_joins_the_ends_of_two_grants() {
        check([11, 12, 21, 22], || {
            let buffer = Arc::new(Buffer::default());
            buffer.offer(11, 12);
            let callers = [spawn(&buffer, |buffer| take(buffer, 99)), spawn(&buffer, |buffer| take(buffer, 1))];
            buffer.offer(21, 22);
            let ids = [join(callers), take(&buffer, 99), take(&buffer, 99)].concat();
            assert!(ids.contains(&22), "the later grant is stranded: {ids:?}");
            ids
        });
    }

    #[test]
    fn a_call_after_a_skip_exceeds_it() {
        check([1, 2, 11, 12, 13], || {
            let buffer = holding(1, 2);
            buffer.offer(11, 13);
            let caller = spawn(&buffer, |buffer| [take(buffer, 2), take(buffer, 2)].concat());
            buffer.skip_past(11);
            let after = take(&buffer, 1);
            assert!(after.iter().all(|id| *id > 11), "{after:?}");
            [join([caller]), after].concat()
        });
    }

    #[test]
    fn one_caller_asks_for_the_next_range() {
        check(["prefetch"], || {
            let buffer = holding(1, 2);
            let call = |buffer: &Buffer| {
                take(buffer, 1);
                if buffer.take_prefetch() { vec!["prefetch"] } else { vec![] }
            };
            let claims = join([spawn(&buffer, call), spawn(&buffer, call)]);
            assert_eq!(claims.len(), 1);
            claims
        });
    }
}

mod occupancy {
    use super::*;
    use id_gen_core::occupancy::{Generation, Occupancy};

    #[derive(Default)]
    struct Slot {
        occupancy: Occupancy,
        buffer: Buffer,
    }

    impl Slot {
        /// Moves a namespace in, with its first grant. None while the last is still pinned.
        fn occupy(&self, first: i64, last: i64) -> Option<Generation> {
            let generation = self.occupancy.open(|| self.buffer.reset()).then(|| self.occupancy.pin())??;
            self.buffer.offer(first, last);
            self.buffer.turn();
            self.occupancy.unpin();
            Some(generation)
        }

        fn quick_call(&self, generation: Generation) -> Vec<i64> {
            ids(self.buffer.take(1, NO_CAP).filter(|_| self.occupancy.is(generation)))
        }

        fn full_call(&self, generation: Generation) -> Vec<i64> {
            let Some(pinned) = self.occupancy.pin() else { return vec![] };
            let run = (pinned == generation).then(|| {
                self.buffer.turn();
                self.buffer.take(1, NO_CAP)
            });
            self.occupancy.unpin();
            ids(run.flatten())
        }
    }

    fn of(namespace: &'static str, ids: Vec<i64>) -> Vec<(&'static str, i64)> {
        ids.into_iter().map(|id| (namespace, id)).collect()
    }

    /// A caller of the old namespace, which has 11 and then 21 buffered, races with the arrival of a new one.
    fn reuse(call: fn(&Slot, Generation) -> Vec<i64>, grant: (i64, i64)) -> Vec<(&'static str, i64)> {
        let slot = Arc::new(Slot::default());
        let old = slot.occupy(11, 11).unwrap();
        slot.buffer.offer(21, 21);
        let caller = spawn(&slot, move |slot| of("old", [call(slot, old), call(slot, old)].concat()));
        slot.occupancy.close();
        let early = slot.occupy(grant.0, grant.1);
        let issued = join([caller]);
        let new = early.or_else(|| slot.occupy(grant.0, grant.1)).expect("a slot without pins is free");
        [issued, of("new", (0..3).flat_map(|_| slot.full_call(new)).collect())].concat()
    }

    #[test]
    fn a_paused_quick_call_returns_no_id_of_the_next_namespace() {
        check([("old", 11), ("new", 1), ("new", 2)], || reuse(Slot::quick_call, (1, 2)));
    }

    #[test]
    fn a_paused_turn_does_not_raise_the_limit_of_the_next_namespace() {
        check([("old", 11), ("old", 21), ("new", 1), ("new", 2)], || reuse(Slot::full_call, (1, 2)));
    }

    #[test]
    fn the_same_numbers_in_the_next_namespace_repeat_in_neither() {
        check([("old", 11), ("new", 11), ("new", 12)], || reuse(Slot::quick_call, (11, 12)));
    }

    /// A reset gives a namespace a new incarnation. The old one has 2 buffered, and a grant of 3 on its way, while its
    /// slot is swept and taken by the new one, which starts at 1. Neither may get an ID of the other's grants.
    fn reset(call: fn(&Slot, Generation) -> Vec<i64>) -> Vec<(&'static str, i64)> {
        let slot = Arc::new(Slot::default());
        let old = slot.occupy(2, 2).unwrap();
        slot.occupancy.pin().expect("the keeper pins the slot that it reserves for");
        let keeper = spawn(&slot, |slot| {
            slot.buffer.offer(3, 3);
            slot.occupancy.unpin();
            vec![]
        });
        let caller = spawn(&slot, move |slot| of("before", [call(slot, old), call(slot, old)].concat()));
        slot.occupancy.close();
        let early = slot.occupy(1, 2);
        let issued = join([keeper, caller]);
        let new = early.or_else(|| slot.occupy(1, 2)).expect("a slot without pins is free");
        [issued, of("after", (0..3).flat_map(|_| slot.full_call(new)).collect())].concat()
    }

    #[test]
    fn after_a_reset_a_quick_call_and_a_late_grant_stay_with_the_old_incarnation() {
        check([("before", 2), ("after", 1), ("after", 2)], || reset(Slot::quick_call));
    }

    #[test]
    fn after_a_reset_a_full_call_and_a_late_grant_stay_with_the_old_incarnation() {
        check([("before", 2), ("before", 3), ("after", 1), ("after", 2)], || reset(Slot::full_call));
    }
}

mod period_view {
    use super::*;

    type Dated = (PeriodView, Buffer);

    fn take((periods, buffer): &Dated) -> Vec<(i32, i64)> {
        let Some(view) = periods.read() else { return vec![] };
        periods.turn(buffer);
        ids(periods.take(buffer, view, 1, NO_CAP)).into_iter().map(|counter| (view.period, counter)).collect()
    }

    /// Starts in period 1, and offers `grants` while callers take.
    fn flip(grants: &[(i32, i64, i64)], callers: usize) -> Vec<(i32, i64)> {
        let dated = Arc::new(Dated::default());
        dated.0.offer(&dated.1, 1, 5, 6);
        dated.1.turn();
        let callers: Vec<_> = (0..callers).map(|_| spawn(&dated, take)).collect();
        grants.iter().for_each(|&(period, first, last)| dated.0.offer(&dated.1, period, first, last));
        [join(callers), take(&dated)].concat()
    }

    #[test]
    fn a_counter_keeps_the_period_that_it_was_granted_in() {
        check([(1, 5), (1, 6), (2, 1), (2, 2)], || flip(&[(2, 1, 2)], 2));
    }

    #[test]
    fn a_view_is_never_half_of_each_period() {
        check([(0, 0), (7, -5)], || {
            let dated = Arc::new(Dated::default());
            let reader = spawn(&dated, |dated| dated.0.read().iter().map(|view| (view.period, view.offset)).collect());
            dated.0.offer(&dated.1, 7, 5, 6);
            join([reader])
        });
    }

    #[test]
    fn a_period_that_returns_goes_on_from_its_new_grant() {
        check([(1, 5), (2, 1), (1, 20), (1, 21)], || flip(&[(2, 1, 3), (1, 20, 21)], 1));
    }
}

mod close {
    use super::*;

    type Slot = (PeriodView, Buffer);

    /// A plain counter's quick call, which does not look at the view.
    fn quick_call((_, buffer): &Slot) -> Vec<i64> {
        ids(buffer.take(1, NO_CAP))
    }

    fn full_call((periods, buffer): &Slot, want: i64) -> Vec<i64> {
        periods.turn(buffer);
        ids(periods.read().and_then(|view| periods.take(buffer, view, want, NO_CAP)))
    }

    /// The first grant is current, and a second one queued.
    fn holding(period: i32, grants: &[(i64, i64)]) -> Arc<Slot> {
        let slot = Arc::new(Slot::default());
        for (first, last) in grants {
            slot.0.offer(&slot.1, period, *first, *last);
            slot.0.turn(&slot.1);
        }
        slot
    }

    /// Of the IDs up to `mark`, the keeper gives back the rest. Another server is then granted `theirs` of them, this
    /// one a single ID, and the other all that remain. Between them they must issue each ID once.
    fn give_back(period: i32, grants: &[(i64, i64)], theirs: i64, call: fn(&Slot) -> Vec<i64>) -> Vec<i64> {
        let (slot, mark) = (holding(period, grants), grants[grants.len() - 1].1);
        let caller = spawn(&slot, call);
        let mut issued = Vec::new();
        if let Some(taken) = slot.0.close(&slot.1) {
            let ours = taken + theirs + 1;
            slot.0.offer(&slot.1, period, ours, ours);
            slot.0.turn(&slot.1);
            issued.extend((taken + 1..=mark).filter(|id| *id != ours));
        }
        issued.extend(join([caller]));
        issued.extend((0..2).flat_map(|_| full_call(&slot, 9)));
        assert!((grants[0].0..=mark).all(|id| issued.contains(&id)), "{issued:?} has a gap");
        issued
    }

    #[test]
    fn a_paused_quick_call_takes_only_what_is_granted_again() {
        let twice = |slot: &Slot| [quick_call(slot), quick_call(slot)].concat();
        check(1..=4, move || give_back(0, &[(1, 4)], 0, twice));
        check(1..=4, move || give_back(0, &[(1, 4)], 1, twice));
    }

    #[test]
    fn a_paused_batch_does_not_run_past_a_shorter_grant() {
        check(1..=4, || give_back(0, &[(1, 4)], 0, |slot| full_call(slot, 3)));
    }

    #[test]
    fn a_paused_turn_does_not_bring_back_the_prefetched_range() {
        check(1..=4, || give_back(0, &[(1, 1), (2, 4)], 0, |slot| [quick_call(slot), full_call(slot, 1)].concat()));
    }

    #[test]
    fn a_period_s_counter_goes_on_under_the_same_offset() {
        check(5..=7, || give_back(7, &[(5, 7)], 0, |slot| full_call(slot, 1)));
    }

    #[test]
    fn a_skip_to_the_last_id_taken_leaves_it_closed() {
        check(1..=2, || {
            let slot = holding(0, &[(1, 2)]);
            let caller = spawn(&slot, quick_call);
            let taken = slot.0.close(&slot.1).unwrap();
            slot.1.skip_past(taken);
            [join([caller]), (taken + 1..=2).collect()].concat()
        });
    }

    #[test]
    fn a_paused_call_takes_nothing_of_the_next_period() {
        check([(1, 5), (1, 6), (2, 1), (2, 2)], || {
            let slot = holding(1, &[(5, 6)]);
            let call = |(periods, buffer): &Slot| {
                let Some(view) = periods.read() else { return vec![] };
                periods.turn(buffer);
                ids(periods.take(buffer, view, 1, NO_CAP)).into_iter().map(|id| (view.period, id)).collect()
            };
            let caller = spawn(&slot, call);
            let given_back = slot.0.close(&slot.1).map_or(7, |taken| taken + 1)..=6;
            slot.0.offer(&slot.1, 2, 1, 2);
            [call(&slot), join([caller]), given_back.map(|id| (1, id)).collect()].concat()
        });
    }

    /// Or a caller would take the capacity for used up.
    #[test]
    fn a_closed_buffer_still_tells_its_position() {
        check([0], || {
            let slot = holding(0, &[(1, 2)]);
            let reader = spawn(&slot, |slot| vec![slot.1.cursor()]);
            slot.0.close(&slot.1);
            join([reader])
        });
    }
}

mod counter {
    use super::*;

    /// An ID in octal reads as its time, its worker ID and its sequence number.
    /// A caller that a seal overtakes throws its ID away, and so may get the second of a tick.
    fn layout() -> Layout {
        Layout::parse("epoch=0 time=30 worker=3 datacenter=2 sequence=1").unwrap()
    }

    fn opened(worker_id: i32, window: std::ops::Range<i64>) -> Arc<Counter> {
        let counter = Counter::default();
        counter.open(&layout(), 0, worker_id, window);
        Arc::new(counter)
    }

    fn take(counter: &Counter, clock_ms: i64) -> Vec<i64> {
        ids(counter.take(&layout(), 1, false, || clock_ms).ok())
    }

    #[test]
    fn callers_share_a_tick_and_stop_when_it_is_full() {
        check([0o210, 0o211, 0o310], || {
            let counter = opened(1, 1..5);
            let twice = |counter: &Counter| [take(counter, 2), take(counter, 2)].concat();
            let once = |clock_ms| spawn(&counter, move |counter| take(counter, clock_ms));
            join([spawn(&counter, twice), once(2), once(3)])
        });
    }

    #[test]
    fn running_ahead_stops_at_the_end_of_the_extended_window() {
        check([0o310, 0o311, 0o410, 0o411], || {
            let counter = opened(1, 3..4);
            let run_ahead =
                |counter: &Counter| (0..2).flat_map(|_| ids(counter.take(&layout(), 2, true, || 1).ok())).collect();
            let callers = [spawn(&counter, run_ahead), spawn(&counter, run_ahead)];
            counter.extend(5);
            join(callers)
        });
    }

    #[test]
    fn a_seal_reports_a_bound_on_every_id_of_its_lease() {
        check([0o210, 0o310, 0o320], || {
            let counter = opened(1, 1..5);
            let callers = [2, 3].map(|clock_ms| spawn(&counter, move |counter| take(counter, clock_ms)));
            let bound = counter.seal().unwrap();
            counter.open(&layout(), 0, 2, 3..4);
            let ids = join(callers);
            assert!(ids.iter().all(|id| *id <= bound || *id & 0o70 == 0o20), "{ids:?} after {bound}");
            ids
        });
    }

    /// The second lease puts the very same value in the counter, and has a shorter window.
    #[test]
    fn a_paused_caller_cannot_use_an_old_window_of_the_same_worker_id() {
        check([0o210, 0o211, 0o610], || {
            let counter = opened(1, 1..7);
            let callers = [2, 6].map(|clock_ms| spawn(&counter, move |counter| take(counter, clock_ms)));
            let bound = counter.seal().unwrap();
            let from_ms = layout().time_of(bound) + 1;
            counter.open(&layout(), 0, 1, from_ms..from_ms + 2);
            let ids = join(callers);
            assert!(ids.iter().all(|id| layout().time_of(*id) < from_ms + 2), "{ids:?} after {bound}");
            ids
        });
    }
}

#[test]
fn ordered_ids_differ_and_ascend_whatever_the_clocks_say() {
    let id = |unix_ms: i64, count: u128| ordered::least(unix_ms).unwrap() | count << 58;
    // The call that starts a millisecond spends a count of the one before.
    check([id(4, 0), id(4, 1), id(4, 2), id(5, 0), id(5, 1), id(5, 2), id(5, 3)], || {
        let counter = Arc::new(ordered::Counter::default());
        join(
            [[4, 4], [5, 3]]
                .map(|clock| spawn(&counter, move |counter| clock.map(|now_ms| counter.next(now_ms, 0)).into())),
        )
    });
}
