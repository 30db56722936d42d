use crate::assert_refused;
use crate::fixtures::{FixedInputs, define, form_of, some_id, styles, utc_day};
use id_gen_core::SqlState;
use id_gen_core::text::{Text, digits};
use serde_json::json;

fn with_room_for(bytes: usize) -> Text {
    let mut text = Text::new();
    text.push_str(&"A".repeat(Text::BYTES_MAX - bytes)).unwrap();
    text
}

#[test]
fn a_text_holds_the_longest_prefix_and_255_characters_and_no_more() {
    let mut text = Text::new();
    text.push_str(&format!("{}_{}", "p".repeat(32), "x".repeat(255))).unwrap();
    assert_refused(text.push('x'), SqlState::TOO_LONG, "too long");
    assert_refused(text.push_str("x"), SqlState::TOO_LONG, "too long");
    assert_refused(with_room_for(1).push('\u{e9}'), SqlState::TOO_LONG, "too long");
    assert_refused(digits::push(&mut Text::new(), digits::DECIMAL, 1, 21), SqlState::TOO_LONG, "too long");
}

#[test]
fn an_id_that_does_not_fit_is_an_error_wherever_it_is_cut() {
    for definition in styles() {
        let (form, id) = (form_of(&definition), some_id(&definition, u64::MAX));
        let length = form.encode(id, utc_day).unwrap().len();
        for room in 0..length {
            assert_refused(form.push_id(&mut with_room_for(room), id, utc_day), SqlState::TOO_LONG, "too long");
        }
        assert_eq!(form.push_id(&mut with_room_for(length), id, utc_day), Ok(()));
    }
    for generator in ["ULID", "UUIDV7", "UUIDV4", "TYPEID", "KSUID"] {
        let (form, mut inputs) = (form_of(&define(generator, json!({"prefix": "a"}))), FixedInputs::new(|| 7));
        for room in 0..inputs.next_text(&form).unwrap().len() {
            assert_refused(form.push_next(&mut with_room_for(room), &mut inputs), SqlState::TOO_LONG, "too long");
        }
    }
}
