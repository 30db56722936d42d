//! A change that did not commit leaves nothing in its session's cache.

use crate::setup::registry::update;
use id_gen_tests::{Cluster, Session};

/// Ways to make a change, `?`, let the session read it, and lose it. Each is a list of calls, whose errors are 22012.
const LOSSES: [&[&str]; 5] = [
    &["? RETURNING read_and_fail(namespace)"],
    &["BEGIN; SAVEPOINT attempt", "? RETURNING read_and_fail(namespace)", "ROLLBACK TO attempt; COMMIT"],
    &["DO $$ DECLARE r text; BEGIN ? RETURNING read_and_fail(namespace) INTO r;
       EXCEPTION WHEN division_by_zero THEN END $$"],
    &[
        "BEGIN; SAVEPOINT attempt",
        "? RETURNING read_and_fail(namespace)",
        "ROLLBACK TO attempt; PREPARE TRANSACTION 'change'",
        "COMMIT PREPARED 'change'",
    ],
    &["BEGIN; ? RETURNING read(namespace); PREPARE TRANSACTION 'change'", "ROLLBACK PREPARED 'change'"],
];

/// A session of an admin who is not in the role `clerk`.
fn steward() -> (Cluster, Session) {
    let cluster = Cluster::builder().set("max_prepared_transactions", "1").start();
    cluster.session().run(
        "CREATE ROLE clerk; CREATE ROLE steward LOGIN; SELECT id_gen.grant_admin('steward');
         CREATE FUNCTION read(name text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN id_encode(name, 1); END $$;
         CREATE FUNCTION read_and_fail(name text) RETURNS text LANGUAGE plpgsql AS $$
             BEGIN PERFORM read(name); RAISE division_by_zero; END $$",
    );
    let session = cluster.session_as("steward", "postgres");
    (cluster, session)
}

/// Loses `change` in each way, and runs `check` after each.
fn after_each_loss(session: &mut Session, change: &str, check: impl Fn(&mut Session)) {
    for calls in LOSSES {
        eprintln!("{calls:?}");
        // Empties the session's cache, so that the lost change is what it loads.
        session.run(&update("sku", "step = step + 1"));
        for call in calls {
            let sql = call.replace('?', change);
            if call.starts_with('?') {
                session.postgres_refuses(&sql, "22012");
            } else {
                session.run(&sql);
            }
        }
        check(session);
    }
}

#[test]
fn a_disabled_namespace_stays_disabled() {
    let (_cluster, mut session) = steward();
    session.run("SELECT id_gen.register('sku', 'SEGMENT')").run(&update("sku", "status = 'DISABLED'"));
    after_each_loss(&mut session, &update("sku", "status = 'ENABLED'"), |session| {
        session.next_fails("sku", "55000");
    });

    session.run("BEGIN; SAVEPOINT attempt");
    session.postgres_refuses(&(update("sku", "status = 'ENABLED'") + " RETURNING read_and_fail(namespace)"), "22012");
    session.run("ROLLBACK TO attempt").next_fails("sku", "55000");
}

#[test]
fn a_usage_role_stays_in_force() {
    let (_cluster, mut session) = steward();
    session.run("SELECT id_gen.register('sku', 'SEGMENT', usage_role => 'clerk')");
    after_each_loss(&mut session, &update("sku", "usage_role = NULL"), |session| {
        session.next_fails("sku", "42501");
    });
}

#[test]
fn an_audit_stays_in_force() {
    let (cluster, mut session) = steward();
    session.run("SELECT id_gen.register('sku', 'SEGMENT', audit => true)");
    after_each_loss(&mut session, &update("sku", "audit = false"), |session| {
        let id = session.next("sku");
        let rows = format!("SELECT count(*) FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS' AND first_id = {id}");
        cluster.session().prints(&rows, "1");
    });
}

#[test]
fn a_capacity_stays_in_force() {
    let (_cluster, mut session) = steward();
    assert_eq!(session.run("SELECT id_gen.register('sku', 'SEGMENT')").next_many("sku", 2), [1, 2]);
    // With IDs still buffered, the cached capacity is all that stops a call.
    session.run(&update("sku", "max_capacity = 2"));
    after_each_loss(&mut session, &update("sku", "max_capacity = 1000"), |session| {
        session.next_fails("sku", "2200H");
    });
}

#[test]
fn a_registration_stays_undone() {
    let (_cluster, mut session) = steward();
    let insert = "INSERT INTO id_gen.id_namespace (namespace, generator_type) VALUES ('sku', 'SEGMENT')";
    after_each_loss(&mut session, insert, |session| {
        session.fails("SELECT id_encode('sku', 1)", "42704");
        session.next_fails("sku", "42704");
    });
}
