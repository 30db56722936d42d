//! Each parser keeps its laws on valid inputs, damaged ones and noise.

use crate::edits::{self, Edit, LAYOUTS};
use crate::fixtures::{form_of, some_day, some_id, styles, utc_day};
use crate::{Rng, laws, seeded};
use id_gen_core::definition::Definition;
use id_gen_core::text::order_no;
use rand::RngExt;
use rand::seq::IndexedRandom;

const CASES: usize = 10_000;

fn edit(rng: &mut Rng) -> Edit {
    const AWKWARD: [char; 16] =
        ['0', '1', '8', '9', '_', '-', '.', ':', '=', ' ', '\n', '\0', '\u{a0}', '\u{ff21}', '\u{df}', '\u{130}'];
    let character = match rng.random_range(0..8) {
        0 => rng.random(),
        1..4 => rng.random_range('!'..='~'),
        _ => *AWKWARD.choose(rng).unwrap(),
    };
    (rng.random(), rng.random(), character)
}

/// Mostly an edit or two; at times so many that only noise is left, or a text past the size limit.
fn damage(rng: &mut Rng, valid: &str) -> String {
    let count = *[0, 1, 1, 1, 2, 2, 3, 60].choose(rng).unwrap();
    let damaged = edits::apply(valid, &(0..count).map(|_| edit(rng)).collect::<Vec<_>>());
    if rng.random_ratio(1, 200) { damaged.repeat(200) } else { damaged }
}

/// Small numbers as often as great ones.
fn any_size(rng: &mut Rng) -> u64 {
    rng.random::<u64>() >> rng.random_range(0..64)
}

fn check(case_is_accepted: impl Fn(&mut Rng) -> bool) {
    let mut rng = seeded();
    let accepted = (0..CASES).filter(|_| case_is_accepted(&mut rng)).count();
    assert!((CASES / 10..CASES * 9 / 10).contains(&accepted), "{accepted} accepted: one side is hardly tested");
}

#[test]
fn order_numbers() {
    check(|rng| {
        let prefix: String = (0..rng.random_range(1..=32)).map(|_| rng.random_range('A'..='Z')).collect();
        let (id, day) = ((any_size(rng) >> 1) as i64, some_day(rng.random()));
        let valid = order_no::format(id, day, &prefix).unwrap();
        let parsed = order_no::parse(&valid).unwrap();
        assert_eq!((parsed.id(), parsed.day, parsed.prefix), (Some(id), day, prefix));
        laws::order_number(&damage(rng, &valid))
    });
}

#[test]
fn namespaces_texts() {
    let forms: Vec<_> = styles().into_iter().map(|definition| (form_of(&definition), definition)).collect();
    check(|rng| {
        let (form, definition) = forms.choose(rng).unwrap();
        let valid = laws::encoding(form, some_id(definition, any_size(rng)));
        laws::decoding(form, &damage(rng, &valid))
    });
}

#[test]
fn wide_ids() {
    check(|rng| {
        let texts = laws::wide_texts(rng.random());
        let valid = texts.choose(rng).unwrap();
        assert!(laws::wide_id(valid), "{valid}");
        laws::wide_id(&damage(rng, valid))
    });
}

#[test]
fn layouts() {
    check(|rng| {
        let (valid, id) = (LAYOUTS.choose(rng).unwrap(), any_size(rng) as i64);
        assert!(laws::layout(valid, id), "{valid}");
        laws::layout(&damage(rng, valid), id)
    });
}

#[test]
fn formats() {
    check(|rng| {
        let pieces: Vec<u8> = (0..rng.random_range(0..6)).map(|_| rng.random()).collect();
        let edits: Vec<_> = (0..rng.random_range(0..8) / 7).map(|_| edit(rng)).collect();
        let (columns, bits) = (edits::formatted(rng.random(), &pieces, &edits), any_size(rng));
        let valid_scope = *["", "7", "acme", "a-1", "1/2 3", "0.12", "\u{53f7}1"].choose(rng).unwrap();
        let scope = damage(rng, valid_scope);
        let valid = Definition::new(&columns).and_then(|definition| {
            form_of(&definition).encode_in_scope(some_id(&definition, bits), valid_scope, utc_day)
        });
        laws::format(&columns, bits, &scope, &damage(rng, &valid.unwrap_or_default()))
    });
}

#[test]
fn definitions() {
    check(|rng| {
        let edits: Vec<_> = (0..rng.random_range(0..4)).map(|_| (rng.random(), edit(rng))).collect();
        let is_accepted = laws::definition(&edits::registration(rng.random(), &edits), any_size(rng));
        assert!(is_accepted || !edits.is_empty());
        is_accepted
    });
}
