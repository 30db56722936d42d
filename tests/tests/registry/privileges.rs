//! Who may issue, and who may administer.

use crate::setup::registry::{cluster_with_namespaces, columns_of, update};
use id_gen_tests::Session;

const ADMIN_CALLS: [&str; 6] = [
    "SELECT id_gen.advance('sku', 100)",
    "SELECT id_gen.switch_worker()",
    "SELECT id_gen.explain('sku', 1)",
    "UPDATE id_gen.id_namespace SET step = 20",
    "INSERT INTO id_gen.id_namespace (namespace, generator_type, status) VALUES ('brief', 'SEGMENT', 'DISABLED')",
    "SELECT id_gen.forget('brief')",
];

const SUPERUSER_CALLS: [&str; 10] = [
    "SELECT id_gen.grant_admin('clerk')",
    "SELECT id_gen.revoke_admin('clerk')",
    "SELECT key FROM id_gen.id_key",
    "INSERT INTO id_gen.id_key VALUES ('sku', '0123456789abcdef')",
    "INSERT INTO id_gen.id_segment (namespace, max_id) VALUES ('new', 0)",
    "INSERT INTO id_gen.id_namespace (namespace, generator_type, incarnation) VALUES ('new', 'SEGMENT', 1)",
    "UPDATE id_gen.id_segment SET max_id = 0",
    "UPDATE id_gen.id_worker SET lease_until = now()",
    "DELETE FROM id_gen.id_issue_log",
    "TRUNCATE id_gen.id_namespace",
];

#[track_caller]
fn assert_denied(session: &mut Session, statements: &[&str]) {
    for statement in statements {
        session.postgres_refuses(statement, "42501");
    }
}

#[test]
fn an_ordinary_role_issues_and_an_admin_registers() {
    let (cluster, mut superuser) = cluster_with_namespaces();
    superuser.run("CREATE ROLE clerk LOGIN");
    let mut clerk = cluster.session_as("clerk", "postgres");
    assert_eq!(clerk.next_many("sku", 30), (1..=30).collect::<Vec<_>>());
    assert!(clerk.next("flake") > 0);
    let register = "SELECT id_gen.register('coupon', 'CODE')";
    clerk.fails(register, "42501").says("grant_admin");
    assert_denied(&mut clerk, &ADMIN_CALLS);
    assert_denied(&mut clerk, &SUPERUSER_CALLS);

    assert_eq!(superuser.text("SELECT id_gen.grant_admin('clerk'), id_gen.grant_admin('clerk')"), "t|f");
    superuser.fails("SELECT id_gen.grant_admin('nobody_here')", "22023").says("nobody_here");
    clerk.confirm(register);
    assert_eq!(columns_of(&mut clerk, "coupon", "usage_role, owner_team"), "clerk|clerk");
    for call in ADMIN_CALLS {
        clerk.run(call);
    }
    assert_eq!(clerk.next("sku"), 101);
    clerk.fails("DELETE FROM id_gen.id_namespace", "23001").says("id_gen.forget");
    assert_denied(&mut clerk, &SUPERUSER_CALLS);
    clerk.run("BEGIN; SELECT id_gen.register('own', 'SEGMENT'), id_gen.register('own.flake', 'SNOWFLAKE')");
    assert!(clerk.next("own") == 1 && clerk.next("own.flake") > 0);
    assert!(clerk.run("COMMIT").next("own") > 1);

    assert_eq!(superuser.text("SELECT id_gen.revoke_admin('clerk'), id_gen.revoke_admin('clerk')"), "t|f");
    clerk.fails(register, "42501");
    assert_denied(&mut clerk, &ADMIN_CALLS);
    assert_eq!(clerk.next("sku"), 102);
    superuser.run("DROP ROLE clerk");
}

#[test]
fn a_member_that_can_neither_inherit_nor_set_the_role_is_shut_out() {
    let (cluster, mut admin) = cluster_with_namespaces();
    admin
        .run("CREATE ROLE clerk LOGIN NOINHERIT; CREATE ROLE stock ROLE clerk")
        .run(&update("sku", "usage_role = 'stock'"));
    let mut clerk = cluster.session_as("clerk", "postgres");
    assert_eq!(clerk.next("sku"), 1);
    // The options of a grant came with 16.
    if admin.one("SELECT current_setting('server_version_num')::int >= 160000") {
        admin.run("GRANT stock TO clerk WITH SET FALSE");
        clerk.next_fails("sku", "42501");
        admin.run("GRANT stock TO clerk WITH INHERIT TRUE");
        assert_eq!(clerk.next("sku"), 2);
    }
}

#[test]
fn usage_role_binds_the_next_call() {
    let (cluster, mut admin) = cluster_with_namespaces();
    admin.run("CREATE ROLE clerk LOGIN; CREATE ROLE team; CREATE ROLE \"Stock Room\" ROLE team; CREATE ROLE outsider");
    let mut clerk = cluster.session_as("clerk", "postgres");
    assert_eq!(clerk.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SAVEPOINT attempt").next("sku"), 1);
    let assert_shut_out = |session: &mut Session| {
        for call in [
            "id_next_int64('sku')",
            "id_next_string('sku')",
            "id_next_batch_int64('sku', 2)",
            "id_encode('sku', 1)",
            "id_decode('sku', '1')",
        ] {
            session.fails(&format!("SELECT {call}"), "42501").says("sku").says("Stock Room");
            session.run("ROLLBACK TO attempt");
        }
    };

    admin.run(&update("sku", "usage_role = 'Stock Room'"));
    assert_shut_out(&mut clerk);
    admin.run("GRANT team TO clerk");
    assert_eq!(clerk.text("SELECT id_next_int64('sku'), id_decode('sku', id_encode('sku', 7))"), "2|7");
    admin.run("REVOKE \"Stock Room\" FROM team");
    assert_shut_out(&mut clerk);
    admin.run(&update("sku", "usage_role = NULL"));
    assert_eq!(clerk.next("sku"), 3);
    clerk.run("COMMIT");

    // One call site, reached under two roles.
    admin.run(&update("sku", "usage_role = 'Stock Room'")).run(
        "CREATE FUNCTION take() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN id_next_int64('sku'); END $$;
         CREATE FUNCTION take_as_owner() RETURNS bigint SECURITY DEFINER RETURN take()",
    );
    assert_eq!(admin.run("BEGIN; SET LOCAL ROLE outsider").text("SELECT take_as_owner()"), "4");
    admin.fails("SELECT take()", "42501");

    admin.run("ROLLBACK; GRANT \"Stock Room\" TO clerk");
    assert_eq!(clerk.next("sku"), 5);
    admin.run("DROP ROLE \"Stock Room\"");
    clerk.next_fails("sku", "42501");
    assert_eq!(admin.next("sku"), 6);
}
