//! Which namespaces can print the same text.

use crate::fixtures::{define, form_of};
use crate::seeded;
use id_gen_core::definition::Definition;
use id_gen_core::period::Day;
use id_gen_core::text::Shape;
use rand::RngExt;
use serde_json::json;

fn prefixed(generator: &str, prefix: &str) -> Definition {
    define(generator, json!({ "prefix": prefix }))
}

fn counter(format: &str) -> Definition {
    define("SEGMENT", json!({ "options": { "format": format } }))
}

fn yearly(format: &str) -> Definition {
    define("GAPLESS", json!({ "options": { "format": format, "period": "year", "width": 6 } }))
}

fn code(prefix: &str, length: u32) -> Definition {
    define("CODE", json!({ "prefix": prefix, "options": { "length": length } }))
}

fn overlap(one: &Definition, other: &Definition) -> bool {
    let (one, other) = (one.shape().unwrap(), other.shape().unwrap());
    assert_eq!(one.overlaps(&other), other.overlaps(&one));
    assert_eq!(one.overlaps(&other), Shape::partners(&[one.clone(), other.clone()]) == [Some(1), Some(0)]);
    one.overlaps(&other)
}

#[test]
fn definitions_that_can_print_one_text_overlap() {
    let with_prefix = |prefix, format| define("SEGMENT", json!({ "prefix": prefix, "options": { "format": format } }));
    for (one, other) in [
        (counter("INV-{n}"), counter("INV-{n}")),
        (counter("INV-{n}"), counter("INV-{n:5}")),
        (counter("INV-{n}"), counter("INV-1{n}{luhn}")),
        (counter("INV-{n}"), with_prefix("INV", "{prefix}-{n}")),
        (with_prefix("1", "{prefix}2-{n}"), with_prefix("12", "{prefix}-{n}")),
        (counter("請求{n}"), yearly("請求{yyyy}{n:4}")),
        (counter("INV{n}"), prefixed("SERIAL", "INV")),
        (counter("cus_{n}"), prefixed("SNOWFLAKE", "cus")),
        (counter("CN/EU/2026/{n}"), yearly("CN/{scope}/{yyyy}/{n}")),
        (yearly("{scope}/CN/{yy}/{n}"), yearly("INV/{scope}/{yy}/{n}")),
        (define("BUSINESS", json!({})), prefixed("BUSINESS", "ORD")),
        (define("BUSINESS", json!({})), define("BUSINESS", json!({ "options": { "alphabet": "digits" } }))),
        (code("C", 12), code("CP", 11)),
        (prefixed("COMPOSITE", "pay"), prefixed("COMPOSITE", "pay:eu")),
    ] {
        assert!(overlap(&one, &other), "{one:?} and {other:?}");
    }
}

#[test]
fn definitions_that_only_start_alike_do_not() {
    for (one, other) in [
        (counter("INV-{n}"), counter("INV{n}")),
        (counter("INV-{n}"), counter("INV-{n}A")),
        (counter("INV-{n}"), counter("INV-0{n}")),
        (counter("INV-1{n:4}"), counter("INV-2{n:4}")),
        (counter("INV-{n}"), yearly("INV-{yyyy}-{n}")),
        (yearly("INV-{yy}-{n}"), yearly("INV-{yyyy}-{n}")),
        (yearly("{scope}/INV/{yy}/{n}"), yearly("{scope}/CN/{yy}/{n}")),
        (prefixed("SEGMENT", "cus"), prefixed("SEGMENT", "cus_1")),
        (prefixed("BUSINESS", "ORD"), prefixed("BUSINESS", "ORDER")),
        (code("C", 12), code("CP", 12)),
        (code("C", 12), code("CU", 11)),
        (prefixed("COMPOSITE", "pay"), prefixed("COMPOSITE", "payment")),
    ] {
        assert!(!overlap(&one, &other), "{one:?} and {other:?}");
    }
}

#[test]
fn plain_numbers_and_random_texts_have_no_shape() {
    let unprinted_prefix = define("SEGMENT", json!({ "prefix": "A", "options": { "format": "{n:6}" } }));
    let bare = ["SEGMENT", "SERIAL", "CODE", "COMPOSITE"].map(|generator| define(generator, json!({})));
    let others = [yearly("{scope}/{yyyy}-{n:4}"), unprinted_prefix, prefixed("ULID", "a"), prefixed("NANOID", "a")];
    for definition in bare.into_iter().chain(others) {
        assert!(definition.shape().is_none(), "{definition:?}");
    }
}

#[test]
fn every_text_has_the_shape_of_its_namespace() {
    let mut definitions =
        vec![counter("A{n}"), counter("A{n:7}-{luhn}"), yearly("A{scope}/{yy}-{yy+1}/{n:3}"), code("A", 20)];
    definitions.extend(["SEGMENT", "SNOWFLAKE", "BUSINESS", "CODE"].map(|generator| prefixed(generator, "A")));
    for generator in ["SEGMENT", "SNOWFLAKE", "BUSINESS", "CODE"] {
        for alphabet in ["crockford", "no_vowels", "digits"] {
            let options = json!({ "alphabet": alphabet });
            definitions.push(define(generator, json!({ "prefix": "A", "expose_scope": "MIXED", "options": options })));
        }
    }
    definitions.push(define("SERIAL", json!({ "prefix": "A", "options": { "period": "year" } })));
    let mut random = seeded();
    for definition in definitions {
        let (form, shape, kind) = (form_of(&definition), definition.shape().unwrap(), &definition.kind);
        for _ in 0..300 {
            let greatest = kind.numbering().map_or(kind.id_max(), |numbering| numbering.counter_max());
            let number = (random.random_range(0..=greatest) >> random.random_range(0..greatest.ilog2())).max(1);
            let id = kind.numbering().map_or(number, |numbering| numbering.join(2026, number));
            let text = form.encode_in_scope(id, "é/1", |_| Day::from_digits(20260101)).unwrap();
            assert!(shape.overlaps(&Shape::default().literal(&text)), "{} of {definition:?}", &*text);
        }
    }
}
