//! Who may reset and replace keys, and where; and what `id_gen.replace_keys` leaves.

use crate::setup::copies::{KEYS, inserts, migrated, server, standby_of, wait_for_replay};
use id_gen_tests::{Cluster, Session, coordinator_among, run};

const HEALTH: &str = "SELECT status FROM id_gen.health WHERE check_name = 'disposable'";

#[track_caller]
fn assert_refused(session: &mut Session, state: &str, cause: &str) {
    for function in ["reset", "replace_keys"] {
        session.fails(&format!("SELECT id_gen.{function}()"), state).says(cause);
    }
}

#[test]
fn only_a_superuser_makes_a_database_disposable() {
    let cluster = server().start();
    let mut superuser = migrated(&cluster, "staging");
    superuser.run(
        "CREATE ROLE owner LOGIN; CREATE ROLE outsider LOGIN; ALTER DATABASE staging OWNER TO owner;
         GRANT CREATE ON SCHEMA public TO owner; SELECT id_gen.grant_admin('owner')",
    );
    assert_refused(&mut superuser, "55000", "not disposable");
    let mut owner = cluster.session_as("owner", "staging");
    for attempt in [
        "SET id_gen.disposable = on",
        "ALTER ROLE owner SET id_gen.disposable = on",
        "ALTER DATABASE staging SET id_gen.disposable = on",
        "CREATE FUNCTION f() RETURNS boolean LANGUAGE sql SET id_gen.disposable = on AS 'SELECT id_gen.reset()'",
    ] {
        owner.postgres_refuses(attempt, "42501");
    }
    let at_start =
        format!("host=127.0.0.1 port={} user=owner dbname=staging options='-c id_gen.disposable=on'", cluster.port());
    assert_eq!(Session::connect(&at_start).err().unwrap().state, "42501");
    assert_refused(&mut owner, "55000", "not disposable");

    superuser.run("ALTER DATABASE staging SET id_gen.disposable = on");
    cluster.session_as("owner", "staging").confirm("SELECT id_gen.reset() AND id_gen.replace_keys()");
    assert_refused(&mut cluster.session_as("outsider", "staging"), "42501", "grant_admin");
    assert_refused(&mut migrated(&cluster, "production"), "55000", "not disposable");

    // Without preloading, anyone may set the name.
    cluster.append_settings(&["shared_preload_libraries = ''"]);
    cluster.restart();
    assert_refused(cluster.session().run("CREATE EXTENSION id_gen; SET id_gen.disposable = on"), "55000", "preload");
}

#[test]
fn a_member_is_refused_and_its_coordinator_warns_but_not_of_a_standby() {
    let coordinator = Cluster::builder().set("fsync", "off").set("id_gen.disposable", "on").start();
    let mut session = coordinator.session();
    session.register_granted().prints(HEALTH, "ok");
    session.run("CREATE ROLE shard; SELECT id_gen.grant_member('shard')").prints(HEALTH, "warning");
    let standby = standby_of(&coordinator);
    standby.session().batch_of_each(2);
    session.comes_to_print(HEALTH, "ok");

    let member = Cluster::builder()
        .set("id_gen.disposable", "on")
        .set("id_gen.coordinator", &coordinator_among(&[coordinator.port()]))
        .start();
    assert_refused(&mut member.session(), "55000", "on a member");
    member.session().confirm("SELECT id_gen.sync_namespaces()").next("segment");
    session.prints(HEALTH, "warning").run("SET id_gen.disposable = off").prints(HEALTH, "ok");
    member.configure("id_gen.coordinator", "");
    assert_refused(&mut member.session(), "55000", "on a member");
    member.session().confirm("SELECT id_gen.detach()").confirm("SELECT id_gen.reset()");
    assert_refused(member.session().confirm("SELECT id_gen.hand_over()"), "55000", "hand");
}

#[test]
fn no_key_of_production_is_left() {
    let cluster = server().set("id_gen.disposable", "on").start();
    migrated(&cluster, "production");
    let mut staging = migrated(&cluster, "staging");
    staging.run(&inserts(&cluster, "production", &["id_key"])).run("ANALYZE");
    let old_keys: Vec<Vec<u8>> = staging.all(
        "SELECT unnest(ARRAY[id_gen.unwrap_key(key), key])
         FROM (SELECT key FROM id_gen.id_key UNION SELECT key FROM id_gen.id_spare_key) old",
    );
    let samples = "SELECT count(*) FROM pg_stats WHERE schemaname = 'id_gen' AND attname = 'key'";
    assert_eq!(old_keys.len(), 8);
    let standby = standby_of(&cluster);
    let mut others = [&cluster, &standby].map(|server| server.session_as("postgres", "staging"));
    let encode = "SELECT id_encode('coupon', 1), id_encode('order', 1)";
    let (before, keys) = (others.each_mut().map(|other| other.text(encode)), staging.text(KEYS));

    staging.run("BEGIN; SELECT id_gen.replace_keys(); ROLLBACK").prints(KEYS, &keys).prints(samples, "2");
    staging.confirm("SELECT id_gen.replace_keys()").prints(samples, "0").run("CHECKPOINT");
    wait_for_replay(&mut staging, &mut others[1]);
    let after = staging.text(encode);
    assert!(after.split('|').zip(before[0].split('|')).all(|(new, old)| new != old));
    for other in &mut others {
        other.prints(encode, &after);
    }
    staging.prints("SELECT id_decode('coupon', id_next_string('coupon'))", "1");
    staging.prints("SELECT issue_type FROM id_gen.id_issue_log WHERE issued_value LIKE '%replace_keys%'", "ADMIN");

    let script = run(cluster.tool("pg_dump").arg("staging"));
    let paths: Vec<String> =
        staging.all("SELECT pg_relation_filepath(oid) FROM pg_class WHERE relname IN ('id_key', 'id_spare_key')");
    let files: Vec<u8> = paths.iter().flat_map(|path| std::fs::read(cluster.data().join(path)).unwrap()).collect();
    for key in old_keys {
        assert!(!script.contains(&key.iter().map(|byte| format!("{byte:02x}")).collect::<String>()));
        assert!(!files.windows(key.len()).any(|bytes| bytes == key));
    }
}
