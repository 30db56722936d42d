use crate::seeded;
use id_gen_core::ordered::{Counter, least};
use id_gen_core::text::wide::unix_us_of_uuid;
use rand::RngExt;

const NOW_MS: i64 = 1_800_000_000_000;

#[test]
fn ids_ascend_however_the_clock_moves() {
    let (counter, mut rng) = (Counter::default(), seeded());
    let (mut clock_ms, mut latest_ms, mut last) = (NOW_MS, 0, 0);
    for _ in 0..100_000 {
        clock_ms += rng.random_range(-3..=3);
        latest_ms = clock_ms.max(latest_ms);
        let id = counter.next(clock_ms, rng.random());
        assert!(id > last);
        assert_eq!(unix_us_of_uuid(id), Some(latest_ms * 1000));
        last = id;
    }
}

#[test]
fn a_full_counter_borrows_the_next_millisecond() {
    let counter = Counter::default();
    let ids: Vec<_> = (0..=65_536).map(|count| counter.next(NOW_MS, u64::MAX * (count % 2))).collect();
    assert!(ids.is_sorted_by(|one, next| one < next));
    assert_eq!([ids[65_535], ids[65_536]].map(unix_us_of_uuid), [NOW_MS, NOW_MS + 1].map(|ms| Some(ms * 1000)));
}

#[test]
fn a_clock_before_1970_does_not_spoil_later_ids() {
    let counter = Counter::default();
    let ids = [NOW_MS, -1, NOW_MS + 1].map(|clock_ms| counter.next(clock_ms, 0));
    assert_eq!(ids.map(unix_us_of_uuid), [NOW_MS, NOW_MS, NOW_MS + 1].map(|ms| Some(ms * 1000)));
}

#[test]
fn an_id_ends_in_58_random_bits() {
    let [zeros, ones] = [0, u64::MAX].map(|random| Counter::default().next(NOW_MS, random));
    assert_eq!(zeros ^ ones, (1 << 58) - 1);
}

#[test]
fn the_least_id_of_an_instant_parts_it_from_the_one_before() {
    assert_eq!(least(NOW_MS), Some(Counter::default().next(NOW_MS, 0)));
    assert!(least(NOW_MS) > Some(Counter::default().next(NOW_MS - 1, u64::MAX)));
    assert_eq!(least(-1), Some(0x7000_8000_0000_0000_0000));
    assert_eq!(least(1 << 48), None);
}
