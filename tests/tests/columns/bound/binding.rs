//! `number_column`, `adopt` and `release`.

use super::*;

#[test]
fn it_continues_above_each_scope_and_period_and_follows_renames() {
    let (_cluster, mut session) = registered();
    session.run(
        r#"SELECT id_gen.register('n', 'GAPLESS', options => '{"period": "year", "width": 4, "time_zone": "Asia/Tokyo"}');
           CREATE DOMAIN code AS char(4);
           CREATE TABLE "Odd one" ("N°" numeric(12, 2) NOT NULL, shop code, at timestamptz, UNIQUE (shop, "N°"));
           INSERT INTO "Odd one" VALUES (20230007, 'a'), (20240003, 'a'), (20240003, 'b'), (20240009, 'b');
           CREATE TABLE child () INHERITS ("Odd one");
           INSERT INTO child VALUES (20240020, 'c')"#,
    );
    let bind = r#"SELECT id_gen.number_column('"Odd one"', 'N°', 'n', 'shop', 'at')"#;
    session.confirm(bind).prints(bind, "f");
    session.run(r#"ALTER TABLE "Odd one" RENAME "N°" TO n; ALTER TABLE "Odd one" RENAME shop TO s; ALTER TABLE "Odd one" RENAME TO t"#);
    let insert = "(s, at) VALUES ('a', '2023-12-31 14:59+00'), ('a ', '2023-12-31 15:00+00'), ('b', '2024-02-02'), ('c', '2024-02-02') RETURNING n::int";
    session.prints(&format!("INSERT INTO t {insert}"), "20230008\n20240004\n20240010\n20240021");
    session.prints(&format!("INSERT INTO child {insert}"), "20230009\n20240005\n20240011\n20240022");
    for (values, cause) in [("NULL, now()", "no scope"), ("'a', NULL", "no date"), ("'a', '2999-01-01'", "ahead")] {
        session.fails(&format!("INSERT INTO t (s, at) VALUES ({values})"), "22023").says(cause);
    }
    session.fails("SELECT id_gen.release('child', 'n')", "55000");
    session
        .confirm("SELECT id_gen.release('t', 'n')")
        .prints("SELECT count(*) FROM pg_trigger WHERE tgname ~ '^zz'", "0");
    session.postgres_refuses("INSERT INTO t (s, at) VALUES ('a', now())", "23502");
}

#[test]
fn tables_share_a_series_and_a_second_call_replaces_the_condition() {
    let (_cluster, mut session) = bound();
    session.run("CREATE TABLE credit (number varchar(12) DEFAULT '', n serial); INSERT INTO credit VALUES ('INV-4')");
    session.confirm("SELECT id_gen.number_column('credit', 'number', 'inv')");
    session.prints(
        "SELECT column_default FROM information_schema.columns WHERE (table_name, column_name) = ('credit', 'number')",
        "''::character varying",
    );
    session
        .prints("INSERT INTO credit DEFAULT VALUES RETURNING number", "INV-5")
        .prints("INSERT INTO invoice VALUES (1) RETURNING number", "INV-6");
    session.run("CREATE SCHEMA app; CREATE FUNCTION app.is_due(int) RETURNS boolean RETURN $1 > 2; SET search_path = app, public");
    session
        .confirm("SELECT id_gen.number_column('invoice', 'number', 'inv', condition => 'is_due(NEW.id) -- late ones')");
    session.prints("SELECT id_gen.adopt('invoice', 'number', 'inv')", "f");
    session.run("INSERT INTO invoice VALUES (2), (3)").prints(NUMBERS, "1:INV-6 2: 3:INV-7");
}

#[test]
fn what_cannot_be_bound_is_refused() {
    let (cluster, mut session) = registered();
    session.run(BILLS).run(
        "SELECT id_gen.register('sku', 'SEGMENT');
         CREATE TABLE t (number text, other text, small int2, price float8, made date GENERATED ALWAYS AS ('2024-01-01') STORED);
         CREATE UNLOGGED TABLE unlogged (number text);
         CREATE TABLE twice AS SELECT 'INV-1' AS number FROM generate_series(1, 2);
         SELECT id_gen.number_column('t', 'other', 'bill', 'small')",
    );
    for (arguments, state, cause) in [
        ("'t', 'number', 'sku'", "42809", "may have gaps"),
        ("'t', 'number', 'none'", "42704", "none"),
        ("'t', 'number', NULL", "22023", "NULL"),
        ("'t', 'Number', 'inv'", "22023", "no column"),
        ("'t', 'price', 'inv'", "42809", "no result"),
        ("'t', 'small', 'inv'", "22023", "too narrow"),
        ("'t', 'number', 'bill'", "22023", "prints a scope"),
        ("'t', 'number', 'bill', 'small'", "22023", "another of its columns"),
        ("'t', 'number', 'inv', 'price'", "22023", "cannot be a scope"),
        ("'t', 'number', 'inv', 'number'", "22023", "not known before"),
        ("'t', 'number', 'inv', NULL, 'other'", "22023", "no date"),
        ("'t', 'number', 'inv', NULL, 'made'", "22023", "not known before"),
        ("'unlogged', 'number', 'inv'", "22023", "unlogged"),
        ("'twice', 'number', 'inv'", "22023", "twice"),
        ("'bill_posted', 'number', 'inv'", "22023", "parent"),
        (
            "'t', 'number', 'inv', condition => 'true) EXECUTE FUNCTION f(); DROP TABLE t; --'",
            "22023",
            "one expression",
        ),
        ("'t', 'number', 'inv', condition => 'true) OR (true'", "22023", "one expression"),
        ("'t', 'number', 'inv', condition => 'true; SELECT 1'", "22023", "one expression"),
    ] {
        session.fails(&format!("SELECT id_gen.number_column({arguments})"), state).says(cause);
    }
    session.postgres_refuses("SELECT id_gen.number_column('t', 'number', 'inv', condition => 'NEW.nothing')", "42703");
    clerk(&cluster)
        .run("CREATE TEMP TABLE own (number text)")
        .fails("SELECT id_gen.number_column('own', 'number', 'inv')", "42501");
}

#[test]
fn adopt_binds_and_health_names_a_default_that_remains() {
    let (_cluster, mut session) = registered();
    session
        .run("ALTER TABLE invoice ALTER number SET DEFAULT id_next_string('inv'); INSERT INTO invoice (id) VALUES (1)");
    let hint = session.prints(PROBLEMS, "gapless_default").text("SELECT hint FROM id_gen.health WHERE status <> 'ok'");
    session.confirm(hint.strip_prefix("Run ").unwrap()).prints(PROBLEMS, "");
    session.run("INSERT INTO invoice (id) VALUES (1), (2) ON CONFLICT DO NOTHING").prints(NUMBERS, "1:INV-1 2:INV-2");

    session.run(BILLS).run(
        r#"SELECT id_gen.register('n', 'GAPLESS', prefix => 'N', options => '{"period": "never", "width": 3}');
           CREATE TABLE t (n serial UNIQUE, text text); INSERT INTO t DEFAULT VALUES;
           SELECT id_gen.derive('t', 'text', 'n', 'n')"#,
    );
    assert!(session.fails("SELECT id_gen.adopt('t', 'text', 'bill')", "22023").hint.contains("number_column"));
    session.confirm("SELECT id_gen.adopt('t', 'n', 'n')").prints("SELECT id_gen.adopt('t', 'n', 'n')", "f");
    session.prints("SELECT count(*) FROM pg_attrdef WHERE adrelid = 't'::regclass", "0");
    session
        .prints("INSERT INTO t DEFAULT VALUES RETURNING *", "2|N002")
        .prints("UPDATE t SET n = NULL RETURNING *", "1|N001\n2|N002");
    session.confirm("SELECT id_gen.release('t', 'n')").confirm("INSERT INTO t DEFAULT VALUES RETURNING n > 2");
}

#[test]
fn repair_forget_and_health_see_a_load_under_the_replica_role() {
    let (_cluster, mut session) = bound();
    session.run(BILLS).run(
        "SET session_replication_role = replica;
         INSERT INTO invoice VALUES (1, 'INV-3'); TRUNCATE invoice; INSERT INTO invoice VALUES (1, 'INV-5'), (2, NULL);
         INSERT INTO bill VALUES (1, 'a', '2024-01-01', 'posted', 'a/2024/8');
         RESET session_replication_role",
    );
    session.prints(NUMBERS, "1:INV-5 2:").prints(PROBLEMS, "column_ahead\ncolumn_ahead");
    session.prints("SELECT * FROM id_gen.repair() ORDER BY 1", "bill|202400000008\ninv|5").prints(PROBLEMS, "");
    session.prints("INSERT INTO bill VALUES (2, 'a', '2024-01-01') RETURNING number", "a/2024/9");
    session
        .run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'inv'")
        .prints(PROBLEMS, "column_default");
    session.fails("INSERT INTO invoice VALUES (3)", "55000").says("DISABLED");
    session.fails("SELECT id_gen.forget('inv')", "55000").says("bound column");
}
