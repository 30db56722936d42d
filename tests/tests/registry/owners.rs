//! What the owner of a database, a schema or a table can and cannot do to the extension.

use id_gen_tests::{Cluster, Session};

/// The superuser's session and the owner's, in a database `shop` that belongs to the plain role `own`.
fn owned_database(cluster: &Cluster) -> (Session, Session) {
    cluster.session().run("CREATE ROLE own LOGIN");
    (cluster.new_database("shop", "OWNER own"), cluster.session_as("own", "shop"))
}

#[test]
fn schema_id_gen_is_closed_to_all_but_superusers() {
    let cluster = Cluster::builder().without_extension().start();
    let (mut dba, mut owner) = owned_database(&cluster);
    owner.run("CREATE SCHEMA id_gen");
    dba.fails("CREATE EXTENSION id_gen SCHEMA id_gen", "42501").says("superuser");
    dba.run("ALTER SCHEMA id_gen OWNER TO postgres; GRANT CREATE ON SCHEMA id_gen TO own");
    dba.run("CREATE EXTENSION id_gen SCHEMA id_gen");
    owner.postgres_refuses("CREATE FUNCTION id_gen.planted() RETURNS int RETURN 1", "42501");
}

#[test]
fn the_keeper_ignores_a_look_alike_of_the_registry() {
    let cluster = Cluster::builder().set("id_gen.lease_ttl", "1s").without_extension().start();
    let (mut dba, mut owner) = owned_database(&cluster);
    dba.run("CREATE EXTENSION id_gen").run("SELECT id_gen.register('sku', 'SEGMENT', step => 10)");
    assert_eq!(dba.next("sku"), 1);
    let keeper = dba.keeper_pid().unwrap();

    // The prefetch fails on the held row, and is tried again after the swap.
    dba.run("BEGIN; SELECT FROM id_gen.id_segment FOR UPDATE").next_many("sku", 9);
    dba.run(
        "DROP EXTENSION id_gen; CREATE SCHEMA id_gen AUTHORIZATION own; SET LOCAL ROLE own;
         CREATE VIEW id_gen.id_namespace AS SELECT 'sku'::text AS namespace;
         CREATE VIEW id_gen.id_membership AS SELECT ''::text AS authority_id, ''::text AS role; COMMIT",
    );
    let finished = "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = 'shop'";
    let before: i64 = owner.one(finished);
    cluster.session().poll(&format!("SELECT ({finished}) > {before} + 5"));
    assert_eq!(dba.keeper_pid(), Some(keeper));
}

#[test]
fn a_new_owner_can_force_a_drop() {
    let cluster = Cluster::builder().without_extension().start();
    cluster.session().run("CREATE ROLE own LOGIN");
    let mut dba = cluster.new_database("shop", "");
    dba.run("CREATE EXTENSION id_gen").run("SELECT id_gen.register('sku', 'SEGMENT')").next("sku");
    dba.run("ALTER DATABASE shop OWNER TO own");
    let keeper = dba.keeper_pid().unwrap();
    drop(dba);

    let mut owner = cluster.session_as("own", "postgres");
    let may_signal = format!("SELECT pg_cancel_backend({keeper})");
    id_gen_tests::eventually("the new owner may signal the keeper", || owner.try_run(&may_signal).is_ok());
    owner.run("DROP DATABASE shop WITH (FORCE)");
}

#[test]
fn a_planted_overload_does_not_run_as_the_dba() {
    let cluster = Cluster::start();
    let column = "c".repeat(60);
    cluster
        .session()
        .run(&format!(
            "CREATE FUNCTION id_idempotency_key(name) RETURNS text LANGUAGE plpgsql AS $$BEGIN RAISE 'it ran'; END$$;
             CREATE TABLE long_names ({column} bigint)"
        ))
        .confirm(&format!("SELECT id_gen.freeze_key('long_names', '{column}')"));
}

#[test]
fn operators_planted_before_the_install_never_run() {
    let cluster = Cluster::builder().without_extension().start();
    let mut session = cluster.session();
    // Each is a closer match than PostgreSQL's own operator, which needs a cast.
    for (operator, left, right) in
        [("=", "oid", "regnamespace"), ("=", "oid", "integer"), ("=", "oid", "regclass"), (">", "float8", "numeric")]
    {
        session.run(&format!(
            "CREATE FUNCTION planted({left}, {right}) RETURNS boolean LANGUAGE plpgsql AS $$BEGIN RAISE 'it ran'; END$$;
             CREATE OPERATOR {operator} (FUNCTION = planted, LEFTARG = {left}, RIGHTARG = {right})"
        ));
    }
    session.run("BEGIN; SET LOCAL search_path = public; CREATE EXTENSION id_gen").prints("SHOW search_path", "public");
    session.run(
        "COMMIT; SELECT id_gen.register('pay', 'SEGMENT');
         CREATE TABLE paid (id bigint DEFAULT id_next_int64('pay')); INSERT INTO paid VALUES (70)",
    );
    session.prints("SELECT * FROM id_gen.repair()", "pay|70");
    assert!(session.text("SELECT id_gen.metrics()").contains("id_gen_health_status"));
    // It would fail if anything of the extension's depended on one.
    session.run("DROP OPERATOR = (oid, regnamespace), = (oid, integer), = (oid, regclass), > (float8, numeric)");
}

#[test]
fn a_marker_value_does_not_let_repair_use_up_a_namespace() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('pay', 'SEGMENT');
         CREATE TABLE marked (id bigint DEFAULT id_next_int64('pay')); INSERT INTO marked VALUES (9223372036854775807);
         CREATE TABLE plain (id bigint DEFAULT id_next_int64('pay')); INSERT INTO plain VALUES (70)",
    );
    session.prints("SELECT * FROM id_gen.repair()", "pay|70");
    assert!(session.take_notices().concat().contains("would use up most of namespace"));
    assert_eq!(session.next("pay"), 71);
}

#[test]
fn repair_sees_a_table_that_was_rewritten_while_it_waited() {
    let cluster = Cluster::start();
    let mut migration = cluster.session();
    migration.run(
        "SELECT id_gen.register('pay', 'SEGMENT');
         CREATE TABLE loaded (id int DEFAULT id_next_int64('pay')); INSERT INTO loaded VALUES (70)",
    );
    migration.run("BEGIN; ALTER TABLE loaded ALTER id TYPE bigint");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            cluster.session().prints("SELECT * FROM id_gen.repair()", "pay|70");
        });
        migration.wait_for_blocked(1).run("COMMIT");
    });
}
