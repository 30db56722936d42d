//! `id_gen.health` is not ok while the registry and the tables that use it disagree.

use crate::monitor::health::reports;
use id_gen_tests::{Cluster, Session, literal};

/// The superuser's session and that of a member of pg_monitor, with a namespace of every generator.
fn watched(cluster: &Cluster) -> (Session, Session) {
    let mut superuser = cluster.session();
    superuser.register_every_generator().run("CREATE ROLE watcher LOGIN IN ROLE pg_monitor");
    (superuser, cluster.session_as("watcher", "postgres"))
}

/// The check fires for each namespace while its rows of a table are missing, as after a partial restore.
#[track_caller]
fn reports_lost_rows(check: &str, table: &str, namespaces: &[&str]) {
    let cluster = Cluster::start();
    let (mut superuser, mut watcher) = watched(&cluster);
    superuser.run("SELECT id_gen.register('hidden', 'SEGMENT', expose_scope => 'EXTERNAL')");
    superuser.run(&format!("CREATE TABLE saved AS TABLE {table}; SET session_replication_role = replica"));
    reports(&mut watcher, check, "ok");
    for name in namespaces {
        superuser.run(&format!("DELETE FROM {table} WHERE namespace = '{name}'"));
        reports(&mut watcher, check, &format!("critical {name}"));
        superuser.run(&format!("INSERT INTO {table} SELECT * FROM saved WHERE namespace = '{name}'"));
        reports(&mut watcher, check, "ok");
    }
}

#[test]
fn a_lost_key_is_critical() {
    reports_lost_rows("key", "id_gen.id_key", &["code", "business", "hidden"]);
}

#[test]
fn a_lost_mark_is_critical() {
    reports_lost_rows("mark", "id_gen.id_segment", &["segment", "code"]);
}

#[test]
fn a_default_that_cannot_issue_is_critical() {
    let cluster = Cluster::start();
    let (mut superuser, mut watcher) = watched(&cluster);
    let column = |definition: &str| format!("CREATE TABLE things (id {definition})");
    for (name, generator, table) in [
        ("a", "SEGMENT", column("bigint DEFAULT id_next_int64('a')")),
        ("b", "KSUID", column("text DEFAULT id_next_string('b')")),
        ("c", "UUIDV7", column("uuid DEFAULT id_next_uuid('c')")),
        ("d", "GAPLESS", column("bigint DEFAULT id_next_int64('d', 'tenant')")),
        ("e", "GAPLESS", column("text DEFAULT id_next_string(scope => current_user, namespace => 'e')")),
        ("f", "SEGMENT", format!("CREATE DOMAIN key AS bigint DEFAULT id_next_int64('f'); {}", column("key"))),
    ] {
        let set_status =
            |status| format!("UPDATE id_gen.id_namespace SET status = '{status}' WHERE namespace = '{name}'");
        let critical = format!("critical {name}");
        for (change, expected) in [
            (table, critical.as_str()),
            (format!("SELECT id_gen.register('{name}', '{generator}')"), "ok"),
            (set_status("DISABLED"), &critical),
            (set_status("ENABLED"), "ok"),
        ] {
            superuser.run(&change);
            reports(&mut watcher, "column_default", expected);
            assert_eq!(superuser.try_run("INSERT INTO things DEFAULT VALUES").is_ok(), expected == "ok", "{change}");
        }
        superuser.run("DROP TABLE things");
    }

    for (name, result) in [("ulid", "int64"), ("segment", "uuid"), ("composite", "string")] {
        superuser.run(&column(&format!("text DEFAULT id_next_{result}('{name}')")));
        superuser.fails("INSERT INTO things DEFAULT VALUES", "42809");
        reports(&mut watcher, "column_default", &format!("critical {name}"));
        superuser.run("DROP TABLE things");
        reports(&mut watcher, "column_default", "ok");
    }
}

#[test]
fn a_derived_column_whose_namespace_is_gone_is_critical() {
    let cluster = Cluster::start();
    let (mut superuser, mut watcher) = watched(&cluster);
    superuser.run("CREATE TABLE things (id bigint, name text); SELECT id_gen.derive('things', 'name', 'code', 'id')");
    reports(&mut watcher, "column_default", "ok");
    superuser.run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'code'");
    // As a restore of the schema alone leaves it.
    superuser.run("SET session_replication_role = replica; DELETE FROM id_gen.id_namespace WHERE namespace = 'code'; RESET session_replication_role");
    let mut superuser = cluster.session();
    superuser.fails("INSERT INTO things VALUES (1)", "42704");
    reports(&mut watcher, "column_default", "critical code");
    superuser.run("SELECT id_gen.register('code', 'CODE')");
    reports(&mut watcher, "column_default", "ok");
}

#[test]
fn no_name_in_a_default_corrupts_the_metrics() {
    let cluster = Cluster::start();
    let (mut superuser, mut watcher) = watched(&cluster);
    let name = "it's \\ \"odd\"} 0\nforged 1\\";
    superuser.run(&format!("CREATE TABLE things (id bigint DEFAULT id_next_int64({}))", literal(name)));
    reports(&mut watcher, "column_default", &format!("critical {name}"));
    let lines = r"FROM string_to_table(rtrim(id_gen.metrics(), E'\n'), E'\n') line";
    let label = r#"\w+="([^"\\]|\\["\\n])*""#;
    let well_formed = format!(r"^(# (HELP|TYPE) .*|id_gen_\w+(\{{{label}(,{label})*\}})? \S+)$");
    watcher.prints(&format!("SELECT line {lines} WHERE line !~ '{well_formed}'"), "");
    watcher.prints(&format!(r#"SELECT right(line, 3) {lines} WHERE line ~ 'check="column_default"'"#), "} 2");
}
