//! What is printed on receipts and stored in users' tables. A failure here means that a change would
//! break them: mend the code, never the expected value.

use crate::fixtures::{KEY, define, form_of, utc_day};
use crate::{laws, rows};
use id_gen_core::idempotency::idempotency_key;
use id_gen_core::layout::Layout;
use id_gen_core::period::Day;
use id_gen_core::text::{Form, Rotation, Text, order_no, wide};
use serde_json::json;

/// The checks of `no_vowels` were computed by python-stdnum, with `iso7064.mod_37_2` over that alphabet.
#[test]
fn every_text_of_a_bigint_is_pinned() {
    for [generator, columns, id, text] in rows(include_str!("golden.tsv")) {
        let form = form_of(&define(&generator, columns.parse().unwrap()));
        assert_eq!(laws::encoding(&form, id.parse().unwrap()).as_str(), text, "{generator} {columns}");
    }
}

#[test]
fn texts_with_a_scope_are_pinned() {
    for (format, scope, text) in [
        ("{scope}/{yyyy}/{n:5}", "acme", "acme/2026/00042"),
        ("{n}-{yy}{scope}", "\u{6771}\u{4eac} 1", "42-26\u{6771}\u{4eac} 1"),
        ("{scope}.{yy}{n}{luhn}", "b7", "b7.26422"),
    ] {
        let form = form_of(&define("GAPLESS", json!({"options": {"period": "year", "width": 5, "format": format}})));
        assert_eq!(form.encode_in_scope(202_600_042, scope, utc_day).unwrap().as_str(), text);
    }
}

/// The first rotation's key is sixteen bytes of 1, and the second's of 2.
#[test]
fn texts_after_rotations_are_pinned() {
    for [generator, columns, boundaries, id, text] in rows(include_str!("golden_rotated.tsv")) {
        let rotation = |(byte, boundary): (u8, &str)| Rotation { boundary: boundary.parse().unwrap(), key: [byte; 16] };
        let rotations: Vec<_> = (1..).zip(boundaries.split(' ')).map(rotation).collect();
        let form = Form::with_rotations(&define(&generator, columns.parse().unwrap()), Some(&KEY), &rotations).unwrap();
        assert_eq!(laws::encoding(&form, id.parse().unwrap()).as_str(), text, "{generator} {columns}");
    }
}

#[test]
fn an_order_number_of_any_day_is_pinned() {
    let format = |id, day, prefix| order_no::format(id, Day::from_digits(day).unwrap(), prefix).unwrap();
    assert_eq!(&format(42, 20260429, "ORD"), "ORD202604290000000000016C");
    assert_eq!(&format(i64::MAX, 10101, "R"), "R000101011Y2P0IJ32E8E7P");
}

#[test]
fn the_wide_texts_are_pinned() {
    let bits = 0x019dd68a_7c00_7abc_8def_0123456789ab;
    let [ulid, uuid, typeid, ..] = laws::wide_texts(bits);
    assert_eq!(ulid, "01KQB8MZ00FAY8VVR14D2PF2DB");
    assert_eq!(uuid, "evt_019dd68a-7c00-7abc-8def-0123456789ab");
    assert_eq!(typeid, "user_role_01kqb8mz00fay8vvr14d2pf2db");
    let mut ksuid = Text::new();
    wide::push_ksuid(&mut ksuid, 1_777_420_893_184, bits.to_be_bytes()).unwrap();
    assert_eq!(&ksuid, "3D0ZLgsk8mwgNfJg7kVLIsufucV");
}

#[test]
fn the_canonical_layouts_are_pinned() {
    for (given, canonical) in [
        ("default", "epoch=1704067200000 tick=1 time=41 datacenter=5 worker=5 sequence=12"),
        ("js53", "epoch=1704067200000 tick=1 time=41 worker=5 sequence=7"),
        ("twitter", "epoch=1288834974657 tick=1 time=41 datacenter=5 worker=5 sequence=12"),
        (" Discord ", "epoch=1420070400000 tick=1 time=42 datacenter=5 worker=5 sequence=12"),
        ("sonyflake", "epoch=1409529600000 tick=10 time=39 sequence=8 worker=16"),
        (
            "TIME = 40, worker=0,sequence=09 datacenter=2 tick=4",
            "epoch=1704067200000 tick=4 time=40 sequence=9 datacenter=2",
        ),
        ("time=41 worker=5 sequence=10 shard=7", "epoch=1704067200000 tick=1 time=41 worker=5 sequence=10 shard=7"),
        ("time=40, SHARD=16, sequence=8", "epoch=1704067200000 tick=1 time=40 shard=16 sequence=8"),
        ("time=41 shard=0 worker=5 sequence=7", "epoch=1704067200000 tick=1 time=41 worker=5 sequence=7"),
    ] {
        let layout = Layout::parse(given).unwrap();
        assert_eq!(layout.to_string(), canonical);
        assert_eq!(serde_json::to_value(layout).unwrap(), canonical);
        assert_eq!(serde_json::from_value::<Layout>(canonical.into()).unwrap(), layout);
    }
}

#[test]
fn the_place_of_a_shard_key_is_pinned() {
    for (fields, bare, key, shard, id) in [
        ("worker=4 sequence=8 shard=4", 0x73050, 42, 10, 0x7305a),
        ("worker=4 sequence=8 shard=4", 0x73050, -1, 15, 0x7305f),
        ("worker=4 sequence=8 shard=4", 0x73050, i64::MIN, 0, 0x73050),
        ("worker=4 shard=4 sequence=8", 0x73005, -42, 6, 0x73605),
        ("shard=16 worker=4 sequence=4", 0x7000035, i64::MAX, 65_535, 0x7ffff35),
        ("shard=16 worker=4 sequence=4", 0x7000035, 65_537, 1, 0x7000135),
    ] {
        let layout = Layout::parse(&format!("time=39 {fields}")).unwrap();
        assert_eq!((layout.in_shard(bare, key), layout.shard_of(id)), (id, Ok(shard)), "{fields}: {key}");
    }
}

#[test]
fn idempotency_keys_are_pinned() {
    let cases: [(&[Option<&str>], &str); 6] = [
        (&[], "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
        (&[None], "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d"),
        (&[Some("")], "957b88b12730e646e0f33d3618b77dfa579e8231e3c59c7104be7165611c8027"),
        (&[Some("ab"), Some("c")], "50d80932340e5ad86d2a04f64f712352fb710497fcc8e69421d1a2eef64ba9d3"),
        (&[Some("a"), Some("bc")], "a1e6a3d15e57c87d6631abb90c1d9226a87e415c23865d140886bf37a0adccbc"),
        (&[Some("注文"), None, Some("42")], "40c7e61d2af7acf96da4008ec7e1abe0421537f5f85eaf24dc82fce222a92650"),
    ];
    for (parts, key) in cases {
        assert_eq!(idempotency_key(parts.iter().copied()), key, "{parts:?}");
    }
}
