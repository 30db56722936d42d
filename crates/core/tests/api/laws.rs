//! What must hold of each parser, whatever its input. The property tests and the fuzz targets both
//! check these. Each returns whether the input was accepted.

use crate::fixtures::{FixedInputs, form_of, some_id, utc_day};
use id_gen_core::definition::{Columns, Definition};
use id_gen_core::error::INPUT_BYTES_MAX;
use id_gen_core::layout::Layout;
use id_gen_core::text::{Decoded, Form, Index, Text, order_no, wide};
use id_gen_core::{Error, SqlState};
use serde_json::json;

fn check_refusal(error: &Error, state: SqlState) {
    assert_eq!(error.state, state, "{error}");
    assert!(!error.hint.is_empty(), "{error}");
    assert!(!error.message.contains(char::is_control), "a message could forge a log line: {error:?}");
}

fn accepted<T>(text: &str, outcome: Result<T, Error>) -> Option<T> {
    let state = if text.len() > INPUT_BYTES_MAX { SqlState::BAD_ARGUMENT } else { SqlState::BAD_TEXT };
    outcome.map_err(|error| check_refusal(&error, state)).ok()
}

/// The letters and digits of a text, in upper-case ASCII.
fn skeleton(text: &str) -> String {
    let narrow = |wide: char| u32::from(wide).checked_sub(0xfee0).and_then(char::from_u32).unwrap_or(wide);
    text.chars().map(narrow).filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_uppercase()).collect()
}

pub fn order_number(text: &str) -> bool {
    let Some(parsed) = accepted(text, order_no::parse(text)) else { return false };
    assert_eq!(order_no::parse(&skeleton(text)).as_ref(), Ok(&parsed));
    if let Some(id) = parsed.id() {
        assert_eq!(order_no::format(id, parsed.day, &parsed.prefix).unwrap().as_str(), skeleton(text));
    }
    true
}

/// A date that the ID does not hold is one that the ID picks, in this century.
fn print(form: &Form, id: i64, scope: &str) -> Result<Text, Error> {
    let (mut text, day) = (Text::new(), utc_day((11_000 + id % 36_000) * 86_400_000).unwrap());
    if form.has_free_date() {
        form.push_dated(&mut text, id, scope, day).map(|()| text)
    } else {
        form.encode_in_scope(id, scope, utc_day)
    }
}

/// Returns the ID's text, having read it back.
pub fn encoding(form: &Form, id: i64) -> Text {
    let text = print(form, id, "").unwrap();
    assert_eq!(form.decode(&text, utc_day), Ok(id), "{text}");
    text
}

pub fn decoding(form: &Form, text: &str) -> bool {
    accepted(text, form.decode(text, utc_day)).map(|id| encoding(form, id)).is_some()
}

/// Reading gives back the ID and the scope, so no other pair prints alike. `typed` is any text.
pub fn format(columns: &Columns, bits: u64, scope: &str, typed: &str) -> bool {
    if !definition(columns, bits) {
        return false;
    }
    let definition = Definition::new(columns).unwrap();
    let (form, id) = (form_of(&definition), some_id(&definition, bits));
    let printed = print(&form, id, scope);
    assert_eq!(form.check_scope(scope).err(), printed.clone().err());
    if let Ok(text) = printed {
        let expected = Decoded { id, scope: form.has_scope().then(|| scope.into()) };
        assert_eq!(form.decode_with_scope(&text, utc_day), Ok(expected), "{text:?} of {:?}", columns.options);
        assert!(text.is_ascii() || !form.is_always_ascii());
    }
    if let Some(Decoded { id, scope }) = accepted(typed, form.decode_with_scope(typed, utc_day)) {
        print(&form, id, &scope.unwrap_or_default()).unwrap();
        let mut index = Index::default();
        index.insert(&definition, ());
        assert_eq!(index.candidates(typed).unwrap().len(), 1, "{typed:?} of {:?}", columns.options);
    }
    true
}

/// An ID's bits as a ULID, a UUID, a TypeID and a KSUID, and some of them as a snowflake.
pub fn wide_texts(bits: u128) -> [String; 5] {
    let [mut ulid, mut uuid, mut ksuid] = [Text::new(); 3];
    wide::push_ulid(&mut ulid, bits).unwrap();
    wide::push_uuid(&mut uuid, bits).unwrap();
    wide::push_ksuid(&mut ksuid, (bits >> 85) as i64, bits.to_be_bytes()).unwrap();
    let typeid = wide::to_typeid(bits, "user_role").unwrap();
    for text in [ulid, uuid, typeid] {
        assert_eq!(wide::to_bits(&text), Ok(bits), "{text}");
    }
    assert!(wide::is_typeid(&typeid), "{typeid}");
    [ulid.to_string(), format!("evt_{uuid}"), typeid.to_string(), format!("op_{ksuid}"), (bits as u64 >> 1).to_string()]
}

pub fn wide_id(text: &str) -> bool {
    let bits = accepted(text, wide::to_bits(text));
    let time = accepted(text, wide::unix_us_of_text(text));
    let (prefix, body) = text.rsplit_once('_').unwrap_or(("", text));
    if let Some(bits) = bits {
        let [ulid, ..] = wide_texts(bits);
        if ulid.eq_ignore_ascii_case(body) {
            assert_eq!(time, Some(Some((bits >> 80) as i64 * 1000)), "{text}");
        } else {
            assert!(skeleton(body).ends_with(&format!("{bits:032X}")), "{text}");
            assert_eq!(time, Some(wide::unix_us_of_uuid(bits)), "{text}");
        }
    }
    if wide::is_typeid(text) {
        assert_eq!(wide::to_typeid(bits.unwrap(), prefix).unwrap().as_str(), text);
    }
    time.is_some()
}

pub fn layout(text: &str, id: i64) -> bool {
    let Ok(layout) = Layout::parse(text).map_err(|error| check_refusal(&error, SqlState::BAD_ARGUMENT)) else {
        return false;
    };
    assert_eq!(Layout::parse(&layout.to_string()), Ok(layout));
    assert!(layout.end_ms() > layout.epoch_ms() && layout.worker_count() > 0, "{layout}");
    assert_eq!(layout.shard_of(id).is_ok(), layout.has_shard() && layout.parts(id).is_ok(), "{layout}: {id}");
    // A time too great for milliseconds saturates, and so names no tick.
    if let Some(parts) = layout.parts(id).ok().filter(|parts| parts.unix_ms < i64::MAX) {
        let least = layout.least_id(parts.unix_ms).unwrap();
        assert!((0..=id).contains(&least) && layout.time_of(least) == parts.unix_ms, "{layout}: {id}");
        assert!(parts.sequence >= 0 && (0..layout.worker_count()).contains(&parts.worker_id.into()), "{layout}: {id}");
    }
    true
}

pub fn definition(columns: &Columns, bits: u64) -> bool {
    let Ok(definition) = Definition::new(columns).map_err(|error| check_refusal(&error, SqlState::BAD_ARGUMENT)) else {
        return false;
    };
    let mut options = definition.traits();
    let mut explicit = json!({"namespace": definition.name, "id_type": definition.id_type});
    for column in ["generator_type", "prefix", "expose_scope", "start_value"] {
        explicit[column] = options.remove(column).unwrap();
    }
    explicit["options"] = json!(options);
    let again = Definition::new(&serde_json::from_value(explicit).unwrap()).unwrap();
    assert_eq!((&again.kind, again.traits()), (&definition.kind, definition.traits()));

    if definition.kind.has_int64() {
        let id = some_id(&definition, bits);
        assert!(encoding(&form_of(&definition), id).chars().count() <= Form::length_max(&definition, id).unwrap());
    } else if !definition.kind.has_parts() {
        let mut words = (0..).map(|count: u64| bits.wrapping_add(count).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let text = FixedInputs::new(|| words.next().unwrap()).next_text(&form_of(&definition)).unwrap();
        assert!(text.is_ascii() && text.len() <= Form::length_max(&definition, i64::MAX).unwrap(), "{text}");
    }
    true
}
