//! Namespaces, a key and a calendar to test with. The fuzz targets use them too.

use id_gen_core::definition::{Columns, Definition};
use id_gen_core::generator::Inputs;
use id_gen_core::ordered;
use id_gen_core::period::Day;
use id_gen_core::text::{Form, Key, Text};
use serde_json::{Value, json};

pub const KEY: Key = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
pub const DAY_MS: i64 = 86_400_000;

/// The columns of a namespace named `test`: its generator, and whatever `others` holds.
pub fn columns(generator: &str, others: Value) -> Columns {
    let others: Columns = serde_json::from_value(others).expect("the names are those of columns");
    Columns {
        namespace: others.namespace.clone().or(Some("test".into())),
        generator_type: Some(generator.into()),
        ..others
    }
}

pub fn define(generator: &str, others: Value) -> Definition {
    Definition::new(&columns(generator, others)).expect("the definition is valid")
}

pub fn form_of(definition: &Definition) -> Form {
    Form::new(definition, definition.is_hidden().then_some(&KEY))
}

/// A clock that stands still, and random bits from a closure.
pub struct FixedInputs<R> {
    random: R,
    counter: ordered::Counter,
}

impl<R: FnMut() -> u64> FixedInputs<R> {
    pub fn new(random: R) -> Self {
        Self { random, counter: ordered::Counter::default() }
    }

    pub fn next_text(&mut self, form: &Form) -> id_gen_core::Result<Text> {
        let mut text = Text::new();
        form.push_next(&mut text, self).map(|()| text)
    }
}

impl<R: FnMut() -> u64> Inputs for FixedInputs<R> {
    fn now_ms(&self) -> i64 {
        1_777_420_893_184
    }

    fn random(&mut self) -> u64 {
        (self.random)()
    }

    fn ordered_counter(&self) -> &ordered::Counter {
        &self.counter
    }
}

/// Every style of text that holds a bigint, with prefixes that are easy to misread.
pub fn styles() -> Vec<Definition> {
    vec![
        define("SEGMENT", json!({})),
        define("SEGMENT", json!({"prefix": "sku"})),
        define("SEGMENT", json!({"prefix": "Eu-1.v2::0"})),
        define("SEGMENT", json!({"expose_scope": "EXTERNAL"})),
        define("SNOWFLAKE", json!({"prefix": "oil_10", "expose_scope": "MIXED"})),
        define("BUSINESS", json!({})),
        define("BUSINESS", json!({"prefix": "R", "expose_scope": "INTERNAL"})),
        define("BUSINESS", json!({"prefix": "Z".repeat(32), "options": {"layout": "sonyflake"}})),
        define("CODE", json!({})),
        define("CODE", json!({"prefix": "OIL", "options": {"length": 8}})),
        define("CODE", json!({"options": {"length": 13}})),
        define("SERIAL", json!({"prefix": "ORD"})),
        define("SERIAL", json!({"options": {"period": "month", "width": 12}})),
        define("GAPLESS", json!({"prefix": "INV", "options": {"period": "year", "width": 1}})),
        define("GAPLESS", json!({"prefix": "INV", "options": {"period": "never", "width": 18}})),
        define("CODE", json!({"prefix": "OIL", "options": {"length": 20}})),
        define("CODE", json!({"prefix": "GIFT", "options": {"alphabet": "no_vowels"}})),
        define("CODE", json!({"options": {"alphabet": "digits", "length": 16}})),
        define("SNOWFLAKE", json!({"prefix": "m", "expose_scope": "MIXED", "options": {"alphabet": "digits"}})),
        define("BUSINESS", json!({"options": {"alphabet": "no_vowels"}})),
        define("BUSINESS", json!({"expose_scope": "INTERNAL", "options": {"alphabet": "crockford"}})),
        define("SEGMENT", json!({"prefix": "c", "options": {"format": "{prefix}-{n:6}{luhn}"}})),
        define("GAPLESS", json!({"options": {"period": "year", "format": "INV/{yyyy}-{yy+1}/{n:5}"}})),
    ]
}

/// Turns any bits into an ID that the namespace could have issued.
pub fn some_id(definition: &Definition, bits: u64) -> i64 {
    let number = (bits >> 1) as i64;
    match (definition.kind.numbering(), definition.kind.layout()) {
        (Some(numbering), _) => {
            let form = Form::new(definition, None);
            let days =
                [some_day(bits), utc_day((11_400 + (bits % 36_000) as i64) * DAY_MS).expect("it is in 2001 to 2099")];
            let mut periods = days.into_iter().map(|day| numbering.period_of(day));
            let period = periods.find(|period| form.check_period(*period).is_ok());
            numbering.join(period.expect("every form prints this century"), number % (numbering.counter_max() + 1))
        }
        (_, Some(layout)) => {
            let is_dated = |id: &i64| layout.parts(*id).is_ok_and(|parts| utc_day(parts.unix_ms).is_some());
            (0..64).map(|shift| number >> shift).find(is_dated).expect("every epoch has a date")
        }
        _ => (number as u64 % (definition.kind.id_max() as u64 + 1)) as i64,
    }
}

/// Turns any bits into a day of the years 1 to 9999.
pub fn some_day(bits: u64) -> Day {
    const DAYS: u64 = 3_652_059;
    const BEFORE_1970: i64 = 719_162;
    utc_day(((bits % DAYS) as i64 - BEFORE_1970) * DAY_MS).expect("the day is in range")
}

pub fn utc_day(unix_ms: i64) -> Option<Day> {
    let date = time::OffsetDateTime::from_unix_timestamp(unix_ms.div_euclid(1000)).ok()?.date();
    Day::new(date.year(), u8::from(date.month()).into(), date.day().into())
}
