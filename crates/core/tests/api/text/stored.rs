//! Texts that another program wrote into a column.

use crate::assert_refused;
use crate::fixtures::{define, form_of, utc_day};
use id_gen_core::SqlState;
use id_gen_core::text::{Decoded, Form, stored_number};
use serde_json::json;

fn gapless(period: &str, format: &str) -> Form {
    form_of(&define("GAPLESS", json!({"options": {"period": period, "width": 6, "format": format}})))
}

#[test]
fn a_suffix_is_no_part_of_the_number() {
    let sku = form_of(&define("SEGMENT", json!({"prefix": "sku"})));
    for (form, texts, id) in [
        (gapless("never", "SINV-{n:4}"), "SINV-1032-1|sinv 1032\u{2013}12|SINV-1032 1|SINV-1032-1-1", 1032),
        (gapless("never", "SINV-{n:4}"), "SINV-950-1|SINV-0950-1|SINV-950-12", 950),
        (gapless("never", "SINV/{n}"), "SINV/5/1|SINV/5-1|SINV/5-12", 5),
        (gapless("never", "CN/{scope}/{n:4}"), "CN/a1/1032-1|CN/a1/1032/1", 1032),
        (gapless("never", "{scope}-{n:4}"), "b-7-1032-1", 1032),
        (gapless("year", "{n}-{yy}"), "5-26-1|5-26-12", 2_026_000_005),
        (gapless("year", "A{n:2}{yy}"), "A3226-1|A3226-12", 2_026_000_032),
        (sku, "sku_1032-1|SKU-1032-12|sku_1032 1", 1032),
    ] {
        for text in texts.split('|') {
            assert_eq!(form.read_stored(text, utc_day).map(|decoded| decoded.id), Some(id), "{text}");
            assert_refused(form.decode(text, utc_day), SqlState::BAD_TEXT, text);
        }
    }
    let checked = gapless("never", "C{n}{luhn}");
    for (id, suffix) in (1..200).flat_map(|id| (0..10).map(move |suffix| (id, suffix))) {
        let text = format!("{}-{suffix}", checked.encode(id, utc_day).unwrap().as_str());
        assert_refused(checked.decode(&text, utc_day), SqlState::BAD_TEXT, &text);
        assert_eq!(checked.read_stored(&text, utc_day).map(|decoded| decoded.id), Some(id), "{text}");
    }
}

#[test]
fn padding_separators_and_letters_hide_no_number() {
    let plain =
        |period| form_of(&define("GAPLESS", json!({"prefix": "INV", "options": {"period": period, "width": 6}})));
    for (form, texts, id, scope) in [
        (gapless("never", "SINV-{n:4}"), "SINV-32|SINV-00032|SINV-0032A|sinv/32 (void)|'SINV32|SINV-32.0", 32, None),
        (gapless("never", "SINV-{n:4}"), "SINV-1,032|SINV-1.032|SINV 1\u{a0}032|SINV 10 32|SINV-1032", 1032, None),
        (gapless("year", "INV/{yyyy}-{yy+1}/{n:5}"), "INV/26-27/32|INV-2026-2027-032b", 2_026_000_032, None),
        (gapless("year", "{n:4}/{yy}"), "32/26|0032A/2026|0032-1/26", 2_026_000_032, None),
        (gapless("day", "{dd}.{MM}.{yyyy}/{n}"), "7.4.2026/032|07-04-26 32", 20_260_407_000_032, None),
        (gapless("never", "C-{n:6}{luhn}"), "C-000032|C-0000321", 32, None),
        (gapless("never", "CN/{scope}/{n:4}"), "CN/a/1/32|cn/a/1/00032A", 32, Some("a/1")),
        (gapless("never", "{scope}{n:6}"), "acme32|acme000032-1", 32, Some("acme")),
        (plain("never"), "INV/00032|INV32|INV000032A", 32, None),
        (plain("month"), "INV-2026-04-32|INV20260432|INV 2026 0400 0032", 202_604_000_032, None),
    ] {
        for text in texts.split('|') {
            assert_eq!(form.read_stored(text, utc_day), Some(Decoded { id, scope: scope.map(String::from) }), "{text}");
        }
    }
    assert_eq!(["32", " -32 ", "0032A", "32-1"].map(stored_number), [32, -32, 32, 32].map(Some));
}

#[test]
fn another_series_is_not_taken_for_this_one() {
    for (form, texts) in [
        (gapless("never", "SINV-{n:4}"), "void|CRN-0032|SINVR-32|SINV-|SINV-2024-00032|SINV-1234567|SINV-1.03E+03"),
        (gapless("year", "SINV-{yy}-{n:4}"), "SINV-0032|SINV-9932"),
        (gapless("never", "{n}"), "123e4567-e89b-12d3-a456-426614174000|2026-04-29"),
    ] {
        texts.split('|').for_each(|text| assert_eq!(form.read_stored(text, utc_day), None, "{text}"));
    }
}
