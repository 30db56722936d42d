//! Finding a text's namespace.

use crate::fixtures::{FixedInputs, define, form_of, some_id, styles, utc_day};
use crate::{assert_refused, laws, seeded};
use id_gen_core::SqlState;
use id_gen_core::generator::Inputs;
use id_gen_core::kind::Kind;
use id_gen_core::text::{Identified, Index, prefix};
use rand::RngExt;
use serde_json::json;

#[test]
fn each_generator_knows_its_own_texts_and_their_time() {
    let mut rng = seeded();
    let mut inputs = FixedInputs::new(|| rng.random());
    for description in Kind::descriptions() {
        let prefix = if matches!(description.prefix, prefix::Style::Capitals) { "AB" } else { "ab" };
        let definition = define(description.name, json!({"prefix": prefix}));
        let (kind, form, now_ms) = (&definition.kind, form_of(&definition), inputs.now_ms());
        let id = kind.layout().map_or(kind.has_int64().then(|| some_id(&definition, 99)), |it| it.least_id(now_ms));
        let text = match id {
            Some(id) => laws::encoding(&form, id).to_string(),
            None if kind.has_parts() => definition.compose(&[Some("a"), Some("b")]).unwrap(),
            None => inputs.next_text(&form).unwrap().to_string(),
        };
        let unix_ms = match description.name {
            "SNOWFLAKE" | "BUSINESS" | "ULID" | "TYPEID" | "UUIDV7" => Some(now_ms),
            "KSUID" => Some(now_ms / 1000 * 1000),
            _ => None,
        };
        assert_eq!(form.identify(&format!(" {text}\n"), utc_day), Some(Identified { id, unix_ms }), "{text}");
        for other in [format!("x{}", &text[1..]), format!("{text}:"), text[..3].into(), "\u{53f7}".repeat(9)] {
            assert_eq!(form.identify(&other, utc_day), None, "{other}");
        }
    }
}

#[test]
fn a_text_that_only_resembles_a_form_is_not_of_it() {
    for (generator, options, text) in [
        ("UUIDV4", json!({}), "019dd68a-7c00-7000-8000-000000000000"),
        ("UUIDV7", json!({}), "00000000-0000-4000-8000-000000000000"),
        ("UUIDV7", json!({}), "019dd68a-7c00-7000-c000-000000000000"),
        ("KSUID", json!({}), "3D0ZLgsk8mwgNfJg7kVLIsufuc"),
        ("NANOID", json!({"alphabet": "0123456789", "length": 20}), "0123456789012345678a"),
        ("NANOID", json!({"alphabet": "0123456789", "length": 20}), "0123456789012345678"),
        ("SNOWFLAKE", json!({"layout": "js53"}), "307845912345678901"),
        ("COMPOSITE", json!({}), "a:b"),
    ] {
        assert_eq!(form_of(&define(generator, json!({"options": options}))).identify(text, utc_day), None, "{text}");
    }
}

#[test]
fn the_index_finds_every_form_that_reads_a_typed_text() {
    let (definitions, mut index) = (styles(), Index::default());
    definitions.iter().enumerate().for_each(|(place, definition)| index.insert(definition, place));
    let forms: Vec<_> = definitions.iter().map(form_of).collect();
    for (definition, form) in definitions.iter().zip(&forms) {
        let text = laws::encoding(form, some_id(definition, 1 << 60));
        let full_width = text.chars().filter_map(|ascii| char::from_u32(u32::from(ascii) + 0xfee0)).collect();
        let lookalikes = text.replace('O', "0").replace(['I', 'L'], "1");
        for typed in [text.to_lowercase(), text.replace(['_', '/', '.'], " "), full_width, lookalikes] {
            let candidates = index.candidates(&typed).unwrap();
            for (place, form) in forms.iter().enumerate() {
                assert!(candidates.contains(&&place) || form.identify(&typed, utc_day).is_none(), "{typed}");
            }
        }
    }
    assert_refused(index.candidates(&"a".repeat(4097)), SqlState::BAD_ARGUMENT, "4097 bytes");
}

#[test]
fn the_index_leaves_few_of_a_thousand() {
    let mut index = Index::default();
    (0..1000).for_each(|number| index.insert(&define("SEGMENT", json!({"prefix": format!("p{number}")})), number));
    assert_eq!(index.candidates("P-735 42").unwrap(), [&7, &73, &735]);
    assert!(index.candidates("q735_42").unwrap().is_empty());
}
