//! `id_gen.grant_backup` lets a database's owner dump it.

use id_gen_tests::{Cluster, run};

const RIGHTS: &str =
    "SELECT relname, privilege_type FROM pg_class, aclexplode(relacl) WHERE grantee = 'owner'::regrole ORDER BY 1, 2";

#[test]
fn the_owner_dumps_a_database_that_restores_whole() {
    let cluster = Cluster::start();
    let mut superuser = cluster.session();
    superuser.run(
        "CREATE ROLE owner LOGIN; ALTER DATABASE postgres OWNER TO owner; GRANT CREATE ON SCHEMA public TO owner;
         SELECT id_gen.register('coupon', 'CODE', usage_role => 'owner'), id_gen.register('invoice', 'GAPLESS'),
                id_claim('coupon', 'key'), id_consume_once('group', 'event')",
    );
    let mut owner = cluster.session_as("owner", "postgres");
    owner.run("CREATE TABLE item AS SELECT id_next_string('coupon') AS code, id_next_int64('invoice') AS invoice");
    let script = cluster.directory().join("dump.sql");
    let can_dump = || {
        cluster.tool("pg_dump").args(["-U", "owner", "postgres", "-f"]).arg(&script).output().unwrap().status.success()
    };
    assert!(!can_dump());
    superuser.prints("SELECT id_gen.grant_backup('owner'), id_gen.grant_backup('owner')", "t|f");
    assert!(can_dump());
    assert!(owner.text("SELECT id_gen.definitions()").contains("coupon"));
    owner.postgres_refuses("SELECT id_gen.advance('coupon', 5)", "42501");
    owner.postgres_refuses("DELETE FROM id_gen.id_claim_record", "42501");

    let mut copy = cluster.new_database("copy", "");
    run(cluster.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "copy", "-f"]).arg(&script));
    for sql in [
        RIGHTS,
        "SELECT namespace, id_gen.unwrap_key(key) FROM id_gen.id_key",
        "TABLE id_gen.id_counter",
        "TABLE id_gen.id_claim_record",
        "TABLE id_gen.id_consumed_event",
    ] {
        assert_ne!(copy.text(sql), "");
        copy.prints(sql, &superuser.text(sql));
    }
    copy.confirm("SELECT id_decode('coupon', code) < id_next_int64('coupon') FROM item");
    copy.prints("SELECT id_gen.grant_backup('owner'), id_gen.revoke_backup('owner')", "f|t");

    superuser.prints("SELECT id_gen.revoke_backup('owner'), id_gen.revoke_backup('owner')", "t|f").prints(RIGHTS, "");
    assert!(!can_dump());
    superuser.prints(
        "SELECT issued_value::json ->> 'action' FROM id_gen.id_issue_log WHERE issued_value LIKE '%_backup%owner%' ORDER BY created_at",
        "grant_backup\nrevoke_backup",
    );
}

#[test]
fn an_admins_rights_and_a_backups_come_and_go_apart() {
    let cluster = Cluster::start();
    let mut superuser = cluster.session();
    superuser.run("CREATE ROLE owner LOGIN").fails("SELECT id_gen.grant_backup('nobody_here')", "22023");
    let mut after = |calls: &[&str]| {
        for call in calls {
            superuser.confirm(&format!("SELECT id_gen.{call}('owner')"));
        }
        superuser.text(RIGHTS)
    };
    let admin = after(&["grant_admin"]);
    for call in ["grant_backup", "revoke_backup"] {
        cluster.session_as("owner", "postgres").postgres_refuses(&format!("SELECT id_gen.{call}('owner')"), "42501");
    }
    cluster.session().prints("SELECT id_gen.revoke_backup('owner')", "f");
    assert_eq!(after(&["grant_backup", "revoke_backup"]), admin);
    let backup = after(&["revoke_admin", "grant_backup"]);
    assert_eq!(after(&["grant_admin", "revoke_admin"]), backup);

    // As after the restore of a dump from a release with fewer tables.
    cluster.session().run("REVOKE SELECT ON id_gen.id_counter FROM owner");
    assert_eq!(after(&["grant_backup"]), backup);
    after(&["revoke_backup"]);
    superuser.run("DROP ROLE owner");
}
