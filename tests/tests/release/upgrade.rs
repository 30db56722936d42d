//! One server's way from a real release: the package, the restart, the update, and then a dump.

use super::dump::{claims_and_triggers_still_hold, new_ids_exceed_the_old, old_ids_read_the_same, restored_copy};
use super::update::{GRANTS, assert_equals_fresh, definitions};
use id_gen_tests::{Builder, Cluster, Host, Release, Session};

const OWN_RIGHTS: &str = "
    GRANT SELECT ON id_gen.id_issue_log, id_gen.stats TO operator;
    GRANT SELECT (namespace) ON id_gen.id_namespace TO operator;
    GRANT EXECUTE ON FUNCTION id_gen.metrics(), id_gen.repair() TO operator;
    REVOKE EXECUTE ON FUNCTION id_consume_once FROM PUBLIC;
    GRANT EXECUTE ON FUNCTION id_consume_once TO operator";

/// `new_ids_exceed_the_old` expects gapless.never to be as the seed left it.
const ISSUE: &str = "
    INSERT INTO issued
    SELECT namespace, value, CASE WHEN namespace LIKE '%.%' THEN id_decode(namespace, value) END
    FROM (SELECT namespace, id_next_string(namespace) AS value
          FROM (SELECT DISTINCT namespace FROM printed WHERE namespace NOT IN ('composite', 'gapless.never')) names,
               generate_series(1, 50) OFFSET 0) new";

#[test]
fn the_new_library_works_on_the_old_tables() {
    for release in Release::compatible() {
        let host = used_server(release);
        let before = definitions(&mut host.cluster.session());

        host.install_package();
        work(&host.cluster, "installed");
        host.cluster.restart();
        work(&host.cluster, "restarted");
        host.cluster.kill();
        host.cluster.start_again();
        work(&host.cluster, "crashed");

        new_ids_exceed_the_old(&host.cluster);
        assert!(definitions(&mut host.cluster.session()) == before, "the library changed the extension by itself");
    }
}

#[test]
fn the_update_keeps_what_users_made_and_equals_a_fresh_install() {
    for release in Release::all() {
        let host = used_server(release);
        host.upgrade_library();
        let mut open = host.cluster.session();
        open.run(&format!("PREPARE issue AS {ISSUE}; PREPARE watch AS SELECT count(*) > 0 FROM our_health"));
        if !release.is_first() {
            work_in(&mut open, "before");
            open.run("EXECUTE issue").prints("EXECUTE watch", "t");
        }

        host.update_extension();
        open.run("EXECUTE issue").prints("EXECUTE watch", "t");
        work_in(&mut open, "across");
        work(&host.cluster, "updated");

        let copy = restored_copy(&host.cluster);
        work(&copy, "restored");
        for cluster in [&host.cluster, &copy] {
            new_ids_exceed_the_old(cluster);
            assert_equals_fresh(cluster, &format!("{GRANTS}; {OWN_RIGHTS}"));
        }
    }
}

#[test]
fn an_update_before_the_restart_fails_and_harms_nothing() {
    for release in Release::all() {
        let host = used_server(release);
        host.install_package();
        let outcome = host.cluster.session().try_run("ALTER EXTENSION id_gen UPDATE");
        let failure = outcome.expect_err("the extension was updated under the old library");
        assert!(["42883", "55000"].contains(&failure.state.as_str()), "{failure:?}");
        work(&host.cluster, "refused");

        host.cluster.restart();
        host.update_extension();
        work(&host.cluster, "updated");
    }
}

fn used_server(release: &Release) -> Host {
    let host = release.start(|builder: Builder| builder.set("id_gen.wait_timeout", "60s").start());
    let roles = "CREATE ROLE admin LOGIN; CREATE ROLE member; CREATE ROLE operator LOGIN; CREATE ROLE plain LOGIN;
                 GRANT CREATE ON SCHEMA public TO admin";
    let mut session = host.cluster.session();
    session.run(roles).run(GRANTS).run(OWN_RIGHTS);
    // A statement at a time, as psql runs it.
    release.seed().split_inclusive(";\n").for_each(|statement| _ = session.run(statement));
    session.run(include_str!("users.sql"));
    work(&host.cluster, "released");
    host
}

/// A day's work, by each kind of role. `stage` tells its namespaces and tables from the other days'.
fn work(cluster: &Cluster, stage: &str) {
    work_in(&mut cluster.session(), stage);
    old_ids_read_the_same(cluster);
    claims_and_triggers_still_hold(cluster);

    let consume = format!("SELECT id_consume_once('upgrade', '{stage}')");
    let mut plain = cluster.session_as("plain", "postgres");
    plain.confirm("INSERT INTO item DEFAULT VALUES RETURNING id > (SELECT max(id) FROM item)");
    for refused in [&consume, "TABLE id_gen.id_key", "SELECT id_gen.repair()"] {
        plain.postgres_refuses(refused, "42501");
    }
    let mut operator = cluster.session_as("operator", "postgres");
    operator.prints(&consume, "t").prints(&consume, "f").run("SELECT id_gen.repair()");
    operator.confirm("SELECT id_gen.metrics() LIKE '%id_gen_issued_total{%'");
}

fn work_in(session: &mut Session, stage: &str) {
    eprintln!("stage: {stage}");
    session.confirm(&format!("WITH new AS ({ISSUE} RETURNING 1) SELECT count(*) >= 19 * 50 FROM new"));
    session.confirm(
        "SELECT bool_and(id_decode(namespace, value) = id AND id_encode(namespace, id) = value)
         FROM issued WHERE id IS NOT NULL",
    );
    session.run("INSERT INTO item SELECT FROM generate_series(1, 50)");
    session.confirm("SELECT bool_and(id_decode('segment.plain', sku) = id) FROM our_skus");

    let claim = format!("SELECT is_new, value FROM id_claim('business.hidden', '{stage}')");
    let first = session.text(&claim);
    session.prints(&claim, &format!("f|{}", first.strip_prefix("t|").unwrap()));

    session.run("SET ROLE admin");
    administer(session, stage);
    session.run("RESET ROLE");

    session.confirm("SELECT count(*) >= 10 FROM our_health");
    session.prints("SELECT * FROM our_health WHERE status = 'critical'", "");
    session.confirm("SELECT issued >= 100 FROM our_stats WHERE namespace = 'segment.plain'");
    session.confirm("SELECT remaining > 0 FROM id_gen.capacity WHERE namespace = 'segment.plain'");
}

/// Registers a hidden namespace, adopts a table, and repairs it after an import.
pub fn administer(admin: &mut Session, name: &str) {
    admin.confirm(&format!(
        "SELECT id_gen.register('{name}', 'SEGMENT', prefix => '{name}', expose_scope => 'EXTERNAL')"
    ));
    admin.run(&format!("CREATE TABLE {name} (id bigserial PRIMARY KEY); INSERT INTO {name} VALUES (5000)"));
    admin.confirm(&format!("SELECT id_gen.adopt('{name}', 'id', '{name}')"));
    admin.confirm(&format!("INSERT INTO {name} DEFAULT VALUES RETURNING id > 5000"));

    admin.run(&format!("INSERT INTO {name} VALUES (900000000)"));
    admin.prints(&format!("SELECT advanced_past FROM id_gen.repair() WHERE namespace = '{name}'"), "900000000");
    admin.confirm(&format!(
        "INSERT INTO {name} DEFAULT VALUES RETURNING id > 900000000 AND id_decode('{name}', id_encode('{name}', id)) = id"
    ));
}
