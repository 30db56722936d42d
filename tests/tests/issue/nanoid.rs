//! NANOID, through all that the extension offers a generator.

use id_gen_tests::{Cluster, assert_distinct, literal, run};
use std::collections::BTreeSet;

const LINK: &str = r#"SELECT id_gen.register('link', 'NANOID', prefix => 'l', options => '{"length": 16, "alphabet": "0123456789abcdef"}')"#;
const IS_LINK: &str = "SELECT bool_and(id_next_string('link') ~ '^l_[0-9a-f]{16}$') FROM generate_series(1, 200)";

#[test]
fn texts_follow_the_options() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(&format!("BEGIN; {LINK}")).confirm(IS_LINK).run("COMMIT").confirm(IS_LINK);

    let (prefix, printable) = ("p".repeat(32), (' '..='~').collect::<String>());
    session.confirm(&format!(
        "SELECT id_gen.register('longest', 'nanoid', '{prefix}', jsonb_build_object('length', 255, 'alphabet', {}))",
        literal(&printable)
    ));
    let texts: Vec<String> = session.all("SELECT id_next_string('longest') FROM generate_series(1, 100)");
    let bodies: Vec<_> = texts.iter().map(|text| text.strip_prefix(&format!("{prefix}_")).unwrap()).collect();
    assert!(bodies.iter().all(|body| body.len() == 255));
    assert_eq!(bodies.concat().chars().collect::<BTreeSet<_>>(), printable.chars().collect());
}

#[test]
fn sessions_draw_different_texts() {
    let cluster = Cluster::start();
    cluster.session().run(LINK);
    let sql = "SELECT id_next_string('link') FROM generate_series(1, 5000)";
    assert_distinct(&cluster.all_at_once(4, |_, session| session.all::<String>(sql)).concat(), 20_000);
}

#[test]
fn weak_or_changed_options_are_refused() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    for (arguments, cause) in [
        (r#"options => '{"length": 10}'"#, "CODE"),
        (r#"options => '{"alphabet": "01"}'"#, "CODE"),
        (r#"options => '{"length": 256}'"#, "1 to 255"),
        (r#"options => '{"alphabet": "0123456789a0"}'"#, "repeated"),
        (r#"options => '{"size": 21}'"#, "NANOID takes: length, alphabet."),
        ("start_value => 5", "NANOID has no start_value"),
        ("max_capacity => 5", "NANOID has no max_capacity"),
    ] {
        session.fails(&format!("SELECT id_gen.register('weak', 'NANOID', {arguments})"), "22023").says(cause);
    }
    session.prints(LINK, "t").prints(LINK, "f").fails(&LINK.replace("16", "17"), "23505").says("length is 16, not 17");
    session.fails(r#"UPDATE id_gen.id_namespace SET options = '{"length": 16}'"#, "23001").says("alphabet");
    session.fails("SELECT id_gen.advance('link', 5)", "42809").says("id_next_string");
}

#[test]
fn a_standby_and_a_member_issue_with_no_grant() {
    let primary = Cluster::builder().set("fsync", "off").start();
    primary.session().run(LINK);
    let standby = Cluster::builder().standby_of(&primary);
    let member = Cluster::builder().set("id_gen.coordinator", &primary.conninfo()).start();
    member.session().confirm("SELECT id_gen.sync_namespaces()");
    primary.stop();
    for server in [standby, member] {
        server.session().confirm(IS_LINK);
    }
}

#[test]
fn usage_role_audit_and_claims_apply() {
    let cluster = Cluster::start();
    let mut admin = cluster.session();
    admin.run(
        r#"CREATE ROLE app LOGIN; CREATE ROLE other LOGIN;
           SELECT id_gen.register('token', 'NANOID', repeat('t', 32), '{"length": 255}', usage_role => 'app', audit => true)"#,
    );
    cluster.session_as("other", "postgres").fails("SELECT id_next_string('token')", "42501").says("app");

    let mut app = cluster.session_as("app", "postgres");
    let issued = app.text("SELECT id_next_string('token')");
    let claimed = app.text("SELECT value FROM id_claim('token', 'request 1') WHERE is_new");
    assert_eq!((issued.len(), claimed.len()), (288, 288));
    app.prints("SELECT * FROM id_claim('token', 'request 1')", &format!("|{claimed}|f"));
    let logged = "SELECT issued_value FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS' ORDER BY created_at";
    assert_eq!(admin.all::<String>(logged), [issued, claimed]);
}

#[test]
fn an_adopted_column_must_be_wide_enough_and_outlives_a_dump() {
    let cluster = Cluster::builder().set("fsync", "off").without_extension().start();
    let mut source = cluster.new_database("source", "");
    source.run("CREATE EXTENSION id_gen").run(LINK).run(
        "CREATE TABLE page (slug varchar(18) PRIMARY KEY, short varchar(17), number bigint);
         INSERT INTO page VALUES ('old')",
    );
    source.fails("SELECT id_gen.adopt('page', 'short', 'link')", "22023").says("too narrow");
    source.fails("SELECT id_gen.adopt('page', 'number', 'link')", "42809").says("NANOID");
    let fill = "INSERT INTO page SELECT FROM generate_series(1, 100)";
    source.confirm("SELECT id_gen.adopt('page', 'slug', 'link')").run(fill);

    let script = cluster.directory().join("source.sql");
    run(cluster.tool("pg_dump").args(["source", "-f"]).arg(&script));
    let mut restored = cluster.new_database("restored", "");
    run(cluster.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "restored", "-f"]).arg(&script));
    restored.prints(LINK, "f").run(fill).prints("SELECT count(*) FROM page WHERE slug ~ '^l_[0-9a-f]{16}$'", "200");
    restored.prints("SELECT DISTINCT status FROM id_gen.health", "ok");
}
