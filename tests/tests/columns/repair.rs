//! `id_gen.repair` and `id_gen.freeze_key`.

use id_gen_tests::Cluster;

pub const REPAIR: &str = "SELECT * FROM id_gen.repair()";

#[test]
fn repair_lifts_a_namespace_above_loaded_rows_and_never_lowers_it() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        r#"SELECT id_gen.register('sku', 'SEGMENT'), id_gen.register('untouched', 'SEGMENT');
           CREATE TABLE skus (id bigint PRIMARY KEY DEFAULT id_next_int64('sku'), other bigint DEFAULT id_next_int64('untouched'));
           CREATE TABLE "Old SKUs" ("ID" int DEFAULT id_next_int64('sku')) PARTITION BY RANGE ("ID");
           CREATE TABLE all_old PARTITION OF "Old SKUs" DEFAULT"#,
    );
    let insert = "INSERT INTO skus DEFAULT VALUES RETURNING id";
    session.prints(insert, "1").prints(REPAIR, "");

    // Below the mark, but inside the segment that is being served.
    session.run("INSERT INTO skus SELECT generate_series(2, 50)").postgres_refuses(insert, "23505");
    assert!(session.prints(REPAIR, "sku|50").one::<i64>(insert) > 50);
    session.run("INSERT INTO skus SELECT generate_series(5000, 9000); INSERT INTO all_old VALUES (20000)");
    assert!(session.prints(REPAIR, "sku|20000").one::<i64>(insert) > 20_000);

    let (last, mark) = (session.next("sku"), session.mark("sku"));
    session.run("TRUNCATE skus, all_old; INSERT INTO skus VALUES (1)").prints(REPAIR, "");
    assert!(session.mark("sku") >= mark && session.next("sku") > last);
}

#[test]
fn repair_finds_a_default_however_it_is_written() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register(name, 'SEGMENT') FROM unnest('{cast,domain,named,temporary}'::text[]) name;
         CREATE DOMAIN key AS bigint DEFAULT id_next_int64('domain');
         CREATE TABLE loaded (a int DEFAULT id_next_int64('cast'::varchar)::int, b key, overridden key DEFAULT 0,
                              c bigint DEFAULT id_next_int64(namespace => 'named'));
         CREATE TEMPORARY TABLE staged (id bigint DEFAULT id_next_int64('temporary'));
         INSERT INTO loaded VALUES (10, 20, 999, 30); INSERT INTO staged VALUES (40)",
    );
    cluster.session().prints(REPAIR, "cast|10\ndomain|20\nnamed|30");
    session.prints(REPAIR, "temporary|40");
}

#[test]
fn repair_reads_texts_and_dated_numbers() {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-04-29 12:00");
    let mut session = cluster.session();
    session.register_every_generator().run(
        "SELECT id_gen.register('named', 'SEGMENT', prefix => 'sku');
         CREATE TABLE loaded (named text DEFAULT id_next_string('named'), code text DEFAULT id_next_string('code'),
                              serial bigint DEFAULT id_next_int64('serial'), gapless text DEFAULT id_next_string('gapless'),
                              ulid text DEFAULT id_next_string('ulid'));
         INSERT INTO loaded VALUES ('sku_9', id_encode('code', 4000), 2031042900000300, '2031042900000012'),
                                   ('sku_10000', id_encode('code', 7), 2031042800000900, NULL),
                                   ('from before', 'WELCOME10', NULL, 'void')",
    );
    session.prints(REPAIR, "code|4000\ngapless|2031042900000012\nnamed|10000\nserial|2031042900000300");
    session.prints(
        "INSERT INTO loaded DEFAULT VALUES
         RETURNING id_decode('named', named) > 10000, id_decode('code', code) > 4000, serial > 2031042900000300, gapless",
        "t|t|t|2031042900000013",
    );
}

#[test]
fn a_frozen_column_cannot_change() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        r#"CREATE TABLE plain ("Key" bigint, note text);
           CREATE TABLE parted (LIKE plain) PARTITION BY LIST ("Key");
           CREATE TABLE ones PARTITION OF parted FOR VALUES IN (1, 2);
           CREATE TABLE rest PARTITION OF parted DEFAULT"#,
    );
    for table in ["plain", "parted"] {
        let freeze = format!("SELECT id_gen.freeze_key('{table}', 'Key')");
        session.prints(&freeze, "t").prints(&freeze, "f").run(&format!("INSERT INTO {table} VALUES (1)"));
        for value in ["2", "3", "NULL"] {
            session.fails(&format!(r#"UPDATE {table} SET "Key" = {value}"#), "23001").says("Key");
        }
        session.prints(&format!(r#"UPDATE {table} SET "Key" = 1, note = 'kept' RETURNING *"#), "1|kept");
        session.prints(&format!("DELETE FROM {table} RETURNING note"), "kept");
    }
}
