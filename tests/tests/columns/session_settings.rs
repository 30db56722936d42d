//! Which columns use a namespace depends neither on a session's settings nor on how a DEFAULT prints.

use crate::columns::repair::REPAIR;
use id_gen_tests::{Cluster, literal};

#[test]
fn no_setting_changes_what_the_column_functions_do() {
    let cluster = Cluster::start();
    let mut plain = cluster.session();
    plain.run(
        "CREATE ROLE dba LOGIN; SELECT id_gen.grant_admin('dba'); GRANT CREATE ON SCHEMA public TO dba;
         CREATE SCHEMA odd; GRANT USAGE ON SCHEMA odd TO dba; CREATE TABLE odd.pg_attrdef ();
         CREATE FUNCTION odd.id_next_int64(text) RETURNS bigint RETURN -1; SET ROLE dba",
    );
    let (table, key, name) = (r#"public."It's \ Odd""#, r#""Key's \ ID""#, r#""Na\me""#);
    let [table_text, key_text, name_text] = [table, key.trim_matches('"'), name.trim_matches('"')].map(literal);
    let mut surprises = Vec::new();
    let settings = [
        "application_name = 'plain'",
        "quote_all_identifiers = on",
        "standard_conforming_strings = off",
        "row_security = off",
        "search_path = ''",
        "search_path = odd, id_gen, pg_catalog, public",
        "DateStyle = 'German, DMY'",
        "extra_float_digits = -15",
        "plpgsql.extra_errors = 'all'",
        "bytea_output = escape",
        "array_nulls = off",
        "transform_null_equals = on",
    ];
    for (number, setting) in settings.into_iter().enumerate() {
        let [n, f] = ["n", "real"].map(|name| format!("{name}{number}"));
        plain.run(&format!(
            "SELECT id_gen.register('{n}', 'SEGMENT'), id_gen.register('{f}', 'SEGMENT');
             CREATE TABLE {table} ({key} bigserial, {name} text); INSERT INTO {table} VALUES (5000);
             ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
             CREATE POLICY hides ON {table} USING ({key} <> 5000) WITH CHECK (true);
             CREATE TABLE loaded (narrow int DEFAULT id_next_int64('{n}'), inexact float8 DEFAULT id_next_int64('{f}'));
             INSERT INTO loaded VALUES (NULL, 123456);
             ALTER TABLE loaded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
        ));
        let calls = format!(
            "SELECT id_gen.adopt({table_text}, {key_text}, '{n}'), id_gen.freeze_key({table_text}, {key_text}),
                    id_gen.derive({table_text}, {name_text}, '{n}', {key_text})"
        );
        let mut session = cluster.session_as("dba", "postgres");
        session.run(&format!("SET {setting}"));
        for (sql, expected) in [
            (calls.clone(), "t|t|t".to_owned()),
            (calls, "f|f|f".into()),
            (format!("ALTER TABLE {table} DISABLE ROW LEVEL SECURITY"), String::new()),
            (format!("INSERT INTO {table} DEFAULT VALUES RETURNING *"), "5001|5001".into()),
            (format!("UPDATE {table} SET {key} = 1"), "23001".into()),
            (format!("INSERT INTO {table} VALUES (70000); {REPAIR}"), format!("{n}|70000\n{f}|123456")),
            (
                "SELECT status, namespace FROM id_gen.health WHERE check_name = 'column_width'".into(),
                format!("warning|{n}"),
            ),
        ] {
            let result = session.try_text(&sql);
            if *result.as_ref().unwrap_or_else(|failure| &failure.state) != expected {
                surprises.push(format!("with {setting}, {sql} gave {result:?}, not {expected:?}"));
            }
        }
        surprises.extend(session.take_warnings().iter().map(|warning| format!("with {setting}, {warning}")));
        plain.run(&format!("DROP TABLE {table}, loaded"));
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn what_only_looks_like_a_call_is_not_taken_for_one() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register(name, 'SEGMENT') FROM unnest('{bystander,used}'::text[]) name;
         CREATE SCHEMA mine; CREATE FUNCTION mine.id_next_int64(text) RETURNS int RETURN 0;
         CREATE FUNCTION my_id_next_int64(text) RETURNS int RETURN 0;
         CREATE TABLE loaded (
             quoted bigint DEFAULT id_next_int64('used') + 0 * length($$id_next_int64('bystander'::text)$$),
             namesake bigint DEFAULT id_next_int64('used') + mine.id_next_int64('bystander'),
             suffixed bigint DEFAULT id_next_int64('used') + my_id_next_int64('bystander'),
             alone int DEFAULT mine.id_next_int64('bystander'), missing int DEFAULT mine.id_next_int64('missing'));
         INSERT INTO loaded VALUES (10, 20, 30, 40, 50)",
    );
    session.prints(REPAIR, "used|30").prints("SELECT DISTINCT status FROM id_gen.health", "ok");
    assert_eq!(session.next("bystander"), 1);
}
