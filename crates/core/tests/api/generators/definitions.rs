use crate::assert_refused;
use crate::fixtures::{columns, define};
use id_gen_core::SqlState;
use id_gen_core::definition::{Definition, differences, registration_differences};
use id_gen_core::kind::Kind;
use id_gen_core::period::{Day, Numbering, Period};
use serde_json::json;

#[test]
fn each_generator_has_its_defaults() {
    for (generator, expose_scope, id_type, has_int64, has_uuid) in [
        ("SEGMENT", "INTERNAL", "INT64", true, false),
        ("SNOWFLAKE", "INTERNAL", "INT64", true, false),
        ("BUSINESS", "EXTERNAL", "BUSINESS_NO", true, false),
        ("CODE", "EXTERNAL", "STRING", true, false),
        ("SERIAL", "INTERNAL", "BUSINESS_NO", true, false),
        ("GAPLESS", "INTERNAL", "BUSINESS_NO", true, false),
        ("ULID", "INTERNAL", "STRING", false, true),
        ("UUIDV7", "INTERNAL", "STRING", false, true),
        ("UUIDV4", "INTERNAL", "STRING", false, true),
        ("TYPEID", "INTERNAL", "STRING", false, true),
        ("KSUID", "INTERNAL", "STRING", false, false),
        ("NANOID", "INTERNAL", "STRING", false, false),
        ("COMPOSITE", "INTERNAL", "IDEMPOTENCY_KEY", false, false),
    ] {
        let found = define(&generator.to_lowercase(), json!({}));
        assert_eq!((found.generator_type, found.expose_scope, found.id_type), (generator, expose_scope, id_type));
        assert_eq!((found.kind.has_int64(), found.kind.has_uuid()), (has_int64, has_uuid), "{generator}");
        assert_eq!((found.start_value, found.is_hidden()), (1, expose_scope == "EXTERNAL"), "{generator}");
    }
    assert!(define("CODE", json!({"expose_scope": "INTERNAL"})).is_hidden());
    assert!(!define("SERIAL", json!({"expose_scope": "EXTERNAL"})).is_hidden());
}

#[test]
fn a_name_is_short_lower_case_dotted_words() {
    let named = |name: &str| Definition::new(&columns("SEGMENT", json!({"namespace": name})));
    for name in ["a", "trade.order_item-2", &"a".repeat(64)] {
        assert_eq!(named(name).unwrap().name, name);
    }
    for name in ["", "Trade", "a..b", ".a", "a.", "a b", "caf\u{e9}", &"a".repeat(65)] {
        assert_refused(named(name), SqlState::BAD_ARGUMENT, &format!("invalid namespace name {name:?}"));
    }
}

#[test]
fn a_refused_definition_names_the_namespace_and_the_cause() {
    for (generator, others, cause) in [
        ("SEQUENCE", json!({}), "invalid generator_type \"SEQUENCE\""),
        ("SEGMENT", json!({"prefix": ""}), "invalid prefix \"\""),
        ("SEGMENT", json!({"prefix": "sku_"}), "invalid prefix \"sku_\""),
        ("SEGMENT", json!({"prefix": "a".repeat(33)}), "invalid prefix"),
        ("BUSINESS", json!({"prefix": "ord"}), "invalid prefix \"ord\""),
        ("SERIAL", json!({"prefix": "A1"}), "invalid prefix \"A1\""),
        ("TYPEID", json!({"prefix": "User"}), "invalid prefix \"User\""),
        ("SEGMENT", json!({"expose_scope": "PUBLIC"}), "invalid expose_scope \"PUBLIC\""),
        ("ULID", json!({"id_type": "INT64"}), "invalid id_type \"INT64\""),
        ("SEGMENT", json!({"start_value": -1}), "invalid start_value -1"),
        ("CODE", json!({"start_value": 400_000, "options": {"length": 8}}), "invalid start_value 400000"),
        ("SEGMENT", json!({"options": []}), "options must be a JSON object"),
        ("SEGMENT", json!({"options": {"layout": "js53"}}), "unknown option \"layout\""),
        ("SNOWFLAKE", json!({"options": {"time_zone": "UTC"}}), "unknown option \"time_zone\""),
        ("SNOWFLAKE", json!({"options": {"layout": 53}}), "invalid value \"53\" for option \"layout\""),
        ("BUSINESS", json!({"options": {"layout": "js"}}), "invalid layout \"js\""),
        ("CODE", json!({"options": {"length": 7}}), "invalid value \"7\" for option \"length\""),
        ("CODE", json!({"options": {"length": 21}}), "invalid value \"21\" for option \"length\""),
        ("CODE", json!({"options": {"length": 7, "alphabet": "digits"}}), "invalid value \"7\" for option \"length\""),
        ("CODE", json!({"options": {"alphabet": "0123"}}), "invalid alphabet \"0123\""),
        ("CODE", json!({"options": {"format": "{n}"}}), "unknown option \"format\""),
        ("SNOWFLAKE", json!({"options": {"format": "{n}"}}), "unknown option \"format\""),
        ("SERIAL", json!({"options": {"alphabet": "digits"}}), "unknown option \"alphabet\""),
        ("SEGMENT", json!({"options": {"alphabet": "digits"}}), "option \"alphabet\" is only for hidden IDs"),
        ("SNOWFLAKE", json!({"options": {"alphabet": "digits"}}), "option \"alphabet\" is only for hidden IDs"),
        (
            "SEGMENT",
            json!({"expose_scope": "MIXED", "options": {"format": "{n}"}}),
            "option \"format\" is not for hidden",
        ),
        ("SERIAL", json!({"options": {"fiscal_year_start": "04-01"}}), "option \"fiscal_year_start\" does not suit"),
        ("SERIAL", json!({"options": {"period": "never"}}), "invalid period \"never\""),
        ("SERIAL", json!({"options": {"width": 11}}), "invalid value \"11\" for option \"width\""),
        ("GAPLESS", json!({"options": {"width": 0}}), "invalid value \"0\" for option \"width\""),
        ("COMPOSITE", json!({"options": {"separator": ""}}), "invalid value \"\" for option \"separator\""),
        ("COMPOSITE", json!({"options": {"separator": "x"}}), "invalid value \"x\" for option \"separator\""),
    ] {
        let outcome = Definition::new(&columns(generator, others));
        assert_refused(outcome, SqlState::BAD_ARGUMENT, &format!("namespace \"test\": {cause}"));
    }
}

#[test]
fn registrations_differ_by_meaning_and_not_by_spelling() {
    let from_default = |others| differences(&define("SERIAL", json!({})).traits(), &define("serial", others).traits());
    assert_eq!(from_default(json!({"options": {"period": "DAY", "width": "8", "time_zone": "utc"}})), None);
    assert_eq!(
        from_default(json!({"prefix": "A", "options": {"width": 6}})).unwrap(),
        "prefix is null, not \"A\"; width is 8, not 6"
    );
}

#[test]
fn an_option_that_only_one_registration_has_is_a_difference() {
    for (generator, common, name, value) in [
        ("SEGMENT", json!({}), "format", "{n}"),
        ("CODE", json!({}), "alphabet", "crockford"),
        ("GAPLESS", json!({"period": "year"}), "fiscal_year_start", "01-01"),
    ] {
        let mut options = common.clone();
        options[name] = json!(value);
        let [without, with] = [common, options].map(|options| define(generator, json!({"options": options})));
        let (without, with) = (without.traits(), with.traits());
        assert_eq!(registration_differences(&without, &with), Some(format!("{name} is null, not {value:?}")));
        assert_eq!(registration_differences(&with, &without), Some(format!("{name} is {value:?}, not null")));
        assert_eq!((registration_differences(&with, &with), differences(&with, &without)), (None, None));
    }
}

#[test]
fn a_segment_differs_from_the_snowflake_that_would_print_its_ids_otherwise() {
    let change = |options| {
        let mut snowflake = define("SNOWFLAKE", json!({})).traits();
        snowflake.remove("generator_type");
        registration_differences(&define("SEGMENT", json!({"options": options})).traits(), &snowflake)
    };
    assert_eq!(change(json!({})), None);
    assert_eq!(change(json!({"format": "C{n}"})).unwrap(), "format is \"C{n}\", not null");
}

#[test]
fn texts_say_what_they_need_of_a_collation() {
    let by_order = Kind::names(|kind| kind.description().relies_on_byte_order);
    assert_eq!((by_order.as_str(), Kind::names(Kind::relies_on_case).as_str()), ("KSUID", "KSUID or NANOID"));
    let by_case =
        |alphabet| define("NANOID", json!({"options": {"alphabet": alphabet, "length": 64}})).kind.relies_on_case();
    assert_eq!(["abC", "01", "abA"].map(by_case), [false, false, true]);
}

#[test]
fn days_are_those_of_the_gregorian_calendar() {
    for year in [1, 1900, 2000, 2026, 2028, 2100, 9999] {
        for (month, day) in (0..=13u8).flat_map(|month| (0..=32u8).map(move |day| (month, day))) {
            let exists = month.try_into().is_ok_and(|month| time::Date::from_calendar_date(year, month, day).is_ok());
            assert_eq!(Day::new(year, month.into(), day.into()).is_some(), exists, "{year}-{month}-{day}");
        }
    }
    assert_eq!((Day::new(0, 1, 1), Day::new(10_000, 1, 1)), (None, None));
}

#[test]
fn a_period_is_capped_by_its_width_and_by_the_capacity() {
    let numbering = Numbering { period: Period::Month, width: 3, fiscal_year_start: None };
    assert_eq!([i64::MAX, 202_604_050, 202_603_999].map(|id_max| numbering.cap(202_604, id_max)), [999, 50, -1]);
    assert_eq!([202_604_999, 202_613_001, -1].map(|id| numbering.split(id)), [Some((202_604, 999)), None, None]);
}
