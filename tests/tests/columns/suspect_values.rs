//! Whoever can fill a table cannot make `repair` or `adopt` use up a namespace.

use crate::columns::repair::REPAIR;
use id_gen_tests::Cluster;

const USES_UP: &str = "would use up most of namespace";

#[test]
fn repair_skips_a_ruinous_value_and_passes_the_rest_of_its_column() {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-04-29 12:00");
    let mut session = cluster.session();
    let capped = "'SEGMENT', max_capacity => 1000000";
    let serial = r#"'SERIAL', options => '{"period": "year", "width": 4}'"#;
    let gapless = r#"'GAPLESS', options => '{"period": "never", "width": 5}'"#;
    let mut outcomes = Vec::new();
    for (name, definition, sound, ruinous, words) in [
        ("beyond", capped, 500, 4_000_000_000_i64, ""),
        ("most", capped, 500, 910_000, USES_UP),
        ("marker", "'SEGMENT'", 500, 1 << 62, USES_UP),
        (
            "code",
            r#"'CODE', max_capacity => 1000000, options => '{"alphabet": "digits", "length": 18}'"#,
            500,
            910_000,
            USES_UP,
        ),
        ("serial", serial, 20_310_050, 20_319_990, USES_UP),
        ("gapless", gapless, 50, 99_990, USES_UP),
    ] {
        for (form, column_type, result) in
            [("numbers", "bigint", "int64"), ("digits", "text", "int64"), ("texts", "text", "string")]
        {
            let name = format!("{name}.{form}");
            let value = |id| match (result, definition == capped) {
                ("string", false) => format!("id_encode('{name}', {id})"),
                _ => format!("'{id}'"),
            };
            session.run(&format!(
                "SELECT id_gen.register('{name}', {definition});
                 CREATE TABLE loaded (id {column_type} DEFAULT id_next_{result}('{name}'));
                 INSERT INTO loaded VALUES ({}), ({}), (NULL)",
                value(ruinous),
                value(sound)
            ));
            let (repaired, warnings) = (session.text(REPAIR), session.take_warnings());
            let call = format!("id_gen.advance('{name}', {ruinous})");
            let is_warned = warnings.iter().any(|warning| warning.contains(&call) && warning.contains(words));
            let next = session.run("DROP TABLE loaded").try_next(&name).map_err(|failure| failure.state);
            if repaired != format!("{name}|{sound}") || !is_warned || next != Ok(sound + 1) {
                outcomes.push(format!("{name}: repaired {repaired:?}, then issued {next:?}, with {warnings:?}"));
            }
        }
    }
    assert!(outcomes.is_empty(), "{}", outcomes.join("\n"));
}

#[test]
fn what_remains_is_counted_from_the_last_id_issued() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('n', 'SEGMENT', max_capacity => 1000);
         CREATE TABLE loaded (id bigint DEFAULT id_next_int64('n'))",
    );
    assert_eq!((session.next("n"), session.mark("n")), (1, 1000));
    session.run("INSERT INTO loaded VALUES (950)").prints(REPAIR, "").was_warned(&[USES_UP, "advance('n', 950)"]);
    session.run("UPDATE loaded SET id = 880").prints(REPAIR, "n|880").was_not_warned();
    assert_eq!(session.next("n"), 881);
    session.run("INSERT INTO loaded VALUES (995)").prints(REPAIR, "").was_warned(&[USES_UP, "advance('n', 995)"]);
    // A value that has been passed is no threat, however high.
    session.confirm("SELECT id_gen.advance('n', 995)").prints(REPAIR, "").was_not_warned();
    assert_eq!(session.next("n"), 996);
}

#[test]
fn repair_skips_a_future_snowflake_and_passes_the_rest_of_its_column() {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-04-29 12:00");
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('n', 'SNOWFLAKE'); CREATE TABLE loaded (id bigint DEFAULT id_next_int64('n'));
         INSERT INTO loaded VALUES (id_min_int64('2031-04-29 11:59')), (id_min_int64('2040-01-01'))",
    );
    let future = session.text("SELECT max(id) FROM loaded");
    session.run(REPAIR).was_warned(&[&future]);
    // Only a clock that has gone back shows that the earlier one was passed.
    cluster.move_clock_to("2031-04-29 11:00");
    session.next_fails("n", "58000");
    cluster.move_clock_to("2031-04-29 13:00");
    assert!(session.next_with_retries("n") < future.parse().unwrap());
}

#[test]
fn adopt_refuses_a_ruinous_value_or_sequence_and_moves_nothing() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    let (row, sequence) = ("INSERT INTO legacy VALUES (%)", "SELECT setval('legacy_id_seq', %)");
    for (name, capacity, column_type, load, ruinous, can_be_issued) in [
        ("beyond", "1000000", "bigserial", row, 4_000_000_000_i64, false),
        ("most", "1000000", "bigserial", row, 950_000, true),
        ("marker", "NULL", "bigserial", row, 1 << 62, true),
        ("narrow", "NULL", "serial", row, 2_147_000_000, true),
        ("sequence.beyond", "1000000", "bigserial", sequence, 4_000_000_000, false),
        ("sequence.most", "1000000", "bigserial", sequence, 950_000, true),
        ("sequence.marker", "NULL", "bigserial", sequence, 1 << 62, true),
    ] {
        session.run(&format!(
            "SELECT id_gen.register('{name}', 'SEGMENT', max_capacity => {capacity});
             CREATE TABLE legacy (id {column_type}); INSERT INTO legacy VALUES (500); {}",
            load.replace('%', &ruinous.to_string())
        ));
        let adopt = format!("SELECT id_gen.adopt('legacy', 'id', '{name}')");
        let advance = format!("id_gen.advance('{name}', {ruinous})");
        session.fails(&adopt, "22023").says(&advance);
        assert_eq!(session.mark(name), 0, "{name}");
        session
            .prints("SELECT pg_get_expr(adbin, 0) ~ 'nextval' FROM pg_attrdef WHERE adrelid = 'legacy'::regclass", "t");
        if can_be_issued {
            session.confirm(&format!("SELECT {advance}")).confirm(&adopt);
            session.confirm(&format!("INSERT INTO legacy DEFAULT VALUES RETURNING id > {ruinous}"));
        }
        session.run("DROP TABLE legacy");
    }
}

#[test]
fn only_tables_of_the_usage_role_and_of_admins_move_a_restricted_namespace() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "CREATE ROLE sales; CREATE ROLE clerk IN ROLE sales; CREATE ROLE dba; CREATE ROLE deputy IN ROLE dba;
         CREATE ROLE stranger;
         SELECT id_gen.grant_admin('dba'), id_gen.register('n', 'SEGMENT', usage_role => 'sales')",
    );
    let table_of = |owner: &str, id: i64| {
        format!(
            "CREATE TABLE of_{owner} (id bigint DEFAULT id_next_int64('n')); INSERT INTO of_{owner} VALUES ({id});
             ALTER TABLE of_{owner} OWNER TO {owner}"
        )
    };
    session.run(&table_of("stranger", 90_000));
    for (owner, id) in [("sales", 100), ("clerk", 200), ("dba", 300), ("deputy", 400), ("postgres", 500)] {
        let warnings =
            session.run(&table_of(owner, id)).prints(REPAIR, &format!("n|{id}")).was_warned(&["of_stranger"]);
        assert!(!warnings.contains(&format!("of_{owner}")), "{warnings}");
    }
    session.run("GRANT sales TO stranger").prints(REPAIR, "n|90000").was_not_warned();
}

#[test]
fn repair_passes_no_period_that_is_over_a_year_ahead() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('n', 'SERIAL'); CREATE TABLE loaded (id bigint DEFAULT id_next_int64('n'));
         INSERT INTO loaded SELECT to_char(current_date + days, 'YYYYMMDD00000005')::bigint FROM unnest('{2,400,9000}'::int[]) days",
    );
    let near = session.text("SELECT min(id) FROM loaded");
    session.prints(REPAIR, &format!("n|{near}")).was_warned(&["over a year"]);
    session.prints("SELECT count(*) FROM id_gen.id_segment WHERE period <> 0", "1");
}

#[test]
fn adopt_leaves_alone_a_sequence_that_the_tables_owner_cannot_use() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('n', 'SEGMENT'); CREATE SEQUENCE victim; CREATE ROLE tenant;
         CREATE TABLE bait (id bigint DEFAULT nextval('victim')); ALTER TABLE bait OWNER TO tenant",
    );
    session
        .confirm("SELECT id_gen.adopt('bait', 'id', 'n')")
        .prints("SELECT nextval('victim'), nextval('victim')", "1|2");
}
