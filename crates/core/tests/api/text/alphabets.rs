//! The option `alphabet`: its characters, its checks and its capacity.

use super::typing::{with_neighbours_swapped, with_one_wrong_character};
use crate::fixtures::{define, form_of, some_id, utc_day};
use crate::{assert_refused, laws, seeded};
use id_gen_core::SqlState;
use id_gen_core::definition::Definition;
use id_gen_core::text::Form;
use rand::RngExt;
use serde_json::json;
use std::collections::BTreeSet;

const ALPHABETS: [(&str, &str); 3] = [
    ("crockford", "0123456789ABCDEFGHJKMNPQRSTVWXYZ"),
    ("no_vowels", "0123456789CFHJKMNPRTVWX"),
    ("digits", "0123456789"),
];

fn namespaces(alphabet: &str) -> Vec<Definition> {
    let others = [("SEGMENT", "EXTERNAL"), ("SNOWFLAKE", "MIXED"), ("BUSINESS", "EXTERNAL"), ("BUSINESS", "INTERNAL")];
    let others =
        others.map(|(name, scope)| define(name, json!({"expose_scope": scope, "options": {"alphabet": alphabet}})));
    let codes = (8..=20).map(|length| define("CODE", json!({"options": {"alphabet": alphabet, "length": length}})));
    codes.chain(others).collect()
}

/// Texts without their prefix, of the least ID, the greatest and random ones.
fn bodies(definition: &Definition, form: &Form, count: usize) -> Vec<String> {
    let mut rng = seeded();
    let ids = [0, definition.kind.id_max()].into_iter().chain((0..count).map(|_| some_id(definition, rng.random())));
    ids.map(|id| laws::encoding(form, id)[form.prefix().len()..].to_owned()).collect()
}

#[test]
fn texts_have_one_length_and_use_their_whole_alphabet() {
    for (alphabet, characters) in ALPHABETS {
        for definition in namespaces(alphabet) {
            let form = form_of(&definition);
            let bodies = bodies(&definition, &form, 100);
            let length = Form::length_max(&definition, i64::MAX).unwrap() - form.prefix().len();
            assert!(bodies.iter().all(|body| body.len() == length), "{definition:?}");
            assert_eq!(String::from_iter(BTreeSet::from_iter(bodies.concat().chars())), characters);
        }
    }
}

#[test]
fn the_check_catches_every_wrong_character_and_every_swap() {
    for (alphabet, characters) in ALPHABETS {
        let mut swapped_pairs = BTreeSet::new();
        for definition in namespaces(alphabet) {
            let form = form_of(&definition);
            for (count, body) in bodies(&definition, &form, 60).iter().enumerate() {
                swapped_pairs.extend(body.chars().zip(body.chars().skip(1)));
                let wrong = with_one_wrong_character(body).take_while(|_| count < 4);
                let wrong = wrong.filter(|typed| typed.chars().all(|each| characters.contains(each)));
                for typed in wrong.chain(with_neighbours_swapped(body)) {
                    let outcome = form.decode(&format!("{}{typed}", form.prefix()), utc_day);
                    assert_refused(outcome, SqlState::BAD_TEXT, "check character");
                }
            }
        }
        assert_eq!(swapped_pairs.len(), characters.len().pow(2), "{alphabet}");
    }
}

#[test]
fn the_check_of_digits_agrees_with_the_verhoeff_crate() {
    for definition in namespaces("digits") {
        for body in bodies(&definition, &form_of(&definition), 100) {
            assert!(verhoeff::validate(body.as_str()), "{body}");
        }
    }
}

#[test]
fn lookalike_letters_are_digits_except_on_a_keypad() {
    for (alphabet, _) in ALPHABETS {
        for definition in namespaces(alphabet) {
            let form = form_of(&definition);
            let bodies = bodies(&definition, &form, 100);
            let text =
                format!("{}{}", form.prefix(), bodies.iter().find(|it| it.contains('0') && it.contains('1')).unwrap());
            for one in ["I", "l"] {
                let outcome = form.decode(&text.replace('0', "o").replace('1', one), utc_day);
                assert_eq!(outcome.ok(), form.decode(&text, utc_day).ok().filter(|_| alphabet != "digits"), "{text}");
            }
        }
    }
}

#[test]
fn a_full_code_namespace_is_as_hard_to_guess_in_any_alphabet() {
    for (alphabet, characters) in ALPHABETS {
        for length in 8..=20 {
            let id_max = define("CODE", json!({"options": {"alphabet": alphabet, "length": length}})).kind.id_max();
            let well_formed = (characters.len() as u128).pow(length - 1);
            assert_eq!(id_max as u128 + 1, (well_formed / 100_000).min(1 << 63), "{alphabet} {length}");
        }
    }
}

#[test]
fn an_order_number_in_an_alphabet_must_hold_its_date_and_a_bigint() {
    let options = json!({"expose_scope": "INTERNAL", "options": {"alphabet": "digits"}});
    let form = form_of(&define("BUSINESS", options));
    for (body, cause) in [
        ("202613010307845912345678901", "not a date"),
        ("202605290307845912345678901", "its date is not that of its ID"),
        ("202401019223372036854775808", "its date is not that of its ID"),
    ] {
        let typed = format!("ORD{body}{}", verhoeff::calculate(body));
        assert_refused(form.decode(&typed, utc_day), SqlState::BAD_TEXT, cause);
    }
}
