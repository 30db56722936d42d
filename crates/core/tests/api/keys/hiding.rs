//! Hidden texts reveal neither order nor neighbours.

use crate::fixtures::{define, form_of, utc_day};
use id_gen_core::definition::Definition;
use id_gen_core::text::Form;
use serde_json::json;
use std::collections::HashSet;

const SAMPLES: usize = 4000;

/// Each hidden style, with the number of bits that it permutes.
fn hidden_styles() -> [(Definition, u32); 4] {
    [
        (define("CODE", json!({"options": {"length": 8}})), 35),
        (define("CODE", json!({})), 55),
        (define("SEGMENT", json!({"expose_scope": "EXTERNAL"})), 65),
        (define("BUSINESS", json!({})), 63),
    ]
}

/// The ID part of the texts of consecutive IDs, as numbers.
fn id_parts(form: &Form) -> Vec<u128> {
    let crockford = |value, digit| value * 32 + "0123456789ABCDEFGHJKMNPQRSTVWXYZ".find(digit).unwrap() as u128;
    let id_part = |id| {
        let text = form.encode(id as i64, utc_day).unwrap();
        let unchecked = &text[..text.len() - 1];
        match unchecked.strip_prefix("ORD20240101") {
            Some(base36) => u128::from_str_radix(base36, 36).unwrap(),
            None => unchecked.chars().fold(0, crockford),
        }
    };
    (0..=SAMPLES).map(id_part).collect()
}

/// Within five standard deviations of a fair coin.
fn assert_fair(tosses: impl Iterator<Item = bool>, what: &str) {
    let heads = tosses.filter(|toss| *toss).count();
    assert!(heads.abs_diff(SAMPLES / 2) < 5 * SAMPLES.isqrt() / 2, "{what}: {heads} of {SAMPLES}");
}

#[test]
fn consecutive_ids_show_no_order_and_no_pattern() {
    for (definition, bits) in hidden_styles() {
        let values = id_parts(&form_of(&definition));
        let neighbours = || values.windows(2).map(|pair| (pair[0], pair[1]));
        assert_fair(neighbours().map(|(one, next)| one < next), "ascents");
        let steps: HashSet<_> = neighbours().map(|(one, next)| next.wrapping_sub(one)).collect();
        assert_eq!(steps.len(), SAMPLES, "a step recurs");
        for bit in 0..bits {
            assert_fair(neighbours().map(|(one, _)| one >> bit & 1 == 1), &format!("bit {bit} of {bits} is set"));
            assert_fair(neighbours().map(|(one, next)| (one ^ next) >> bit & 1 == 1), &format!("bit {bit} changes"));
        }
    }
}

#[test]
fn another_key_gives_other_texts() {
    for (definition, _) in hidden_styles() {
        let [ours, theirs] = [form_of(&definition), Form::new(&definition, Some(&[7; 16]))].map(|form| id_parts(&form));
        assert!(ours.iter().zip(&theirs).all(|(ours, theirs)| ours != theirs));
        assert_fair(ours.iter().zip(&theirs).map(|(ours, theirs)| ours < theirs), "order between keys");
    }
}

#[test]
fn a_full_code_namespace_is_guessed_less_than_once_in_100_000_tries() {
    for length in 8..=13 {
        let id_max = define("CODE", json!({"options": {"length": length}})).kind.id_max();
        let (codes, well_formed) = (id_max + 1, 32i64.pow(length - 1));
        assert_eq!(well_formed / codes, 100_000);
        assert!(codes * 100_000 < well_formed);
    }
}
