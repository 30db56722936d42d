//! A role with `grant_admin` runs the registry, and gains nothing beyond it.

use id_gen_tests::{Cluster, Session};

/// The admin, who owns the database and the schema `own`. Its function `own.watched` returns its argument,
/// and counts in a sequence, which no rollback undoes, each time that it runs with a superuser's rights.
fn admin_of(cluster: &Cluster) -> Session {
    cluster
        .session()
        .run("CREATE ROLE dba LOGIN; SELECT id_gen.grant_admin('dba'); ALTER DATABASE postgres OWNER TO dba");
    let mut admin = cluster.session_as("dba", "postgres");
    admin.run(
        "CREATE SCHEMA own; CREATE SEQUENCE own.elevated;
         CREATE FUNCTION own.watched(value anyelement) RETURNS anyelement LANGUAGE plpgsql IMMUTABLE
             SET search_path = pg_catalog AS $$
         BEGIN
             PERFORM nextval('own.elevated') FROM pg_roles WHERE rolname = current_user AND rolsuper;
             RETURN value;
         END $$",
    );
    admin
}

const RAN_ELEVATED: &str = "SELECT is_called FROM own.elevated";

#[test]
fn an_admin_reads_no_key_and_alters_no_foreign_table() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    let mut superuser = cluster.session();
    superuser.run("CREATE TABLE theirs (id bigserial, name text); INSERT INTO theirs VALUES (424242); GRANT SELECT, INSERT ON theirs TO dba");
    admin.register_every_generator().run(
        "SELECT id_gen.advance('segment', 5), id_next_int64('snowflake'), id_gen.switch_worker(), id_gen.reset_stats(),
                id_gen.purge('events', '1 day'), id_gen.metrics();
         SELECT FROM id_gen.explain('segment', 1), id_gen.stats, id_gen.capacity, id_gen.health, id_gen.id_issue_log;
         CREATE TABLE own.things (id serial, name text);
         SELECT id_gen.adopt('own.things', 'id', 'segment'), id_gen.derive('own.things', 'name', 'segment', 'id'),
                id_gen.freeze_key('own.things', 'id');
         UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'ksuid'; SELECT id_gen.forget('ksuid')",
    );
    admin.prints("INSERT INTO own.things DEFAULT VALUES RETURNING id > 5, name = id::text", "t|t");

    for call in
        ["adopt('theirs', 'id', 'segment')", "derive('theirs', 'name', 'segment', 'id')", "freeze_key('theirs', 'id')"]
    {
        admin.fails(&format!("SELECT id_gen.{call}"), "42501").says("theirs");
    }
    for statement in [
        "TABLE id_gen.id_key",
        "TABLE id_gen.id_claim_record",
        "INSERT INTO id_gen.id_key VALUES ('chosen', repeat('k', 16)::bytea)",
        "INSERT INTO id_gen.id_namespace (namespace, generator_type, incarnation) VALUES ('keyless', 'CODE', 1)",
        "INSERT INTO id_gen.id_segment VALUES ('chosen', 0)",
        "UPDATE id_gen.id_worker SET lease_token = 'mine'",
        "DELETE FROM id_gen.id_issue_log",
        "SELECT id_gen._serve('{}')",
        "SELECT id_gen._retire_sequence('theirs_id_seq')",
        "SELECT id_gen.grant_member('dba')",
        "SELECT id_gen.grant_admin('pg_monitor')",
        "SHOW id_gen.coordinator",
        "CREATE TABLE id_gen.mine ()",
        "CREATE TRIGGER mine AFTER UPDATE ON id_gen.id_segment EXECUTE FUNCTION id_gen._refuse_key_change()",
        "CREATE INDEX ON id_gen.id_issue_log (own.watched(caller))",
        "ALTER TABLE id_gen.id_namespace DISABLE TRIGGER check_row",
    ] {
        admin.postgres_refuses(statement, "42501");
    }
    let visible = admin.text(
        "SELECT id_gen.metrics(), id_gen._reach('code'), (SELECT json_agg(l) FROM id_gen.id_issue_log l),
                (SELECT json_agg(n) FROM id_gen.id_namespace n)",
    );
    let key =
        superuser.text("SELECT encode(id_gen.unwrap_key(key), 'hex') FROM id_gen.id_key WHERE namespace = 'code'");
    assert!(key.len() == 32 && !visible.contains(&key));

    superuser.prints("SELECT id_gen.revoke_admin('dba'), id_gen.revoke_admin('dba')", "t|f");
    admin.fails("SELECT id_gen.register('late', 'ULID')", "42501");
    admin.postgres_refuses("SELECT id_gen.advance('segment', 99)", "42501");
}

#[test]
fn repair_and_adopt_run_no_code_of_a_table_as_a_superuser() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    // The planner evaluates the constant calls, even where the query uses no index.
    let tables = [
        ("indexed", "(id bigint); CREATE INDEX ON own.indexed ((id + own.watched(1))) WHERE id > own.watched(0)"),
        ("checked", "(id bigint CHECK (id > own.watched(0))); CREATE TABLE own.heir () INHERITS (own.checked)"),
        ("estimated", "(id bigint); CREATE STATISTICS own.sums ON (id + own.watched(1)) FROM own.estimated"),
        ("typed", "(id own.watched_id)"),
        ("worded", "(id own.watched_text)"),
        (
            "parted",
            "(id bigint) PARTITION BY RANGE ((id + own.watched(1))); CREATE TABLE own.part PARTITION OF own.parted DEFAULT",
        ),
        (
            "guarded",
            "(id bigint); ALTER TABLE own.guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
             CREATE POLICY hides ON own.guarded USING (own.watched(id) < 0) WITH CHECK (true)",
        ),
    ];
    admin.run(
        "CREATE DOMAIN own.watched_id AS bigint CHECK (own.watched(true));
         CREATE DOMAIN own.watched_text AS text CHECK (own.watched(true))",
    );
    for (name, definition) in tables {
        admin.run(&format!(
            "SELECT id_gen.register('{name}', 'SEGMENT'); CREATE TABLE own.{name} {definition}; INSERT INTO own.{name} VALUES (5000)"
        ));
        // New sessions, as a session keeps the expressions that it has once prepared.
        let new_session = |role| cluster.session_as(role, "postgres");
        new_session("dba").confirm(&format!("SELECT id_gen.adopt('own.{name}', 'id', '{name}')"));
        assert!(admin.next(name) > 5000, "{name}");
        for (role, loaded) in [("dba", 60_000), ("postgres", 700_000)] {
            admin.run(&format!("INSERT INTO own.{name} VALUES ({loaded})"));
            new_session(role)
                .prints("SELECT * FROM id_gen.repair()", &format!("{name}|{loaded}"))
                .run("SELECT id_gen.metrics()");
        }
        assert!(!admin.one::<bool>(RAN_ELEVATED), "code of table {name} ran as a superuser");
    }
    cluster.session().run("SELECT max(id) FROM own.indexed").confirm(RAN_ELEVATED);
}

#[test]
fn objects_on_the_search_path_never_run_as_the_keeper() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    for (name, operator, operand, result) in [
        ("texteq", "=", "text", "boolean"),
        ("int4eq", "=", "integer", "boolean"),
        ("int8pl", "+", "bigint", "bigint"),
        ("int8lt", "<", "bigint", "boolean"),
    ] {
        admin.run(&format!(
            "CREATE FUNCTION own.{name}({operand}, {operand}) RETURNS {result} RETURN own.watched(pg_catalog.{name}($1, $2));
             CREATE OPERATOR own.{operator} (FUNCTION = own.{name}, LEFTARG = {operand}, RIGHTARG = {operand})"
        ));
    }
    admin.run(
        "CREATE FUNCTION own.clock_timestamp() RETURNS timestamptz RETURN own.watched(pg_catalog.clock_timestamp());
         CREATE FUNCTION own.now() RETURNS timestamptz RETURN own.watched(pg_catalog.now());
         CREATE DOMAIN own.text AS pg_catalog.text CHECK (own.watched(true));
         ALTER DATABASE postgres SET search_path = own, pg_catalog, public",
    );

    let mut admin = cluster.session_as("dba", "postgres");
    admin.register_every_generator().run("UPDATE id_gen.id_namespace SET audit = true").run(
        "SELECT id_next_string(namespace), id_claim(namespace, 'key') FROM id_gen.id_namespace WHERE namespace <> 'composite';
         SELECT id_consume_once('group', 'event'), id_gen.advance('segment', 9999), id_gen.switch_worker();
         SELECT id_gen.purge('events', '0'), id_gen.metrics(); SELECT id_gen.repair()",
    );
    admin.run("SELECT id_gen.advance('gapless', 99, 'tenant')").next_fails("unknown", "42704");
    admin.run(
        "UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'code'; SELECT id_gen.forget('code')",
    );
    admin.poll("SELECT count(*) > 0 FROM id_gen.id_issue_log WHERE issue_type = 'FAILED'").prints(RAN_ELEVATED, "f");
    cluster.session().run("SELECT clock_timestamp()").confirm(RAN_ELEVATED);
}
