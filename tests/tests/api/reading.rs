//! The functions that read IDs, on any server: one that issues, a standby, one without preloading.

use id_gen_tests::{Cluster, Session};

const UUID: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
const ULID: &str = "01FWHE4YDGFK1SHH6W1G60EECF";

fn reads_every_form(session: &mut Session) {
    let typeid = format!("user_account_{}", ULID.to_lowercase());
    for text in [UUID, &format!("evt_{UUID}"), ULID, &format!("draft_{ULID}"), &typeid] {
        let expected = format!("{UUID}|2022-02-22 19:22:22+00");
        session.prints(&format!("SELECT id_to_uuid('{text}'), id_time('{text}')"), &expected);
    }
    for (call, expected) in [
        ("id_time(307976837530021930)", "2026-04-29 20:30:00+00"),
        ("id_time('msg_307976837530021930')", "2026-04-29 20:30:00+00"),
        ("id_time(4096, 'js53')", "2024-01-01 00:00:00.001+00"),
        ("id_time('op_000000000000000000000000000')", "2014-05-13 16:53:20+00"),
        (&format!("id_time('{UUID}'::uuid)"), "2022-02-22 19:22:22+00"),
        ("id_time(gen_random_uuid())", ""),
        ("id_time(gen_random_uuid()::text)", ""),
        ("* FROM id_parts(307976837530021930)", "2026-04-29 20:30:00+00|3|7|42"),
        (
            "id_min_int64('2024-01-01 00:00:00.002+00'), id_min_int64('2024-01-01 00:00:00.002+00', 'js53')",
            "8388608|8192",
        ),
        (
            &format!("id_min_uuid(id_time('{UUID}')) <= '{UUID}', id_min_uuid('2022-02-22 19:22:22.001') > '{UUID}'"),
            "t|t",
        ),
        (&format!("id_to_ulid('{UUID}'), id_to_typeid('{UUID}', 'user_account')"), &format!("{ULID}|{typeid}")),
        (&format!("id_typeid_valid('{typeid}'), id_typeid_valid('user_{ULID}')"), "t|f"),
        ("* FROM order_no_parse(order_no_format(307976837530021930))", "ORD|2026-04-29|307976837530021930"),
        ("order_no_valid(order_no_format(1, current_date)), order_no_valid(order_no_format(1, now()))", "t|t"),
        ("length(id_idempotency_key('a'))", "64"),
    ] {
        session.prints(&format!("SELECT {call}"), expected);
    }
}

#[test]
fn reading_works_on_a_standby_and_without_preloading() {
    let primary = Cluster::start();
    reads_every_form(primary.session().register_every_generator());

    let standby = Cluster::builder().standby_of(&primary);
    let mut session = standby.session();
    reads_every_form(session.confirm("SELECT pg_is_in_recovery()"));
    for namespace in ["ulid", "uuidv7", "uuidv4", "typeid", "ksuid"] {
        session.confirm(&format!("SELECT id_next_string('{namespace}') <> id_next_string('{namespace}')"));
    }
    for call in ["id_next_string('serial')", "id_next_string('code')", "id_next_string('business')"] {
        session.fails(&format!("SELECT {call}"), "25006");
    }
    for call in ["id_next_int64('gapless')", "id_claim('ulid', 'key')", "id_consume_once('group', 'event')"] {
        session.fails(&format!("SELECT {call}"), "25006");
    }

    let unloaded = Cluster::builder().set("shared_preload_libraries", "").start();
    let mut session = unloaded.session();
    reads_every_form(&mut session);
    session.fails("SELECT id_next_string('ulid')", "55000").says("shared_preload_libraries");
}

#[test]
fn what_is_no_id_is_refused_and_never_truncated() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.prints("SELECT id_to_uuid(rpad('7', 26, 'Z'))", "ffffffff-ffff-ffff-ffff-ffffffffffff");
    let (too_great, lookalike) = (format!("8{}", &ULID[1..]), ULID.replace('0', "O"));
    for text in [&too_great, &format!("draft_{too_great}"), &lookalike, &format!(" {ULID}"), &UUID[1..], "", "draft_"] {
        for function in ["id_to_uuid", "id_time"] {
            session.fails(&format!("SELECT {function}('{text}')"), "22P02").says(text);
        }
    }
    session.fails("SELECT id_time(order_no_format(307976837530021930))", "22P02").says("id_decode");
    for (call, state) in [
        ("id_time(repeat('z', 27))", "22P02"),
        ("id_time('9223372036854775808'::text)", "22P02"),
        ("id_time(repeat('0', 4097))", "22023"),
        ("id_to_uuid(repeat('0', 4097))", "22023"),
        ("id_time(1, 'no such layout')", "22023"),
        ("id_to_typeid(gen_random_uuid(), 'User')", "22023"),
        ("id_min_uuid('infinity')", "22023"),
    ] {
        session.fails(&format!("SELECT {call}"), state);
    }
}

#[test]
fn the_planner_may_fold_and_parallelize_them() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.prints(
        "SELECT provolatile, proparallel, count(*) FROM pg_proc
         WHERE proname ~ '^(id_(time|parts|min_|to_|typeid_valid|idempotency_key|encode|decode)|order_no_)' GROUP BY 1, 2 ORDER BY 1",
        "i|s|15\ns|s|4",
    );
    session.register_every_generator().run(
        "CREATE TABLE events (id bigint DEFAULT id_next_int64('snowflake'), uuid uuid DEFAULT id_next_uuid('uuidv7'))
             PARTITION BY RANGE (id);
         CREATE TABLE past PARTITION OF events FOR VALUES FROM (MINVALUE) TO (id_min_int64('2025-01-01'));
         CREATE TABLE present PARTITION OF events FOR VALUES FROM (id_min_int64('2025-01-01')) TO (MAXVALUE);
         CREATE INDEX ON events (id_time(uuid))",
    );
    session.prints(
        "INSERT INTO events DEFAULT VALUES RETURNING tableoid::regclass, id >= id_min_int64(now()), uuid >= id_min_uuid(now())",
        "present|t|t",
    );
    reads_every_form(session.force_parallel_plans());
}

#[test]
fn a_long_text_is_no_id_and_a_uuid_keeps_its_microseconds() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('coupon', 'CODE'); SET TimeZone = 'UTC'");
    session.confirm("SELECT id_try_decode('coupon', repeat('7', 5000)) IS NULL");
    session.fails("SELECT id_try_decode('missing', repeat('7', 5000))", "42704");
    // 1,234,567 ticks of 100 ns after 2022-02-22 19:22:22.
    for uuid in ["c2458187-9414-11ec-b3c8-9f6bdeced846", "1ec9414c-2458-6187-b3c8-9f6bdeced846"] {
        let time = "2022-02-22 19:22:22.123456+00";
        session.prints(&format!("SELECT id_time('{uuid}'::uuid), id_time('{uuid}'::text)"), &format!("{time}|{time}"));
    }
}
