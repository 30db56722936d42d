//! These texts are on receipts and in URLs. A release that changes one of them is broken.

use id_gen_tests::Cluster;

/// 2026-04-29 20:30 UTC, datacenter 3, worker 7, sequence 42.
const SNOWFLAKE: i64 = 307_976_837_530_021_930;

/// The generator, prefix, scope and options of a namespace; an ID; and its text under the key 00 01 … 0f.
const FORMS: [(&str, i64, &str); 20] = [
    ("'SEGMENT', NULL, 'INTERNAL', '{}'", 42, "42"),
    ("'SEGMENT', 'sku', 'INTERNAL', '{}'", 42, "sku_42"),
    ("'SEGMENT', NULL, 'EXTERNAL', '{}'", 1, "NTJADBHRPPT3E1"),
    ("'SEGMENT', 'user', 'MIXED', '{}'", 42, "user_PX9NZRHC98VV6R"),
    ("'SEGMENT', 'last', 'EXTERNAL', '{}'", i64::MAX, "last_NWYF5CX1YX3C7D"),
    ("'SNOWFLAKE', 'msg', 'INTERNAL', '{}'", SNOWFLAKE, "msg_307976837530021930"),
    ("'SNOWFLAKE', 'post', 'EXTERNAL', '{}'", SNOWFLAKE, "post_C3S3078WZWVQ7N"),
    ("'BUSINESS', NULL, 'EXTERNAL', '{}'", SNOWFLAKE, "ORD202604292AD63DYG2ZEGCR"),
    (r#"'BUSINESS', 'PAY', 'MIXED', '{"time_zone": "Asia/Tokyo"}'"#, SNOWFLAKE, "PAY202604302AD63DYG2ZEGCI"),
    ("'BUSINESS', 'REF', 'INTERNAL', '{}'", SNOWFLAKE, "REF2026042902C8GODYZ2KOA1"),
    ("'CODE', NULL, 'EXTERNAL', '{}'", 1, "YVHGYDGE4PES"),
    ("'CODE', 'GIFT', 'INTERNAL', '{}'", 42, "GIFTYXB284JK6F41"),
    (r#"'CODE', NULL, 'EXTERNAL', '{"length": 8}'"#, 42, "NVCN8QDM"),
    (r#"'CODE', NULL, 'EXTERNAL', '{"length": 13}'"#, 42, "P8NCQ13PD9ZKP"),
    ("'SERIAL', 'ORD', 'INTERNAL', '{}'", 2_026_042_900_012_345, "ORD2026042900012345"),
    (r#"'SERIAL', NULL, 'EXTERNAL', '{"period": "month", "width": 4}'"#, 2_026_040_042, "2026040042"),
    (r#"'SERIAL', 'Y', 'INTERNAL', '{"period": "year", "width": 3}'"#, 2_026_007, "Y2026007"),
    ("'GAPLESS', 'BILL', 'INTERNAL', '{}'", 2_026_042_900_000_001, "BILL2026042900000001"),
    (r#"'GAPLESS', 'INV', 'INTERNAL', '{"period": "never"}'"#, 42, "INV00000042"),
    (r#"'GAPLESS', NULL, 'INTERNAL', '{"period": "never", "width": 3}'"#, 7, "007"),
];

#[test]
fn every_form_prints_its_golden_text() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    for (number, (columns, id, text)) in FORMS.into_iter().enumerate() {
        // A row that brings its incarnation, as a restored one does, gets no key of its own.
        session.run(&format!(
            "INSERT INTO id_gen.id_namespace (namespace, incarnation, generator_type, prefix, expose_scope, options)
             VALUES ('form{number}', {number} + 1, {columns});
             INSERT INTO id_gen.id_key VALUES ('form{number}', '\\x000102030405060708090a0b0c0d0e0f')"
        ));
        session.prints(
            &format!("SELECT id_encode('form{number}', {id}), id_decode('form{number}', '{text}')"),
            &format!("{text}|{id}"),
        );
    }

    let uuid = "'017f22e2-79b0-7cc3-98c4-dc0c0c07398f'";
    session.run("SELECT id_gen.register('stock', 'COMPOSITE', prefix => 'inv')");
    for (call, text) in [
        (format!("order_no_format({SNOWFLAKE})"), "ORD2026042902C8GODYZ2KOAW"),
        ("order_no_format(0, date '2026-04-29')".into(), "ORD202604290000000000000S"),
        (format!("order_no_format({}, date '2024-02-29', 'PAY')", i64::MAX), "PAY202402291Y2P0IJ32E8E7P"),
        (format!("id_to_ulid({uuid})"), "01FWHE4YDGFK1SHH6W1G60EECF"),
        (format!("id_to_typeid({uuid}, 'user_account')"), "user_account_01fwhe4ydgfk1shh6w1g60eecf"),
        ("id_min_uuid('2022-02-22 19:22:22+00')".into(), "017f22e2-79b0-7000-8000-000000000000"),
        ("id_compose('stock', 'sku', '30001', 'global')".into(), "inv:sku:30001:global"),
        (
            "id_idempotency_key('ab', NULL, 'é')".into(),
            "e67e737c5987212a26292d5b013d6efe6347380db575cf1deffe1479f97523ef",
        ),
    ] {
        session.prints(&format!("SELECT {call}"), text);
    }
}
