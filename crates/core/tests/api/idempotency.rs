use crate::assert_refused;
use crate::fixtures::define;
use id_gen_core::SqlState;
use id_gen_core::idempotency::idempotency_key;
use serde_json::json;
use std::collections::{HashMap, HashSet};

fn compose<'a>(
    prefix: Option<&str>,
    separator: &str,
    parts: impl IntoIterator<Item = Option<&'a str>>,
) -> id_gen_core::Result<String> {
    let definition = define("COMPOSITE", json!({"prefix": prefix, "options": {"separator": separator}}));
    definition.compose(&parts.into_iter().collect::<Vec<_>>())
}

/// Every list of at most `length_max` of the items.
fn lists<T: Clone>(items: &[T], length_max: usize) -> Vec<Vec<T>> {
    let tails = if length_max == 0 { Vec::new() } else { lists(items, length_max - 1) };
    let longer =
        items.iter().flat_map(|head| tails.iter().map(move |tail| [std::slice::from_ref(head), tail].concat()));
    longer.chain([Vec::new()]).collect()
}

#[test]
fn no_two_lists_compose_to_one_text() {
    let words: Vec<String> = lists(&["a", ":", "-"], 3).iter().map(|letters| letters.concat()).collect();
    let all = lists(&words.iter().map(|word| Some(word.as_str())).collect::<Vec<_>>(), 3);
    for separator in [":", "::", ":-", ":-:"] {
        let mut composed = HashMap::new();
        for parts in &all {
            if let Ok(text) = compose(Some("a:a"), separator, parts.iter().copied()) {
                assert_eq!(composed.insert(text, parts), None, "{parts:?} with {separator:?}");
            }
        }
        assert!(composed.len() > 100);
    }
}

#[test]
fn no_two_lists_share_an_idempotency_key() {
    let all = lists(&[None, Some(""), Some("a"), Some("aa"), Some("\0"), Some("\u{1}\0\0\0\0")], 4);
    let keys: HashSet<_> = all.iter().map(|parts| idempotency_key(parts.iter().copied())).collect();
    assert_eq!(keys.len(), all.len());
}

#[test]
fn parts_are_joined_after_the_prefix() {
    assert_eq!(compose(Some("inv"), ":", ["sku", "30001", "global"].map(Some)).unwrap(), "inv:sku:30001:global");
    assert_eq!(compose(Some("evt_published"), "_", ["42", "7"].map(Some)).unwrap(), "evt_published_42_7");
    assert_eq!(compose(None, "::", ["a:b", "c"].map(Some)).unwrap(), "a:b::c");
}

#[test]
fn a_refused_part_is_named() {
    for (part, cause) in [
        (None, "part 2 is NULL"),
        (Some(""), "part 2 is empty"),
        (Some("b::c"), "part 2, \"b::c\", holds the separator"),
        (Some(":b"), "part 2, \":b\", runs into the separator"),
    ] {
        assert_refused(compose(None, "::", [Some("a"), part]), SqlState::BAD_ARGUMENT, cause);
    }
    assert_refused(compose(Some("inv"), ":", []), SqlState::BAD_ARGUMENT, "no parts");
}
