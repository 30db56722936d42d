use id_gen_core::segment::{Buffer, PeriodView};
use id_gen_core::sizing::{Occasion, Order, adapted_size, failover_skip, passable_max};

const NO_CAP: i64 = i64::MAX;

fn take(buffer: &Buffer, want: i64, cap: i64) -> Option<(i64, i64)> {
    buffer.turn();
    buffer.take(want, cap).map(|run| (run.first, run.last()))
}

fn holding(first: i64, last: i64) -> Buffer {
    let buffer = Buffer::default();
    buffer.offer(first, last);
    buffer.turn();
    buffer
}

#[test]
fn a_buffer_finishes_one_range_before_the_next() {
    assert_eq!(take(&Buffer::default(), 1, NO_CAP), None);
    let buffer = holding(0, 4);
    assert!(!buffer.has_next());
    buffer.offer(20, 21);
    assert!(buffer.has_next());
    assert_eq!(buffer.high_water(), 21);
    assert_eq!([3; 4].map(|want| take(&buffer, want, NO_CAP)), [Some((0, 2)), Some((3, 4)), Some((20, 21)), None]);
}

#[test]
fn the_cap_itself_is_issued_and_a_raised_cap_goes_on() {
    let buffer = holding(1, 10);
    assert_eq!([3, 3, 4].map(|cap| take(&buffer, 9, cap)), [Some((1, 3)), None, Some((4, 4))]);
}

#[test]
fn the_greatest_bigint_is_issued_and_nothing_wraps() {
    let buffer = holding(i64::MAX - 1, i64::MAX);
    assert_eq!([i64::MAX, 1].map(|want| take(&buffer, want, NO_CAP)), [Some((i64::MAX - 1, i64::MAX)), None]);
}

#[test]
fn the_next_range_is_asked_for_once_at_seventy_percent() {
    let buffer = holding(1, 1000);
    buffer.offer(2001, 2100);
    let calls = std::iter::from_fn(|| take(&buffer, 1, NO_CAP));
    assert_eq!(calls.filter(|_| buffer.take_prefetch()).collect::<Vec<_>>(), [(700, 700), (2070, 2070)]);
}

#[test]
fn a_skip_raises_the_next_id_and_never_lowers_it() {
    for (past, passes_ids, next) in
        [(0, false, Some(1)), (5, true, Some(6)), (15, true, Some(21)), (25, true, Some(26)), (99, true, None)]
    {
        let buffer = holding(1, 10);
        buffer.offer(21, 30);
        assert_eq!(buffer.skip_past(past), passes_ids);
        assert!(!buffer.skip_past(past - 1));
        assert_eq!(take(&buffer, 1, NO_CAP).map(|(id, _)| id), next);
        assert_eq!(buffer.high_water(), past.max(30));
    }
}

#[test]
fn a_new_period_restarts_and_an_old_one_goes_on() {
    let (periods, buffer) = (PeriodView::default(), Buffer::default());
    let mut earlier_view = periods.read().unwrap();
    for (period, first, last) in [(2026, 1, 100), (2027, 1, 10), (2026, 101, 200)] {
        assert_eq!(periods.high_water(&buffer, period), None);
        periods.offer(&buffer, period, first, last);
        assert_eq!(periods.high_water(&buffer, period), Some(last));
        buffer.turn();
        let view = periods.read().unwrap();
        let capped = periods.take(&buffer, view, 5, first + 1).unwrap();
        assert_eq!((view.period, capped.first, capped.count), (period, first, 2));
        assert_eq!(periods.take(&buffer, earlier_view, 1, NO_CAP), None);
        earlier_view = view;
    }
}

#[test]
fn a_segment_is_sized_to_last_four_seconds_and_grows_eightfold_at_most() {
    let sizes = [-5, 0, 100, 2000, 4000, 40_000].map(|lasted_ms| adapted_size(1000, lasted_ms));
    assert_eq!(sizes, [8000, 8000, 8000, 2000, 1000, 100]);
    assert_eq!(adapted_size(i64::MAX, 1), i64::MAX);
}

#[test]
fn a_grant_lies_above_both_marks_and_within_the_capacity() {
    let order = Order { high_water: -1, size_min: 10, size_wanted: 500, cap: NO_CAP };
    for (order, mark, range) in [
        (order, -1, Some((0, 499))),
        (Order { high_water: 70, ..order }, 50, Some((71, 570))),
        (Order { size_wanted: 0, ..order }, 50, Some((51, 60))),
        (Order { cap: 20_000, ..order }, 0, Some((1, 100))),
        (Order { cap: 55, ..order }, 50, Some((51, 55))),
        (Order { cap: 50, ..order }, 50, None),
        (Order { cap: 40, ..order }, 50, None),
        (order, i64::MAX - 1, Some((i64::MAX, i64::MAX))),
        (order, i64::MAX, None),
    ] {
        assert_eq!(order.range_above(mark), range, "{order:?} above {mark}");
    }
}

fn at(age_ms: i64, random: u64) -> Occasion {
    Occasion { age_ms, random, lost: 0 }
}

#[test]
fn a_failover_skips_four_claims_or_the_setting_but_one_percent_at_most() {
    assert_eq!(failover_skip(0, 10, NO_CAP, 1000, at(0, 0)), 1000);
    assert_eq!(failover_skip(0, 500, NO_CAP, 1000, at(0, 0)), 2000);
    assert_eq!(failover_skip(1000, 500, 6000, 1000, at(0, 0)), 50);
    assert_eq!(failover_skip(7000, 500, 6000, 1000, at(0, 0)), 0);
    assert_eq!(failover_skip(0, i64::MAX, NO_CAP, 0, at(0, 0)), i64::MAX / 100);
}

#[test]
fn chance_adds_up_to_a_hundred_margins_but_one_percent_at_most() {
    assert_eq!(failover_skip(0, 10, NO_CAP, 1000, at(0, u64::MAX)), 101_000);
    assert_eq!(failover_skip(0, 10, NO_CAP, 1000, at(0, 1 << 63)), 51_000);
    assert_eq!(failover_skip(1000, 500, 6000, 1000, at(0, u64::MAX)), 100);
    assert_eq!(failover_skip(7000, 500, 6000, 1000, at(0, u64::MAX)), 0);
    assert_eq!(failover_skip(0, i64::MAX, NO_CAP, 0, at(i64::MAX, u64::MAX)), i64::MAX / 100 * 2);
}

#[test]
fn with_room_a_later_copy_of_a_fresh_mark_starts_higher() {
    let skip = |age_ms, random| failover_skip(0, 10, NO_CAP, 1_000_000, at(age_ms, random));
    assert_eq!([skip(-5, 0), skip(0, 0), skip(0, u64::MAX)], [1_000_000, 1_000_000, 6_000_000]);
    assert_eq!(skip(1000, 0) - skip(0, 0), 150_000);
    for age_ms in (0..270_000).step_by(1000) {
        assert!(skip(age_ms + 34_000, 0) > skip(age_ms, u64::MAX), "at {age_ms} ms");
    }
    assert_eq!([skip(300_000, 0), skip(i64::MAX, u64::MAX)], [51_000_000, 101_000_000]);
}

#[test]
fn a_column_moves_a_counter_to_a_limit_that_the_move_does_not_change() {
    for (position, limit) in [(0, 899_999), (500_000, 899_999), (900_000, 989_999), (1_000_001, 1_000_001)] {
        assert_eq!([position, limit].map(|position| passable_max(0, position, 1_000_000)), [limit; 2]);
    }
    assert_eq!(passable_max(900_000, 900_000, 1_000_000), 989_999);
    assert_eq!(passable_max(0, 0, NO_CAP), (1 << 62) - 1);
    assert_eq!(passable_max(0, 1 << 62, NO_CAP), 1 << 62);
}
