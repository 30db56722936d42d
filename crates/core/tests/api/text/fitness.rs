//! Which counters a CODE passes over.

use crate::fixtures::{define, form_of, utc_day};
use id_gen_core::text::{Form, Text};
use serde_json::json;
use std::collections::HashSet;

fn code(prefix: Option<&str>, alphabet: &str, length: u32) -> Form {
    form_of(&define("CODE", json!({"prefix": prefix, "options": {"alphabet": alphabet, "length": length}})))
}

/// The texts that are passed over, among the first `count`. Each must be so by a plain search of the list.
fn passed_over(form: &Form, count: i64) -> Vec<String> {
    let words: HashSet<_> = sqids::default_blocklist().iter().map(|word| word.to_uppercase()).collect();
    let mut unfit = Vec::new();
    for id in 0..count {
        let (whole, mut text) = (form.encode(id, utc_day).unwrap(), Text::new());
        let mut ends = form.prefix().len() + 1..=whole.len();
        let is_rude = ends.any(|end| (0..end).any(|start| words.contains(&whole[start..end])));
        let is_fit = !is_rude && whole.parse::<f64>().is_err();
        assert_eq!(form.push_if_fit(&mut text, id, utc_day), Ok(is_fit), "{whole}");
        assert_eq!(text.as_str(), if is_fit { whole.as_str() } else { "" });
        if !is_fit {
            assert_eq!(form.is_fit(id, utc_day), Ok(false));
            unfit.push(whole.to_string());
        }
    }
    unfit
}

#[test]
fn rude_words_and_numbers_are_passed_over() {
    let unfit = passed_over(&code(None, "crockford", 8), 30_000);
    let has = |test: fn(&String) -> bool| unfit.iter().any(test);
    assert!(has(|text| text.parse::<u64>().is_ok()) && has(|text| text.parse::<f64>().is_err()), "{unfit:?}");
    assert!(has(|text| text.contains('E') && text.parse::<f64>().is_ok()), "{unfit:?}");
}

#[test]
fn a_word_counts_unless_it_lies_within_the_prefix() {
    assert!(passed_over(&code(Some("DAMN"), "crockford", 12), 2000).len() < 20);
    assert!((40..90).contains(&passed_over(&code(Some("CRA"), "crockford", 12), 2000).len()));
    assert!((5..40).contains(&passed_over(&code(Some("G"), "digits", 12), 2000).len()));
}

#[test]
fn only_codes_are_passed_over_and_not_those_of_bare_digits() {
    assert!(code(None, "no_vowels", 12).passes_over_ids());
    for form in [code(None, "digits", 12), form_of(&define("SEGMENT", json!({"expose_scope": "EXTERNAL"})))] {
        assert!(!form.passes_over_ids() && form.push_if_fit(&mut Text::new(), 1, utc_day) == Ok(true));
    }
}

/// The search relies on this, and a new release of the list could change it.
#[test]
fn each_word_has_three_characters_or_more_and_a_letter() {
    for word in sqids::default_blocklist() {
        assert!(word.len() >= 3 && word.contains(|each: char| each.is_ascii_alphabetic()), "{word}");
    }
}
