//! No secret key enters the logical stream, and dumps and standbys carry the keys all the same.

use crate::setup::copies::{KEYS, MIGRATION, dump, inserts, load, migrated, server, standby_of, wait_for_replay};
use id_gen_tests::{Cluster, Session, run};

const ALL_KEYS: &str = "SELECT encode(id_gen.unwrap_key(key), 'hex')
    FROM (SELECT key FROM id_gen.id_key UNION SELECT key FROM id_gen.id_key_rotation
          UNION SELECT key FROM id_gen.id_spare_key) keys ORDER BY 1";
const TEXTS: &str = "SELECT id_encode('coupon', 1), id_encode('coupon', 1000000), id_encode('order', 1)";
const LACKING: &str = "SELECT namespace FROM id_gen.health WHERE (check_name, status) = ('key', 'critical') ORDER BY 1";

fn publishing_server() -> Cluster {
    server().set("wal_level", "logical").set("wal_retrieve_retry_interval", "50ms").start()
}

/// A database in use, with two first keys, a rotated one and two spare ones.
fn source(cluster: &Cluster, mut session: Session) -> Session {
    migrated(cluster, "other");
    session.run(MIGRATION).run(&inserts(cluster, "other", &["id_key"]));
    session.run("SELECT id_next_string('coupon'), id_gen.rotate_key('coupon')");
    assert_eq!(session.all::<String>(ALL_KEYS).len(), 5);
    session
}

/// An empty database, all of whose changes two slots keep.
fn watched(cluster: &Cluster, name: &str) -> Session {
    let mut session = cluster.new_database(name, "");
    session.run("CREATE PUBLICATION everything FOR ALL TABLES");
    for plugin in ["test_decoding", "pgoutput"] {
        session.run(&format!("SELECT pg_create_logical_replication_slot('{name}_{plugin}', '{plugin}')"));
    }
    session
}

/// Reads the streams of a `watched` database, and each table as a subscription's initial copy does.
#[track_caller]
fn assert_no_key_is_published(session: &mut Session, keys: &[String]) {
    let name = session.text("SELECT current_database()");
    let decoded = session.text(&format!(
        "SELECT data FROM pg_logical_slot_get_changes('{name}_test_decoding', NULL, NULL, 'include-rewrites', 'on')"
    ));
    assert!(!decoded.contains("_wrapping_key"));
    let binary = session.text(&format!(
        "SELECT encode(data, 'hex') FROM pg_logical_slot_get_binary_changes('{name}_pgoutput', NULL, NULL,
             'proto_version', '1', 'publication_names', 'everything', 'binary', 'true')"
    ));
    let reads: Vec<String> =
        session.all("SELECT format('TABLE %I.%I', schemaname, tablename) FROM pg_publication_tables");
    let stored = session.text("SELECT encode(key, 'hex') FROM id_gen.id_key LIMIT 1");
    for published in [decoded, binary, session.text(&reads.join(";"))] {
        assert!(published.contains(&stored), "not even the wrapped key is there");
        assert!(keys.iter().all(|key| !published.contains(key)), "a key is published");
    }
    session.run(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()",
    );
}

#[test]
fn no_path_that_writes_a_key_publishes_it() {
    let cluster = publishing_server();
    let mut original = source(&cluster, watched(&cluster, "source"));
    let (keys, texts) = (original.all::<String>(ALL_KEYS), original.text(TEXTS));
    let archive = cluster.directory().join("all.dump");
    run(cluster.tool("pg_dump").args(["source", "--no-publications", "-Fc", "-f"]).arg(&archive));

    let mut restored = watched(&cluster, "restored");
    run(cluster.tool("pg_restore").args(["-e", "-j", "3", "-d", "restored"]).arg(&archive));
    assert_no_key_is_published(restored.prints(TEXTS, &texts), &keys);

    let replica = ["-c", "SET session_replication_role = replica"];
    for (name, schema, dumped_with, loaded_with) in [
        ("copied", MIGRATION, &[][..], &[][..]),
        ("inserted", MIGRATION, &["--column-inserts"], &replica),
        ("untriggered", "CREATE EXTENSION id_gen; CREATE TABLE item (id bigint)", &["--disable-triggers"], &[]),
    ] {
        let mut target = watched(&cluster, name);
        target.run(schema);
        load(&cluster, name, &dump(&cluster, "source", dumped_with), loaded_with).unwrap();
        let keys = target.prints(TEXTS, &texts).all::<String>(ALL_KEYS);
        assert_no_key_is_published(&mut target, &keys);
    }

    let shard = server()
        .set("wal_level", "logical")
        .set("id_gen.coordinator", &(cluster.conninfo() + " dbname=source"))
        .start();
    let mut member = watched(&shard, "member");
    member.run("CREATE EXTENSION id_gen; SELECT id_gen.sync_namespaces()").prints(TEXTS, &texts);
    assert_no_key_is_published(&mut member, &keys);

    // With these, an update or a delete sends the old row too.
    for table in ["id_key", "id_key_rotation", "id_spare_key"] {
        original.run(&format!("ALTER TABLE id_gen.{table} REPLICA IDENTITY FULL"));
    }
    original.run("SELECT id_gen.put_back_key('order'); UPDATE id_gen.id_namespace SET status = 'DISABLED'");
    original.run("SELECT id_gen.forget('coupon'); SET id_gen.disposable = on; SELECT id_gen.replace_keys()");
    let keys = [keys, original.all(ALL_KEYS)].concat();
    assert_no_key_is_published(&mut original, &keys);
}

#[test]
fn every_backup_role_dumps_the_keys_even_from_a_standby() {
    let cluster = server().start();
    let mut original = source(&cluster, cluster.new_database("source", ""));
    original.run(
        "CREATE ROLE reader LOGIN IN ROLE pg_read_all_data; CREATE ROLE named LOGIN; CREATE ROLE steward LOGIN;
         SELECT id_gen.grant_backup('named'), id_gen.grant_admin('steward'); GRANT SELECT ON item TO named",
    );
    let (keys, texts, standby) = (original.text(ALL_KEYS), original.text(TEXTS), standby_of(&cluster));
    let mut on_standby = standby.session_as("postgres", "source");
    wait_for_replay(&mut original, &mut on_standby);
    on_standby.prints(TEXTS, &texts);
    for (role, server, options) in [("reader", &cluster, &["--inserts"][..]), ("named", &standby, &[])] {
        let script = cluster.directory().join(role);
        run(server.tool("pg_dump").args(["source", "-U", role, "-f"]).arg(&script).args(options));
        let mut copy = cluster.new_database(role, "");
        load(&cluster, role, &script, &[]).unwrap();
        copy.prints(ALL_KEYS, &keys).prints(TEXTS, &texts);
    }

    let published = original.text("SELECT key FROM id_gen.id_key LIMIT 1");
    let unwrap = format!("SELECT id_gen.unwrap_key('{published}')");
    cluster.session_as("steward", "source").fails(&unwrap, "42501").says("grant_backup");
    // Neither another database nor a copy of the files that has replaced its keys can unwrap it.
    cluster.session_as("postgres", "named").prints(&unwrap, &published).was_warned(&["another database's"]);
    assert_eq!(original.text(&unwrap).len(), 34);
    original.run("SET id_gen.disposable = on; SELECT id_gen.replace_keys()").prints(&unwrap, &published);
}

#[test]
fn a_subscriber_lacks_the_keys_says_so_and_takes_them_from_a_dump() {
    let cluster = publishing_server();
    let mut publisher = source(&cluster, cluster.new_database("source", ""));
    publisher.run(
        "CREATE PUBLICATION everything
         FOR TABLE id_gen.id_namespace, id_gen.id_key, id_gen.id_key_rotation, id_gen.id_spare_key, id_gen.id_segment",
    );
    for (name, schema) in [("empty", "CREATE EXTENSION id_gen"), ("migrated", MIGRATION)] {
        publisher.run(&format!("SELECT pg_create_logical_replication_slot('{name}', 'pgoutput')"));
        let mut subscriber = cluster.new_database(name, "");
        subscriber.run(schema).run(&format!(
            "CREATE SUBSCRIPTION {name} CONNECTION '{} dbname=source' PUBLICATION everything
             WITH (create_slot = false, binary = {})",
            cluster.conninfo(),
            name == "empty"
        ));
        subscriber.poll("SELECT bool_and(srsubstate IN ('r', 's')) FROM pg_subscription_rel");
        let register = r#"SELECT id_gen.register('order', 'BUSINESS', options => '{"layout": "js53"}')"#;
        subscriber.prints(register, "f").prints(LACKING, "coupon\norder");
        for call in ["id_next_string('coupon')", "id_encode('order', 1)", "id_try_decode('coupon', '1')"] {
            subscriber.fails(&format!("SELECT {call}"), "55000").says("lost its key");
        }

        let tables = ["id_key", "id_key_rotation", "id_spare_key"];
        subscriber.run(&inserts(&cluster, "source", &tables)).prints(LACKING, "").prints(KEYS, &publisher.text(KEYS));
        subscriber
            .prints(TEXTS, &publisher.text(TEXTS))
            .confirm("SELECT bool_and(length(id_gen.unwrap_key(key)) = 16) FROM id_gen.id_spare_key");

        publisher.run("SELECT id_gen.rotate_key('coupon')");
        subscriber.comes_to_print(LACKING, "coupon").fails(TEXTS, "55000").says("id_key_rotation");
        subscriber.run(&inserts(&cluster, "source", &tables)).prints(TEXTS, &publisher.text(TEXTS));
    }
}

#[test]
fn a_member_replaces_the_keys_that_replication_brought_with_its_coordinators() {
    let cluster = server().start();
    let mut original = source(&cluster, cluster.new_database("source", ""));
    let shard = server().set("id_gen.coordinator", &(cluster.conninfo() + " dbname=source")).start();
    let mut member = migrated(&shard, "member");
    for table in ["id_key", "id_key_rotation"] {
        let rows = original.text(&format!("SELECT json_agg(t) FROM id_gen.{table} t"));
        member.run(&format!(
            "INSERT INTO id_gen.{table} SELECT * FROM json_populate_recordset(NULL::id_gen.{table}, '{rows}')"
        ));
    }
    member.prints(LACKING, "coupon\norder").confirm("SELECT id_gen.sync_namespaces()");
    member.prints(LACKING, "").prints(TEXTS, &original.text(TEXTS));
}

#[test]
fn the_wrapping_key_is_unreadable_outlives_maintenance_and_is_never_replaced_in_silence() {
    let cluster = server().start();
    let mut session = source(&cluster, cluster.new_database("source", ""));
    let (texts, rows) = (session.text(TEXTS), inserts(&cluster, "source", &["id_key", "id_key_rotation"]));
    session.postgres_refuses("TABLE id_gen._wrapping_key", "55000");
    session.fails("REFRESH MATERIALIZED VIEW id_gen._wrapping_key", "23001");
    session.fails("INSERT INTO id_gen.id_key VALUES ('short', 'key')", "22023");
    session.run("VACUUM FULL ANALYZE").prints("SELECT id_gen._create_wrapping_key()", "f");
    cluster.kill();
    cluster.start_again();
    cluster
        .session_as("postgres", "source")
        .prints(TEXTS, &texts)
        .run("REFRESH MATERIALIZED VIEW id_gen._wrapping_key WITH NO DATA");

    let mut session = cluster.session_as("postgres", "source");
    session.prints(LACKING, "coupon\norder").fails(TEXTS, "55000");
    session.fails("SELECT id_gen.register('late', 'CODE', prefix => 'L')", "55000").says("_create_wrapping_key");
    session.confirm("SELECT id_gen._create_wrapping_key()").run(&rows).prints(TEXTS, &texts);
}
