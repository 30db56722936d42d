//! The option `format`: what it refuses, and how its texts are read.

use crate::fixtures::{columns, form_of, utc_day};
use crate::{assert_refused, edits, seeded};
use id_gen_core::definition::Definition;
use id_gen_core::period::Day;
use id_gen_core::text::{Decoded, Form, Text};
use id_gen_core::{Result, SqlState};
use rand::RngExt;
use serde_json::json;
use std::collections::HashMap;

fn gapless(period: &str, format: &str) -> Result<Definition> {
    let options = json!({"period": period, "width": 5, "format": format});
    Definition::new(&columns("GAPLESS", json!({"prefix": "Z".repeat(32), "options": options})))
}

fn form(period: &str, format: &str) -> Form {
    form_of(&gapless(period, format).unwrap())
}

fn dated(form: &Form, id: i64, scope: &str, day: Day) -> String {
    let mut text = Text::new();
    form.push_dated(&mut text, id, scope, day).unwrap();
    text.to_string()
}

#[test]
fn the_accountants_fields_print_and_are_read() {
    for (period, format, day, printed, id, stored) in [
        ("year", "INV-{yyyy}{MM}-{n:3}", 20_261_103, "INV-202611-042", 202_600_042, "inv 202611 42"),
        ("never", "{dd}.{MM}.{yy}/{n}", 20_261_103, "03.11.26/42", 42, "3.11.2026/0042"),
        ("never", "{yy+1}-{n}", 20_991_103, "00-42", 42, "00/42"),
        ("year", "{yyyy}-{yyyy+1}/{n}", 20_261_103, "2026-2027/42", 202_600_042, "2026-27/042"),
        ("week", "{yyyy}W{ww}-{n}", 20_270_103, "2026W53-42", 20_265_300_042, "2026 w53 42A"),
        ("week", "{yy}{ww}{dd}-{n}", 20_241_230, "250130-42", 20_250_100_042, "250130-042"),
        ("never", "{yyyy}W{ww}-{n}", 20_270_103, "2026W53-42", 42, "2026W53/42"),
        ("day", "{yyyy}{MM}{dd}W{ww}-{n}", 20_270_103, "20270103W53-42", 2_027_010_300_042, "20270103w53-042"),
        ("never", "RF{n:5}{mod97}", 20_261_103, "RF0004269", 42, "RF 00042 69"),
        ("year", "{yyyy}{MM}{n}{mod97}", 20_261_103, "2026114273", 202_600_042, "202611/4273"),
    ] {
        let form = form(period, format);
        assert_eq!(dated(&form, id, "", Day::from_digits(day).unwrap()), printed);
        assert_eq!(form.decode(&printed.to_lowercase(), utc_day), Ok(id), "{printed}");
        assert_eq!(form.read_stored(stored, utc_day).map(|decoded| decoded.id), Some(id), "{stored}");
    }
    for (period, format, typed, cause) in [
        ("year", "{yyyy}{MM}-{n}", "202613-42", "does not fit"),
        ("year", "{yyyy}-{yyyy+1}/{n}", "2026-2028/42", "does not fit"),
        ("week", "{yyyy}W{ww}-{n}", "2025W53-42", "does not fit"),
        ("never", "RF{n:5}{mod97}", "RF0002469", "check character"),
    ] {
        assert_refused(form(period, format).decode(typed, utc_day), SqlState::BAD_TEXT, cause);
    }
    assert_refused(form("year", "{yyyy}{MM}-{n}").encode(202_600_042, utc_day), SqlState::WRONG_KIND, "do not hold");
}

#[test]
fn mod97_leaves_the_remainder_1() {
    let (form, mut rng) = (form("never", "7-{scope}/{n}{mod97}"), seeded());
    for _ in 0..2000 {
        let text =
            form.encode_in_scope(rng.random_range(0..100_000), &format!("a{}", rng.random::<u64>()), utc_day).unwrap();
        assert_eq!(text.replace(|each: char| !each.is_ascii_digit(), "").parse::<u128>().unwrap() % 97, 1, "{text}");
    }
}

#[test]
fn a_refused_format_says_why() {
    for (period, format, cause) in [
        ("never", "", "it has no {n}"),
        ("never", "{n}/{n:2}", "{n} more than once"),
        ("never", "{n", "is not closed"),
        ("never", "{n}}", "closes nothing"),
        ("never", "{n}{mm}", "unknown field \"mm\""),
        ("never", "{n:0}", "padding is invalid"),
        ("never", "{n:20}", "padding is invalid"),
        ("never", "a\tb{n}", "control character"),
        ("never", "{n} ", "white space"),
        ("never", "{luhn}{n}", "{luhn} stands before {n}"),
        ("never", "{n}{luhn}{luhn}", "{luhn} more than once"),
        ("never", "{scope}/{n}/{scope}", "{scope} more than once"),
        ("never", "{scope}{n}", "two scopes could print alike"),
        ("never", "{n:4}{scope}", "two scopes could print alike"),
        ("never", "{n}{luhn}{scope}", "two scopes could print alike"),
        ("year", "/{scope}0{yyyy}{n}/", "two scopes could print alike"),
        ("never", "{scope}\u{ff11}{n}", "two scopes could print alike"),
        ("never", "{scope}\u{200b}{n}", "two scopes could print alike"),
        ("day", "{yyyy}{MM}{n}", "no {dd}, so numbers of two days could print alike"),
        ("day", "{yyyy}{dd}{n}", "no {MM}"),
        ("month", "{yy}{n}", "no {MM}"),
        ("month", "{MM}{n}", "no {yyyy} or {yy}"),
        ("year", "{n}", "no {yyyy} or {yy}"),
        ("year", "{yy+1}{n}", "two centuries could print alike"),
        ("year", "{yyyy+1}{n}", "no {yyyy} or {yy}"),
        ("week", "{yyyy}{MM}{dd}{n}", "no {ww}, so numbers of two weeks could print alike"),
        ("week", "{ww}{n}", "no {yyyy} or {yy}"),
        ("month", "{yyyy}{ww}{n}", "no {MM}"),
        ("never", "{mod97}{n}", "{mod97} stands before {n}"),
        ("never", "{n}{mod97}{scope}", "two scopes could print alike"),
        ("never", &format!("{}{{n}}", "\u{53f7}".repeat(43)), "it is too long"),
        ("year", &format!("{}{{n}}", "{yy}".repeat(128)), "it is too long"),
        ("never", &format!("{}{{n}}", "{prefix}".repeat(9)), "its texts are too long"),
    ] {
        assert_refused(gapless(period, format), SqlState::BAD_ARGUMENT, cause);
    }
    for (generator, format, cause) in [
        ("SERIAL", "{scope}/{yy}{MM}{dd}{n}", "has no scopes"),
        ("SEGMENT", "{scope}/{n}", "has no scopes"),
        ("SEGMENT", "{prefix}{n}", "the namespace has none"),
    ] {
        let outcome = Definition::new(&columns(generator, json!({"options": {"format": format}})));
        assert_refused(outcome, SqlState::BAD_ARGUMENT, cause);
    }
    for format in ["{scope}{n:5}", "{scope}{prefix}{n}", "1{n}1", &format!("{}{{n}}", "{{".repeat(128))] {
        gapless("never", format).unwrap();
    }
}

/// This does not go through the reader, which shares the printer's view of a format.
#[test]
fn no_two_numbers_print_alike_whatever_their_scopes_hold() {
    const BITS: [&str; 7] = ["", "1", "0", "12", "-", "/", "a"];
    let scopes: Vec<String> = BITS.iter().flat_map(|one| BITS.map(|other| [one, other].concat())).collect();
    let (mut rng, mut with_scope) = (seeded(), 0);
    while with_scope < 150 {
        let pieces: Vec<u8> = (0..rng.random_range(1..5)).map(|_| rng.random()).collect();
        let columns = edits::formatted(rng.random(), &pieces, &[]);
        let Ok(definition) = Definition::new(&columns) else { continue };
        let (form, mut seen) = (form_of(&definition), HashMap::new());
        with_scope += usize::from(form.has_scope());
        for day in [11_400, 11_401, 11_431, 11_765, 15_052].map(|days| utc_day(days * 86_400_000).unwrap()) {
            for counter in [0, 1, 2, 10, 11, 12, 101, 112, 121, 1001, 1212] {
                let id = definition.kind.numbering().map_or(counter, |it| it.join(it.period_of(day), counter));
                for scope in &scopes[..if form.has_scope() { scopes.len() } else { 1 }] {
                    let text = if definition.prints_free_date() {
                        dated(&form, id, scope, day)
                    } else {
                        form.encode_in_scope(id, scope, utc_day).unwrap().to_string()
                    };
                    assert_eq!(*seen.entry(text).or_insert((id, scope)), (id, scope), "{:?}", columns.options);
                }
            }
        }
    }
}

#[test]
fn a_format_is_read_as_people_type_it() {
    const INVOICE: &str = "INV/{yyyy}-{yy+1}/{n:5}";
    for (format, typed, scope) in [
        (INVOICE, " inv / 2026\u{2013}27 / 000 42\n", None),
        (INVOICE, "INV 2026 27 00042", None),
        (INVOICE, "\u{ff29}NV\u{ff0f}20262700042", None),
        ("\u{53d1}\u{7968}{yyyy}\u{7b2c}{n}\u{53f7}", "\u{53d1}\u{7968} 2026 \u{7b2c} \u{ff14}\u{ff12} \u{53f7}", None),
        ("\u{421}\u{427}-{yy}-{n}", "\u{441}\u{447} 26 42", None),
        ("{yy}:{scope}-{n}", "26:a-1-42", Some("a-1")),
        ("{yy}:{scope}-{n}", "\u{feff}26:A-1\u{2013}42 ", Some("A-1")),
        ("{yy}:{scope}-{n}", "26 b7 42", Some("b7")),
        ("{yy}:{scope}-{n}", "26: b7 - 42", Some("b7")),
        ("{yy}:{scope}/{n}", "26:b7/4 2", Some("b7")),
        ("{n}-{scope}.{yy}", "42 7b 26", Some("7b")),
        ("{scope}{yy}{n:5}", "b7 26 00042", Some("b7")),
    ] {
        let expected = Decoded { id: 202_600_042, scope: scope.map(String::from) };
        assert_eq!(form("year", format).decode_with_scope(typed, utc_day), Ok(expected), "{typed}");
    }
    for (period, format, typed, cause) in [
        ("year", INVOICE, "INV/2026-28/00042", "does not fit the format"),
        ("year", INVOICE, "INV/2026-27/0042", "does not fit the format"),
        ("year", INVOICE, "INV/2026-27/100042", "does not fit the format"),
        ("year", INVOICE, "INV#2026-27/00042", "does not fit the format"),
        ("year", INVOICE, "CRN/2026-27/00042", "does not fit the format"),
        ("day", "{dd}.{MM}.{yyyy}/{n}", "29.02.2026/1", "does not fit the format"),
        ("never", "{n}", "042", "does not fit the format"),
        ("never", "{n:7}", "0100000", "does not fit the format"),
        ("never", "{n}{luhn}", "423", "check character"),
        ("never", "{scope}-{n}", "b742", "where its scope ends"),
        ("never", "{scope}-{n}", "b 7 42", "where its scope ends"),
    ] {
        assert_refused(form(period, format).decode(typed, utc_day), SqlState::BAD_TEXT, cause);
    }
    let counter = form_of(&Definition::new(&columns("SEGMENT", json!({"options": {"format": "{n}"}}))).unwrap());
    assert_refused(counter.decode("9223372036854775808", utc_day), SqlState::BAD_TEXT, "does not fit");
}

#[test]
fn a_short_year_prints_one_century() {
    let (short, long) = (form("month", "{yy}{MM}{n}"), form("month", "{yyyy}{yy+1}{MM}{n}"));
    assert_eq!(
        [199_912, 200_001, 209_912, 210_001].map(|it| short.check_period(it).is_ok()),
        [false, true, true, false]
    );
    assert_refused(short.encode(21_000_100_001, utc_day), SqlState::BAD_ARGUMENT, "cannot print the year 2100");
    assert_eq!(long.encode(21_990_100_001, utc_day).unwrap().as_str(), "219900011");
}

#[test]
fn a_scope_must_fit_and_be_seen_whole() {
    let scoped = form("never", "{scope}/{n}");
    let longest = "x".repeat(Text::BYTES_MAX - 6);
    assert_eq!(scoped.encode_in_scope(99_999, &longest, utc_day).unwrap().len(), Text::BYTES_MAX);
    assert_refused(scoped.check_scope(&format!("{longest}x")), SqlState::TOO_LONG, "scope is too long");
    for scope in ["a ", "\u{a0}a", "a\nb", "a\u{200b}b", "\u{202e}ab"] {
        assert_refused(scoped.check_scope(scope), SqlState::BAD_ARGUMENT, "cannot be printed");
        assert_eq!(form("never", "{n}").encode_in_scope(1, scope, utc_day).unwrap().as_str(), "1");
    }
}

#[test]
fn a_form_tells_its_length_and_its_literals() {
    let definition = gapless("year", "\u{53d1}\u{7968}{yyyy}-{n:2}").unwrap();
    assert_eq!(Form::length_max(&definition, i64::MAX), Some(12));
    assert_eq!(Vec::from_iter(form_of(&definition).literals()), ["\u{53d1}\u{7968}", "-"]);
    let is_ascii = |format| form("never", format).is_always_ascii();
    assert_eq!(["A{n}", "\u{2116}{n}", "{scope}/{n}"].map(is_ascii), [true, false, false]);
}

#[test]
fn luhn_agrees_with_the_luhn_crate() {
    let (form, mut rng) = (form("never", "7-{scope}/{n}{luhn}"), seeded());
    for _ in 0..2000 {
        let scope = format!("a{}", rng.random::<u64>() >> rng.random_range(0..64));
        let text = form.encode_in_scope(rng.random_range(0..100_000), &scope, utc_day).unwrap();
        assert!(luhn::valid(&text.replace(|each: char| !each.is_ascii_digit(), "")), "{text}");
    }
}
