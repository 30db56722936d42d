//! A key in a snowflake's shard field.

use crate::fixtures::define;
use crate::{Rng, assert_refused, seeded};
use id_gen_core::SqlState;
use id_gen_core::layout::Layout;
use id_gen_core::snowflake::{Counter, Stall};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::json;
use std::collections::{HashMap, HashSet};

struct Sample {
    layout: Layout,
    shards: i64,
    is_lowest: bool,
    is_below_sequence: bool,
    /// Each key and its ID, in the order of the calls.
    issued: Vec<(i64, i64)>,
}

/// Any order of fields, and a clock that stands, creeps and steps back.
fn sample(rng: &mut Rng) -> Sample {
    let bits = rng.random_range(1..=16);
    let mut fields = [("datacenter", 2), ("worker", 3), ("sequence", rng.random_range(1..=10)), ("shard", bits)];
    fields.shuffle(rng);
    let list = fields.map(|(name, bits)| format!("{name}={bits}")).join(" ");
    let layout = Layout::parse(&format!("epoch=0 tick={} time=33 {list}", rng.random_range(1..=3))).unwrap();
    let (counter, mut clock_ms, mut issued) = (Counter::default(), 5000, Vec::new());
    counter.open(&layout, 2, 5, clock_ms..i64::MAX);
    while issued.len() < 300 {
        clock_ms += [0, 0, 0, 0, 0, 0, 0, 1, 3, -2].choose(rng).unwrap();
        let key = *[i64::MIN, i64::MAX, -1, 0, rng.random_range(-20..20), rng.random()].choose(rng).unwrap();
        match counter.take(&layout, 1, rng.random(), || clock_ms) {
            Ok(run) => issued.push((key, layout.in_shard(run.first, key))),
            Err(stall) => assert!(matches!(stall, Stall::TickFull { .. } | Stall::ClockBehind { .. })),
        }
    }
    let bound = layout.in_last_shard(counter.last().unwrap());
    assert!(issued.iter().all(|(_, id)| *id <= bound), "{layout}");
    let place = |field| fields.iter().position(|(name, _)| *name == field);
    let (is_lowest, is_below_sequence) = (place("shard") == Some(3), place("shard") > place("sequence"));
    Sample { layout, shards: 1 << bits, is_lowest, is_below_sequence, issued }
}

fn samples() -> impl Iterator<Item = Sample> {
    let mut rng = seeded();
    (0..300).map(move |_| sample(&mut rng))
}

#[test]
fn the_shard_is_the_key_modulo_its_size_and_touches_no_other_field() {
    for Sample { layout, shards, is_lowest, issued, .. } in samples() {
        assert_eq!(Layout::parse(&layout.to_string()), Ok(layout));
        for (key, id) in issued {
            assert_eq!(layout.shard_of(id).map(i64::from), Ok(key.rem_euclid(shards)), "{layout}: {key}");
            let parts = layout.parts(id).unwrap();
            assert_eq!((parts.datacenter_code, parts.worker_id), (2, 5), "{layout}: {key}");
            let [least, next] = [parts.unix_ms, layout.next_tick_after(parts.unix_ms)].map(|ms| layout.least_id(ms));
            assert!((least..next).contains(&Some(id)), "{layout}: {id}");
            let mut powers = (0..=shards.ilog2()).map(|bits| 1 << bits);
            assert!(!is_lowest || powers.all(|power| id % power == key.rem_euclid(power)), "{layout}: {key}");
        }
    }
}

#[test]
fn ids_differ_outside_their_shard_field() {
    for Sample { layout, issued, .. } in samples() {
        let parts = issued.iter().map(|(_, id)| layout.parts(*id).unwrap());
        let distinct: HashSet<_> = parts.map(|parts| (parts.unix_ms, parts.sequence)).collect();
        assert_eq!(distinct.len(), 300, "{layout}");
    }
}

#[test]
fn ids_rise_in_each_shard_and_across_shards_only_if_the_field_is_below_the_sequence() {
    let mut unordered = 0;
    for Sample { layout, is_below_sequence, issued, .. } in samples() {
        let mut last_of_shard = HashMap::new();
        for (_, id) in &issued {
            assert!(last_of_shard.insert(layout.shard_of(*id).unwrap(), *id) < Some(*id), "{layout}");
        }
        assert!(issued.is_sorted_by_key(|(_, id)| layout.time_of(*id)), "{layout}");
        let is_ordered = issued.is_sorted_by_key(|(_, id)| *id);
        assert_eq!(is_ordered, is_below_sequence, "{layout}");
        unordered += usize::from(!is_ordered);
    }
    assert!((100..200).contains(&unordered), "{unordered}");
}

#[test]
fn only_a_snowflake_of_a_layout_with_the_field_has_a_shard() {
    let layout = Layout::parse("time=41 sequence=8 shard=4").unwrap();
    assert_eq!(layout.shard_of((1 << 53) - 1), Ok(15));
    for id in [1 << 53, -1, i64::MIN] {
        assert_refused(layout.shard_of(id), SqlState::BAD_ARGUMENT, "is not a snowflake of layout");
    }
    for text in ["default", "time=41 sequence=8 shard=0"] {
        let layout = Layout::parse(text).unwrap();
        assert_refused(layout.shard_of(7), SqlState::BAD_ARGUMENT, "has no field \"shard\"");
        assert_eq!(layout.in_last_shard(8), 8);
    }
}

#[test]
fn a_key_goes_with_a_shard_field_and_with_nothing_else() {
    for generator in ["SNOWFLAKE", "BUSINESS"] {
        let definition = define(generator, json!({"options": {"layout": "time=41 sequence=8 shard=4"}}));
        assert_eq!(definition.check_shard_key(true), Ok(()));
        assert_refused(definition.check_shard_key(false), SqlState::WRONG_KIND, "needs a shard key");
    }
    for generator in ["SNOWFLAKE", "SEGMENT", "ULID"] {
        let definition = define(generator, json!({}));
        assert_eq!(definition.check_shard_key(false), Ok(()));
        assert_refused(definition.check_shard_key(true), SqlState::WRONG_KIND, "has no shard field");
    }
}
