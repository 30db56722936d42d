//! What must hold of every generator in the list. A new one is tested here without being named.

use crate::fixtures::{FixedInputs, columns, define, form_of, some_id};
use crate::{laws, seeded};
use id_gen_core::definition::Definition;
use id_gen_core::generator::Results;
use id_gen_core::kind::Kind;
use id_gen_core::options::OPTIONAL;
use id_gen_core::text::{Form, Text, prefix, wide};
use rand::RngExt;
use serde_json::{Value, json};
use std::collections::HashSet;

/// Each generator with no prefix, and with the longest one, both plain and exposed.
fn registrations() -> impl Iterator<Item = (&'static str, Value)> {
    Kind::descriptions().flat_map(|description| {
        let letter = if matches!(description.prefix, prefix::Style::Capitals) { "Z" } else { "z" };
        let prefixed = |scope| json!({"prefix": letter.repeat(prefix::REGISTERED_BYTES_MAX), "expose_scope": scope});
        [json!({}), prefixed("INTERNAL"), prefixed("EXTERNAL")].map(|others| (description.name, others))
    })
}

#[test]
fn names_are_distinct_capitals_and_a_wrong_one_is_told_them_all() {
    let names: Vec<_> = Kind::descriptions().map(|description| description.name).collect();
    assert!(names.iter().all(|name| **name == name.to_uppercase()), "{names:?}");
    assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len(), "{names:?}");
    let hint = Definition::new(&columns("SEQUENCE", json!({}))).unwrap_err().hint;
    assert_eq!(hint, format!("Use one of: {}.", names.join(", ")));
    assert_eq!(Kind::names(Kind::locks_row), "GAPLESS");
}

#[test]
fn each_has_the_results_that_it_describes_and_no_other() {
    let mut rng = seeded();
    let mut inputs = FixedInputs::new(|| rng.random());
    for (name, others) in registrations() {
        let definition = define(name, others);
        let results = definition.kind.description().results;
        assert_eq!(definition.kind.has_int64(), results == Results::Int64AndText, "the source of {name}");
        assert_eq!(definition.kind.next_uuid(&mut inputs).is_some(), results == Results::UuidAndText, "{name}");
        let has_own_text = matches!(results, Results::UuidAndText | Results::Text);
        assert_eq!(inputs.next_text(&form_of(&definition)).is_ok(), has_own_text, "{name}");
        assert_eq!(definition.compose(&[Some("a")]).is_ok(), results == Results::Composed, "{name}");
    }
}

#[test]
fn each_reports_every_option_that_it_takes() {
    for description in Kind::descriptions() {
        let hint = Definition::new(&columns(description.name, json!({"options": {"?": 1}}))).unwrap_err().hint;
        let mut taken: Vec<_> =
            hint.split_once(": ").map_or(vec![], |(_, list)| list.trim_end_matches('.').split(", ").collect());
        taken.retain(|name| !OPTIONAL.contains(name) || (description.name, *name) == ("NANOID", "alphabet"));
        taken.extend(["generator_type", "prefix", "expose_scope", "start_value"]);
        taken.sort_unstable();
        assert_eq!(define(description.name, json!({})).traits().keys().collect::<Vec<_>>(), taken);
    }
}

#[test]
fn texts_are_distinct_ascii_within_their_length() {
    let (mut rng, mut id_rng) = (seeded(), seeded());
    let mut inputs = FixedInputs::new(|| rng.random());
    for (name, others) in registrations() {
        assert!(laws::definition(&columns(name, others.clone()), id_rng.random()), "{name}");
        let definition = define(name, others);
        if definition.kind.has_parts() {
            continue;
        }
        let (form, mut seen) = (form_of(&definition), HashSet::new());
        let length_max = Form::length_max(&definition, definition.kind.id_max()).unwrap();
        assert!(length_max <= Text::BYTES_MAX, "{name}");
        for _ in 0..200 {
            let text = if definition.kind.has_int64() {
                laws::encoding(&form, some_id(&definition, id_rng.random()))
            } else {
                let text = inputs.next_text(&form).unwrap();
                assert!(seen.insert(text.to_string()), "{name} repeated {text}");
                text
            };
            assert!(text.is_ascii() && text.starts_with(form.prefix()) && text.len() <= length_max, "{name}: {text}");
        }
    }
}

#[test]
fn only_a_plain_counter_may_change_and_only_to_a_lease() {
    for description in Kind::descriptions() {
        let Some(other) = description.may_become else { continue };
        assert!(define(description.name, json!({})).kind.is_plain_counter(), "{}", description.name);
        assert!(define(other, json!({})).kind.layout().is_some(), "{other}");
    }
}

#[test]
fn the_inputs_decide_a_wide_id() {
    for (name, text) in [
        ("ULID", "01KQB8MZ00E008000000000000"),
        ("TYPEID", "01kqb8mz00e008000000000000"),
        ("UUIDV7", "019dd68a-7c00-7000-8000-000000000000"),
        ("UUIDV4", "00000000-0000-4000-8000-000000000000"),
    ] {
        let definition = define(name, json!({}));
        assert_eq!(FixedInputs::new(|| 0).next_text(&form_of(&definition)).unwrap().as_str(), text);
        assert_eq!(definition.kind.next_uuid(&mut FixedInputs::new(|| 0)), wide::to_bits(text).ok());
    }
    let mut words = [0x019d_d68a_7c00_7abc, 0x8def_0123_4567_89ab].into_iter();
    let ksuid = FixedInputs::new(|| words.next().unwrap()).next_text(&form_of(&define("KSUID", json!({}))));
    assert_eq!(ksuid.unwrap().as_str(), "3D0ZLgsk8mwgNfJg7kVLIsufucV");
}

/// Members and coordinators of different releases compare these.
#[test]
fn traits_are_pinned() {
    let layout = "epoch=1704067200000 tick=1 time=41 datacenter=5 worker=5 sequence=12";
    for (name, expose_scope, mut expected) in [
        ("SEGMENT", "INTERNAL", json!({})),
        ("SNOWFLAKE", "INTERNAL", json!({"layout": layout})),
        ("BUSINESS", "EXTERNAL", json!({"layout": layout, "time_zone": "UTC"})),
        ("CODE", "EXTERNAL", json!({"length": 12})),
        ("SERIAL", "INTERNAL", json!({"period": "day", "width": 8, "time_zone": "UTC"})),
        ("GAPLESS", "INTERNAL", json!({"period": "day", "width": 8, "time_zone": "UTC"})),
        ("ULID", "INTERNAL", json!({})),
        ("COMPOSITE", "INTERNAL", json!({"separator": ":"})),
    ] {
        let common = json!({"generator_type": name, "prefix": null, "expose_scope": expose_scope, "start_value": 1});
        expected.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        assert_eq!(json!(define(name, json!({})).traits()), expected);
    }
}
