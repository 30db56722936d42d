//! What people type: harmless variations read as the clean text, and mistakes are caught.

use crate::fixtures::{DAY_MS, define, form_of, some_id, styles, utc_day};
use crate::{assert_refused, laws, seeded};
use id_gen_core::SqlState;
use id_gen_core::definition::Definition;
use id_gen_core::layout::Layout;
use id_gen_core::text::{check, order_no, wide};
use rand::RngExt;
use serde_json::json;

const SNOWFLAKE: i64 = 307_845_912_345_678_901;

/// Order numbers of the next ten years, half of them hidden.
fn order_numbers(count: usize) -> Vec<String> {
    let forms = ["INTERNAL", "EXTERNAL"].map(|scope| form_of(&define("BUSINESS", json!({"expose_scope": scope}))));
    let end = Layout::default().least_id(Layout::default().time_of(SNOWFLAKE) + 3650 * DAY_MS).unwrap();
    let mut rng = seeded();
    let encode = |place: usize| forms[place % 2].encode(rng.random_range(SNOWFLAKE..end), utc_day).unwrap().to_string();
    (0..count).map(encode).collect()
}

/// Coupons of each length, and hidden counters, which have the same check digit.
fn coupon_namespaces() -> impl Iterator<Item = Definition> {
    let coupons = (8..=13).map(|length| define("CODE", json!({"options": {"length": length}})));
    coupons.chain([define("SEGMENT", json!({"expose_scope": "EXTERNAL"}))])
}

pub fn with_one_wrong_character(text: &str) -> impl Iterator<Item = String> {
    let replace = move |place, other| format!("{}{other}{}", &text[..place], &text[place + 1..]);
    let all =
        (0..text.len()).flat_map(move |place| ('0'..='9').chain('A'..='Z').map(move |other| replace(place, other)));
    all.filter(move |typed| typed != text)
}

pub fn with_neighbours_swapped(text: &str) -> impl Iterator<Item = String> {
    let swap = |at: usize| [&text[..at - 1], &text[at..=at], &text[at - 1..at], &text[at + 1..]].concat();
    (1..text.len()).map(swap).filter(move |typed| typed != text)
}

#[test]
fn every_wrong_character_in_an_order_number_is_caught() {
    for number in order_numbers(100) {
        assert!(order_no::parse(&number).is_ok());
        with_one_wrong_character(&number).for_each(|typed| assert!(order_no::parse(&typed).is_err(), "{typed}"));
    }
}

#[test]
fn every_wrong_character_in_a_coupon_is_caught() {
    for form in coupon_namespaces().map(|definition| form_of(&definition)) {
        for code in (1..=20).map(|id| laws::encoding(&form, id)) {
            let is_lookalike = |typed: &String| typed.replace('O', "0").replace(['I', 'L'], "1") == *code;
            for typed in with_one_wrong_character(&code).filter(|typed| !is_lookalike(typed)) {
                // By its check digit, and not by the luck of falling outside the capacity.
                let cause = if typed.contains('U') { "does not belong" } else { "check character" };
                assert_refused(form.decode(&typed, utc_day), SqlState::BAD_TEXT, cause);
            }
        }
    }
}

#[test]
fn few_swapped_neighbours_in_an_order_number_are_missed() {
    let (mut swaps, mut past_check, mut missed) = (0, 0, 0);
    for number in order_numbers(10_000) {
        for typed in with_neighbours_swapped(&number) {
            swaps += 1;
            past_check += usize::from(typed.ends_with(check::mod_37_36(&typed[..typed.len() - 1])));
            missed += usize::from(order_no::parse(&typed).is_ok());
        }
    }
    println!("order numbers: of {swaps} swaps, {past_check} pass the check character (1 in {})", swaps / past_check);
    println!("order numbers: of {swaps} swaps, {missed} pass every check (1 in {})", swaps / missed);
    assert!((450..900).contains(&(swaps / past_check)));
    assert!((600..1300).contains(&(swaps / missed)));
}

#[test]
fn no_swapped_neighbours_in_a_coupon_are_missed() {
    let (mut swaps, mut missed) = (0, 0);
    for form in coupon_namespaces().map(|definition| form_of(&definition)) {
        for code in (1..=1000).map(|id| form.encode(id, utc_day).unwrap()) {
            for typed in with_neighbours_swapped(&code) {
                swaps += 1;
                let outcome = form.decode(&typed, utc_day);
                missed += usize::from(!outcome.is_err_and(|error| error.message.contains("check character")));
            }
        }
    }
    println!("coupons: of {swaps} swaps, {missed} pass the check character");
    assert!(swaps > 50_000 && missed == 0);
}

fn harmless_variations(text: &str) -> Vec<String> {
    let groups: Vec<&str> = text.as_bytes().chunks(4).map(|group| str::from_utf8(group).unwrap()).collect();
    let full_width = |text: &str| text.chars().filter_map(|ascii| char::from_u32(u32::from(ascii) + 0xfee0)).collect();
    let mut variations =
        [" ", "-", " - ", "\u{a0}", "\u{3000}", "\u{2013}", "\u{30fc}"].map(|gap| groups.join(gap)).to_vec();
    variations.extend([text.to_lowercase(), text.to_uppercase(), text.replace('_', "-")]);
    variations.extend([format!("\u{feff}\t{text}\u{200b}\r\n"), format!("{text:4096}")]);
    variations.extend([full_width(text), full_width(&groups.join("-").to_lowercase())]);
    variations
}

#[test]
fn harmless_variations_read_as_the_clean_text() {
    for number in order_numbers(4) {
        let clean = order_no::parse(&number).unwrap();
        harmless_variations(&number).iter().for_each(|typed| assert_eq!(order_no::parse(typed), Ok(clean.clone())));
    }
    for definition in styles() {
        let (form, id) = (form_of(&definition), some_id(&definition, SNOWFLAKE as u64));
        for typed in harmless_variations(&laws::encoding(&form, id)) {
            assert_eq!(form.decode(&typed, utc_day), Ok(id), "{typed:?}");
        }
    }
}

#[test]
fn lookalike_letters_read_as_digits_in_crockford_forms() {
    for definition in styles().iter().filter(|it| it.is_hidden() && it.generator_type != "BUSINESS") {
        if definition.traits().get("alphabet") == Some(&json!("digits")) {
            continue;
        }
        let form = form_of(definition);
        for (digit, letter) in [('0', "O"), ('0', "o"), ('1', "I"), ('1', "i"), ('1', "L"), ('1', "l")] {
            let mut codes = (1..).map(|id| (id, laws::encoding(&form, id)));
            let (id, code) = codes.find(|(_, code)| code[form.prefix().len()..].contains(digit)).unwrap();
            assert_eq!(form.decode(&code.replace(digit, letter), utc_day), Ok(id));
        }
    }
}

#[test]
fn a_refused_order_number_names_its_cause() {
    let checked = |body: &str| format!("{body}{}", check::mod_37_36(body));
    for (typed, cause) in [
        (" - ".into(), "it is empty"),
        ("ORD#1".into(), "the character '#'"),
        ("ORD\u{41e}".into(), "the character '\u{41e}'"),
        (checked("202604290000000000016"), "prefix of 1 to 32 letters"),
        (checked("ORD20260429000000000016"), "21 characters after the prefix, not 22"),
        (checked("ORD2O2604290000000000016"), "'O' does not belong"),
        (checked("ORD202604290000000000016").replace("16", "17"), "check character"),
        (checked("ORD202602290000000000016"), "20260229 is not a date"),
        (checked("ORD20260429ZZZZZZZZZZZZZ"), "too great"),
    ] {
        assert_refused(order_no::parse(&typed), SqlState::BAD_TEXT, cause);
    }
    let day = utc_day(0).unwrap();
    assert_refused(order_no::format(-1, day, "ORD"), SqlState::BAD_ARGUMENT, "negative ID -1");
    assert_refused(order_no::format(1, day, "ord"), SqlState::BAD_ARGUMENT, "invalid prefix");
}

#[test]
fn a_refused_wide_id_names_its_cause() {
    for (text, cause) in [
        ("80000000000000000000000000", "more than 128 bits"),
        ("0000000000000000000000000U", "Crockford"),
        ("aWgEPTl1tmebfsQzFP4bxwgy80W", "more than 160 bits"),
        ("00000000000000000000000000-", "base62"),
        ("9223372036854775808", "too great for a snowflake"),
        ("019dd68a-7c00-7abc-8def-0123456789ag", "hexadecimal"),
        ("evt_abc", "3 characters"),
        ("_42", "no prefix"),
    ] {
        assert_refused(wide::unix_us_of_text(text), SqlState::BAD_TEXT, cause);
    }
}

#[test]
fn a_namespace_refuses_what_it_cannot_have_issued() {
    let form = |generator, others| form_of(&define(generator, others));
    let plain = form("BUSINESS", json!({"expose_scope": "INTERNAL"}));
    let hidden = form("BUSINESS", json!({}));
    let (serial, sku) = (form("SERIAL", json!({})), form("SEGMENT", json!({"prefix": "sku"})));
    let order = |day_ms, prefix| order_no::format(SNOWFLAKE, utc_day(day_ms).unwrap(), prefix).unwrap().to_string();
    let issued_ms = Layout::default().time_of(SNOWFLAKE);
    for (form, typed, cause) in [
        (&hidden, order(issued_ms, "ORD"), "it is a plain number"),
        (&plain, laws::encoding(&hidden, SNOWFLAKE).to_string(), "it is a hidden number"),
        (&plain, order(issued_ms, "PAY"), "its prefix is not \"ORD\""),
        (&plain, order(issued_ms + 2 * DAY_MS, "ORD"), "its date is not that of its ID"),
        (&serial, "2026133100000001".into(), "not a date"),
        (&serial, "202612310000001".into(), "15 characters"),
        (&sku, "spu_1".into(), "its prefix is not \"sku_\""),
        (&sku, "sku_".into(), "1 to 19 digits"),
        (&sku, "sku_9223372036854775808".into(), "cannot have issued"),
    ] {
        assert_refused(form.decode(&typed, utc_day), SqlState::BAD_TEXT, cause);
    }
    for (form, id) in [(sku, -1), (serial, 42), (form("CODE", json!({})), i64::MAX)] {
        assert_refused(form.encode(id, utc_day), SqlState::BAD_ARGUMENT, "is not one of its IDs");
    }
}

#[test]
fn a_text_past_four_kilobytes_is_a_bad_argument() {
    let long = format!("{:4097}", order_numbers(1)[0]);
    assert_refused(order_no::parse(&long), SqlState::BAD_ARGUMENT, "4097 bytes");
    assert_refused(form_of(&styles()[0]).decode(&long, utc_day), SqlState::BAD_ARGUMENT, "4097 bytes");
    assert_refused(wide::to_bits(&long), SqlState::BAD_ARGUMENT, "4097 bytes");
}
