//! Order numbers and coupons, as they are printed and as people type them back.

use id_gen_tests::{Cluster, Session, lasting, literal};

const ORDER_NO: &str = "ORD2026042902C8GODYZ2KOAW";
const ITS_ID: &str = "307976837530021930";

fn with_namespaces(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('plain', 'BUSINESS', expose_scope => 'INTERNAL'), id_gen.register('hidden', 'BUSINESS', 'HID'),
                id_gen.register('coupon', 'CODE', prefix => 'GIFT'),
                id_gen.register('user', 'SEGMENT', prefix => 'user', expose_scope => 'EXTERNAL')",
    );
    session
}

/// The ways to type a text that must all read as it.
fn spellings(text: &str) -> Vec<String> {
    let groups: Vec<&str> = text.as_bytes().chunks(4).map(|group| str::from_utf8(group).unwrap()).collect();
    let widen = |text: &str| text.chars().map(|narrow| char::from_u32(narrow as u32 + 0xfee0).unwrap()).collect();
    vec![
        text.to_lowercase(),
        groups.join(" "),
        groups.join("-"),
        groups.join("\u{a0}"),
        groups.join("\u{3000}"),
        format!("\t{text}\u{a0}\r\n"),
        widen(text),
        widen(&groups.join("-").to_lowercase()),
    ]
}

#[test]
fn every_single_wrong_character_is_caught() {
    let cluster = Cluster::start();
    let mut session = with_namespaces(&cluster);
    session.run(
        "CREATE FUNCTION is_read(namespace text, typed text) RETURNS boolean LANGUAGE plpgsql AS $$
         BEGIN
             RETURN id_decode(namespace, typed) IS NOT NULL;
         EXCEPTION WHEN invalid_text_representation THEN
             RETURN false;
         END $$;
         CREATE TABLE issued AS SELECT namespace, id_next_string(namespace) AS text FROM id_gen.id_namespace, generate_series(1, 8);
         CREATE TABLE typos AS
             SELECT namespace, text, overlay(text PLACING wrong FROM place) AS typo
             FROM issued, generate_series(1, length(text)) place, string_to_table('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ', NULL) wrong
             WHERE wrong <> upper(substr(text, place, 1));
         DELETE FROM typos WHERE namespace IN ('coupon', 'user') AND translate(typo, 'OIL', '011') = translate(text, 'OIL', '011')",
    );
    session.prints("SELECT count(*) FROM issued WHERE is_read(namespace, text)", "32");
    session.prints(
        "SELECT count(*) > 20000, string_agg(typo, ' ') FILTER (WHERE is_read(namespace, typo) OR order_no_valid(typo)) FROM typos",
        "t|",
    );
}

#[test]
fn what_people_type_reads_as_the_clean_text() {
    let cluster = Cluster::start();
    let mut session = with_namespaces(&cluster);
    for typed in spellings(ORDER_NO).iter().map(|typed| literal(typed)) {
        session.prints(
            &format!("SELECT order_no_valid({typed}), * FROM order_no_parse({typed})"),
            &format!("t|ORD|2026-04-29|{ITS_ID}"),
        );
    }
    for namespace in ["plain", "hidden", "coupon", "user"] {
        let id = session.next(namespace);
        for typed in spellings(&session.text(&format!("SELECT id_encode('{namespace}', {id})"))) {
            session.prints(&format!("SELECT id_decode('{namespace}', {})", literal(&typed)), &id.to_string());
        }
    }
    session.confirm(
        "SELECT bool_and(id_decode('coupon', translate(code, '01', lookalikes)) = id) AND bool_or(code ~ '0.*1')
         FROM generate_series(1, 500) id, id_encode('coupon', id) code, unnest('{OI,oL,ol}'::text[]) lookalikes",
    );
}

#[test]
fn anything_else_is_refused_with_its_cause() {
    let cluster = Cluster::start();
    let mut session = with_namespaces(&cluster);
    let readers = ["order_no_parse(", "id_decode('plain', "];
    for (typed, cause) in [
        ("", "empty"),
        ("2026042902C8GODYZ2KOAW", "prefix"),
        ("ORD2026042902C8GODYZ2KOA", "21 characters"),
        ("ORD2026042902C8GODYZ2KOAWW", "23 characters"),
        ("ORD2026042902C8GODYZ2KOAX", "check character"),
        ("ORD2026042902C8G0DYZ2K0AW", "check character"),
        ("ORD202602300000000000001P", "not a date"),
        ("ORD20260429/02C8GODYZ2KOAW", "'/'"),
        ("ORD2026042902С8GODYZ2KOAW", "'С'"),
    ] {
        session.prints(&format!("SELECT order_no_valid('{typed}')"), "f");
        for reader in readers {
            session.fails(&format!("SELECT {reader}'{typed}')"), "22P02").says(cause).says(typed);
        }
    }
    session.fails(&format!("SELECT id_decode('plain', order_no_format({ITS_ID}, date '2026-04-29', 'PAY'))"), "22P02");
    session
        .fails(&format!("SELECT id_decode('hidden', order_no_format({ITS_ID}, date '2026-04-29', 'HID'))"), "22P02")
        .says("plain");

    // As a plain namespace of that prefix, in another database, reads it.
    let text = session.text("SELECT id_next_string('hidden')");
    let mut other = cluster.new_database("other", "");
    other
        .run("CREATE EXTENSION id_gen; SELECT id_gen.register('plain', 'BUSINESS', 'HID', expose_scope => 'INTERNAL')");
    other.fails(&format!("SELECT id_decode('plain', '{text}')"), "22P02").says("hidden number");
    session.prints(&format!("SELECT * FROM order_no_parse(id_encode('hidden', {ITS_ID}))"), "HID|2026-04-29|");

    for reader in readers.into_iter().chain(["order_no_valid("]) {
        session.confirm(&format!("SELECT {reader}rpad('{ORDER_NO}', 4096)) IS NOT NULL"));
        session.fails(&format!("SELECT {reader}rpad('{ORDER_NO}', 4097))"), "22023");
        let failure = lasting(0..5000, || session.fails(&format!("SELECT {reader}repeat('Ｏ ', 5000000))"), "22023"));
        assert!(failure.message.len() < 500, "the message repeats the input");
    }
}

#[test]
fn order_no_format_dates_and_checks_its_arguments() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    let instant = "timestamptz '2026-04-29 20:30+00'";
    for (zone, day) in [("UTC", "2026-04-29"), ("Asia/Tokyo", "2026-04-30")] {
        session.run(&format!("SET timezone = '{zone}'"));
        session.prints(&format!("SELECT order_no_format({ITS_ID})"), ORDER_NO);
        session.prints(
            &format!("SELECT * FROM order_no_parse(order_no_format(7, {instant}, 'PAY'))"),
            &format!("PAY|{day}|7"),
        );
    }
    session.fails("SELECT order_no_format(9007199254740991)", "22023").says("day");
    session.confirm("SELECT order_no_valid(order_no_format(9007199254740992))");
    for arguments in [
        "-1, current_date",
        "1, current_date, 'ord'",
        "1, current_date, ''",
        "1, current_date, 'A1'",
        "1, date 'infinity'",
        "1, date '10000-01-01'",
        "1, date '0001-12-31 BC'",
        "1, timestamptz '-infinity'",
    ] {
        session.fails(&format!("SELECT order_no_format({arguments})"), "22023");
    }
}

#[test]
fn order_no_format_serves_a_generated_column_and_an_index() {
    let cluster = Cluster::start();
    let mut session = with_namespaces(&cluster);
    session.run(&format!(
        "CREATE TABLE orders (id bigint DEFAULT id_next_int64('plain'), order_no text GENERATED ALWAYS AS (order_no_format(id)) STORED);
         CREATE UNIQUE INDEX by_number ON orders (order_no_format(id));
         INSERT INTO orders SELECT FROM generate_series(1, 1000);
         INSERT INTO orders VALUES ({ITS_ID});
         SET enable_seqscan = off"
    ));
    session.prints("SELECT count(*) FROM orders WHERE order_no = id_encode('plain', id)", "1001");
    let lookup = format!("SELECT id FROM orders WHERE order_no_format(id) = '{ORDER_NO}'");
    assert!(session.prints(&lookup, ITS_ID).text(&format!("EXPLAIN {lookup}")).contains("by_number"));
}
