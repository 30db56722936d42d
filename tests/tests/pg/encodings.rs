//! Names, scopes and keys in every server encoding.

use crate::pg::encoded::Database;
use id_gen_tests::{Builder, Cluster, GENERATORS, assert_distinct};

const ENCODINGS: [&str; 4] = ["EUC_CN", "LATIN1", "SQL_ASCII", "MULE_INTERNAL"];

/// Registers and issues from every generator as a role, in a database of each encoding whose name starts with `name`.
fn assert_everything_works(builder: Builder, name: &str, role: &str) {
    let cluster = builder.set("fsync", "off").start();
    cluster.session().run(&format!(r#"CREATE ROLE stewards; CREATE ROLE "{role}" LOGIN IN ROLE stewards"#));
    for encoding in ENCODINGS {
        let database = Database::create(&cluster, &format!("{name}{encoding}"), encoding);
        database.text("SELECT id_gen.grant_admin('stewards')");
        let mut issued = Vec::new();
        for (generator, _) in GENERATORS.into_iter().filter(|(_, results)| results.contains(&"string")) {
            let register = format!(
                "SELECT id_gen.register('{generator}', '{generator}', audit => true, usage_role => 'stewards')"
            );
            assert_eq!(database.text_as(role, &register), "t");
            let texts =
                database.text_as(role, &format!("SELECT id_next_string('{generator}') FROM generate_series(1, 2)"));
            issued.extend(texts.lines().map(|text| (generator, text.to_owned())));
        }
        let count = 2 * (GENERATORS.len() - 1);
        assert_distinct(&issued, count);
        database.prints("SELECT count(*) FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'", &count.to_string());
        assert_eq!(database.text_as(role, "SELECT id_gen.advance('segment', 5000), id_gen.switch_worker()"), "t|t");
        database.prints("SELECT count(*) FROM id_gen.health WHERE status <> 'ok'", "0");
        database.assert_valid(&["id_issue_log", "id_worker", "health", "metrics()"]);
    }
}

#[test]
fn a_databases_name_need_not_be_valid_in_its_encoding() {
    assert_everything_works(Cluster::builder(), "订单", "clerk");
}

#[test]
fn a_roles_name_need_not_be_valid_in_the_databases_encoding() {
    assert_everything_works(Cluster::builder(), "shop", "出纳");
}

#[test]
fn the_servers_labels_need_not_fit_the_databases_encoding() {
    let builder = Cluster::builder().set("id_gen.instance_id", "上海-🐘").set("id_gen.region_code", "华东-ß");
    assert_everything_works(builder, "shop", "clerk");
}

/// Asserts that texts with these bytes stay apart, and whole, as scopes, keys, events and parts.
fn assert_texts_are_kept(encoding: &'static str, texts: &[&str]) {
    let cluster = Cluster::builder().set("fsync", "off").start();

    let database = Database::create(&cluster, "shop", encoding);
    database.text(
        r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}'),
                  id_gen.register('sku', 'SEGMENT'), id_gen.register('pair', 'COMPOSITE', audit => true)"#,
    );
    let mut hashes = Vec::new();
    for (number, hex) in (1..).zip(texts) {
        let text = database.of_hex(hex);
        let calls = format!(
            "SELECT id_next_int64('invoice', {text}), id, is_new, id_consume_once({text}, {text}), {}
             FROM id_claim('sku', {text}, {text})",
            database.hex_of(&format!("id_compose('pair', {text}, 'a')"))
        );
        database.prints(&calls, &format!("1|{number}|t|t|{hex}3a61"));
        database.prints(&calls, &format!("2|{number}|f|f|{hex}3a61"));
        database.prints(&format!("SELECT id_gen.advance('invoice', 50, {text})"), "t");
        database.prints(&format!("SELECT id_next_int64('invoice', {text})"), "51");
        hashes.push(database.text(&format!("SELECT id_idempotency_key({text})")));
    }
    assert_distinct(&hashes, texts.len());

    let mut sorted = texts.to_vec();
    sorted.sort_unstable();
    for (table, column) in [
        ("id_counter", "scope"),
        ("id_claim_record", "key"),
        ("id_claim_record", "request_hash"),
        ("id_consumed_event", "consumer_group"),
        ("id_consumed_event", "event_id"),
    ] {
        database
            .prints(&format!("SELECT {} FROM id_gen.{table} ORDER BY 1", database.hex_of(column)), &sorted.join("\n"));
    }
    database.assert_valid(&["id_issue_log"]);
}

#[test]
fn latin1_texts_are_kept() {
    // é, è, and two letters whose bytes are é in UTF-8.
    assert_texts_are_kept("LATIN1", &["e9", "e8", "c3a9"]);
}

#[test]
fn texts_of_other_encodings_are_kept() {
    assert_texts_are_kept("SQL_ASCII", &["c3a9", "efbfbd", "5c786666"]);
    assert_texts_are_kept("EUC_CN", &["b6a9b5a5"]);
    assert_texts_are_kept("WIN1252", &["80"]);
}

#[test]
fn a_character_that_does_not_convert_raises_postgresqls_error() {
    let cluster = Cluster::builder().set("fsync", "off").start();
    for (encoding, hex, state) in
        [("SQL_ASCII", "ff", "22021"), ("EUC_CN", "aaa1", "22P05"), ("WIN1252", "81", "22P05")]
    {
        let database = Database::create(&cluster, encoding, encoding);
        database.text(&format!(
            "SELECT id_gen.register('invoice', 'GAPLESS');
             CREATE FUNCTION is_refused() RETURNS boolean LANGUAGE plpgsql AS $$
             BEGIN RETURN id_next_int64('invoice', {}) IS NULL; EXCEPTION WHEN SQLSTATE '{state}' THEN RETURN true; END $$",
            database.of_hex(hex)
        ));
        database.prints("SELECT is_refused(), (SELECT count(*) FROM id_gen.id_counter)", "t|0");
    }
}
