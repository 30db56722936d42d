//! Damages valid inputs, so that random ones reach past a parser's first check.

use id_gen_core::definition::Columns;
use serde_json::{Value, json};

pub const LAYOUTS: [&str; 9] = [
    "default",
    "js53",
    "sonyflake",
    "epoch=1420070400000 tick=1 time=42 datacenter=5 worker=5 sequence=12",
    "tick=1000, time=30, sequence=3, worker=31",
    "epoch=253402300799999 tick=999 time=63 sequence=1",
    "time=2 datacenter=31 worker=0 sequence=31",
    "time=41 worker=5 sequence=10 shard=7",
    "time=40 shard=16 sequence=8",
];

/// What to do, where, and with which character.
pub type Edit = (u8, u8, char);

pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for &(action, place, character) in edits {
        let place = usize::from(place) % (characters.len() + 1);
        match (action % 5, characters.len() - place) {
            (0, 1..) => characters[place] = character,
            (1, 1..) => drop(characters.remove(place)),
            (2, 2..) => characters.swap(place, place + 1),
            (3, 1..) => characters[place].make_ascii_lowercase(),
            _ => characters.insert(place, character),
        }
    }
    characters.into_iter().collect()
}

/// A valid registration, with edits to each value that `targets` numbers.
pub fn registration(choice: u8, targets: &[(u8, Edit)]) -> Columns {
    let samples = [
        json!({"generator_type": "SEGMENT", "prefix": "a_b", "start_value": 10, "id_type": "INT64"}),
        json!({"generator_type": "snowflake", "prefix": "a.1", "expose_scope": "MIXED", "options": {"layout": LAYOUTS[3]}}),
        json!({"generator_type": "BUSINESS", "prefix": "ORD", "options": {"layout": LAYOUTS[4], "time_zone": "Asia/Tokyo"}}),
        json!({"generator_type": "CODE", "prefix": "GIFT", "start_value": 343_596, "options": {"length": "8"}}),
        json!({"generator_type": "SERIAL", "options": {"period": "month", "width": 12}}),
        json!({"generator_type": "GAPLESS", "prefix": "INV", "options": {"period": "never", "width": "18"}}),
        json!({"generator_type": "CODE", "options": {"length": 20, "alphabet": "no_vowels"}}),
        json!({"generator_type": "SERIAL", "options": {"period": "year", "fiscal_year_start": "04-01", "format": "{yy}/{n:5}"}}),
        json!({"generator_type": "TYPEID", "prefix": "user_role"}),
        json!({"generator_type": "ULID", "prefix": "draft", "id_type": "IDEMPOTENCY_KEY"}),
        json!({"generator_type": "NANOID", "prefix": "l", "options": {"length": "20", "alphabet": "0123456789"}}),
        json!({"generator_type": "COMPOSITE", "prefix": "inv", "options": {"separator": "::"}}),
    ];
    let mut sample = samples[usize::from(choice) % samples.len()].clone();
    sample["namespace"] = json!("trade.order-2");
    for (target, edit) in targets {
        let mut values = leaves(&mut sample);
        let value = values.swap_remove(usize::from(*target) % values.len());
        *value = match &*value {
            Value::String(text) => json!(apply(text, &[*edit])),
            number => apply(&number.to_string(), &[*edit]).parse::<i64>().map_or(number.clone(), Value::from),
        };
    }
    serde_json::from_value(sample).expect("each column keeps its type")
}

/// A counter whose format is made of the `pieces`, by their numbers, and has the fields that its period needs.
pub fn formatted(choice: u8, pieces: &[u8], edits: &[Edit]) -> Columns {
    const PIECES: [&str; 25] = [
        "{mod97}", "{yyyy+1}", "{ww}", "{MM}", "{dd}", "{scope}", "{scope}", "{scope}", "{luhn}", "{prefix}", "{yy+1}",
        "{yy}", "-", "-", "/", " ", ".", "0", "12", "a", "{{", "}}", "\u{53f7}", "\u{ff11}", "\u{200c}",
    ];
    let (generator, period, mut parts) = match choice % 6 {
        0 => ("SEGMENT", None, vec![]),
        1 => ("GAPLESS", Some("never"), vec![]),
        2 => ("GAPLESS", Some("year"), vec!["{yyyy}"]),
        3 => ("GAPLESS", Some("month"), vec!["{MM}", "{yy}"]),
        4 => ("SERIAL", Some("week"), vec!["{yyyy}", "{ww}"]),
        _ => ("SERIAL", Some("day"), vec!["{yyyy}", "{MM}", "{dd}"]),
    };
    let counter = ["{n}", "{n:2}", "{n:4}"][usize::from(choice / 6 % 3)];
    parts.insert(usize::from(choice / 18) % (parts.len() + 1), counter);
    for (piece, place) in pieces.iter().zip(pieces.iter().rev()) {
        parts.insert(usize::from(place / 25) % (parts.len() + 1), PIECES[usize::from(piece % 25)]);
    }
    let format = apply(&parts.concat(), edits);
    let options =
        period.map_or(json!({"format": format}), |period| json!({"format": format, "period": period, "width": 4}));
    let columns = json!({"namespace": "test", "generator_type": generator, "prefix": "INV", "options": options});
    serde_json::from_value(columns).expect("the names are those of columns")
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Object(members) => members.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}
