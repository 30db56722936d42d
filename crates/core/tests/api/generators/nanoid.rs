use crate::fixtures::{FixedInputs, columns, define, form_of};
use crate::{assert_refused, seeded};
use id_gen_core::definition::{Definition, differences};
use id_gen_core::text::Form;
use id_gen_core::{Result, SqlState};
use rand::RngExt;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// The first `size` printable characters.
fn alphabet(size: usize) -> String {
    (' '..='~').take(size).collect()
}

fn with(options: Value) -> Result<Definition> {
    Definition::new(&columns("NANOID", json!({"options": options})))
}

fn form(length: usize, alphabet: &str) -> Form {
    form_of(&with(json!({"length": length, "alphabet": alphabet})).unwrap())
}

fn texts(form: &Form, count: usize) -> Vec<String> {
    let mut rng = seeded();
    let mut inputs = FixedInputs::new(|| rng.random());
    (0..count).map(|_| inputs.next_text(form).unwrap().to_string()).collect()
}

fn tally<T: Ord>(draws: impl Iterator<Item = T>) -> BTreeMap<T, u32> {
    let mut counts = BTreeMap::new();
    draws.for_each(|draw| *counts.entry(draw).or_default() += 1);
    counts
}

/// Pearson's chi-squared, which must lie within five standard deviations of its mean.
#[track_caller]
fn assert_even<T: Ord>(draws: impl Iterator<Item = T>, outcomes: usize) {
    let counts = tally(draws);
    assert_eq!(counts.len(), outcomes);
    let expected = f64::from(counts.values().sum::<u32>()) / outcomes as f64;
    let chi_squared: f64 = counts.values().map(|count| (f64::from(*count) - expected).powi(2) / expected).sum();
    let freedom = (outcomes - 1) as f64;
    assert!((chi_squared - freedom).abs() < 5.0 * (2.0 * freedom).sqrt(), "{chi_squared} for {outcomes} outcomes");
}

#[test]
fn the_default_is_21_characters_that_are_safe_in_a_url() {
    let texts = texts(&form_of(&define("nanoid", json!({}))), 100);
    assert!(texts.iter().all(|text| text.len() == 21));
    let expected: BTreeSet<_> = ('A'..='Z').chain('a'..='z').chain('0'..='9').chain(['_', '-']).collect();
    assert_eq!(texts.concat().chars().collect::<BTreeSet<_>>(), expected);
}

#[test]
fn the_longest_text_fits() {
    let definition = define("NANOID", json!({"prefix": "p".repeat(32), "options": {"length": 255}}));
    let text = texts(&form_of(&definition), 1).remove(0);
    assert_eq!((&text[..33], text.len()), (&*format!("{}_", "p".repeat(32)), 288));
    assert_eq!(Form::length_max(&definition, i64::MAX), Some(288));
}

#[test]
fn each_character_stands_for_as_many_bytes_as_any_other() {
    for size in 2..=95 {
        let form = form(64, &alphabet(size));
        let first_after = |byte: u8| {
            // Nothing but the byte, then nothing but 0 or 1: a byte that is passed over leaves the choice to those.
            let [one, other] = [0, u64::from_le_bytes([1; 8])].map(|rest| {
                let mut first = Some(u64::from_le_bytes([byte; 8]));
                FixedInputs::new(|| first.take().unwrap_or(rest)).next_text(&form).unwrap().as_bytes()[0]
            });
            (one == other).then_some(one)
        };
        let counts = tally((0..=u8::MAX).filter_map(first_after));
        assert_eq!(counts, alphabet(size).bytes().map(|character| (character, 256 / size as u32)).collect());
    }
}

#[test]
fn characters_are_even_in_each_place_and_do_not_follow_from_their_neighbours() {
    for size in [2, 3, 10, 36, 62, 64, 86, 95] {
        let texts = texts(&form(64, &alphabet(size)), 4000);
        assert_even(texts.iter().flat_map(|text| text.bytes()), size);
        assert_even(texts.iter().flat_map(|text| text.bytes().enumerate()), 64 * size);
        assert_even(texts.iter().flat_map(|text| text.as_bytes().chunks(2)), size * size);
    }
}

#[test]
fn under_64_random_bits_are_refused_with_a_hint_that_names_code() {
    // 2, 4 and 16 give exactly 64 bits. Ten digits of 84 give 63.9.
    for (size, least) in [(2, 64), (3, 41), (4, 32), (10, 20), (16, 16), (64, 11), (84, 11), (85, 10), (95, 10)] {
        let of = |length| with(json!({"length": length, "alphabet": alphabet(size)}));
        assert!(of(least).is_ok() && of(255).is_ok(), "{size}");
        for length in [1, least - 1] {
            assert_refused(of(length), SqlState::BAD_ARGUMENT, "under 64 random bits");
            let hint = of(length).unwrap_err().hint;
            assert!(hint.contains("CODE") && hint.contains(&format!("length of {least} or more")), "{hint}");
        }
    }
}

#[test]
fn a_bad_option_is_refused_by_name() {
    for length in [json!(0), json!(256), json!(-1), json!(21.5), json!("long"), json!(null)] {
        assert_refused(with(json!({"length": length})), SqlState::BAD_ARGUMENT, "for option \"length\"");
    }
    for (alphabet, detail) in [
        (json!(""), "too short"),
        (json!("a"), "too short"),
        (json!("abca"), "'a' is repeated"),
        (json!("A-Za-z"), "'-' is repeated"),
        (json!("ab\n"), "not printable"),
        (json!("ab\u{7f}"), "not printable"),
        (json!("ab\u{e9}"), "not printable"),
        (json!(123), ""),
    ] {
        let outcome = with(json!({"alphabet": alphabet, "length": 255}));
        assert_refused(outcome.clone(), SqlState::BAD_ARGUMENT, "for option \"alphabet\"");
        assert!(outcome.unwrap_err().detail.contains(detail), "{alphabet}");
    }
}

#[test]
fn the_order_of_an_alphabet_makes_no_difference() {
    let traits = |alphabet| with(json!({"alphabet": alphabet, "length": 64})).unwrap().traits();
    assert_eq!(differences(&traits("abc"), &traits("cab")), None);
    assert_eq!(differences(&traits("abc"), &traits("abC")).unwrap(), "alphabet is \"abc\", not \"Cab\"");
}
