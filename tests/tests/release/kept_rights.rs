//! A release's admins and members can do all that fresh ones can, after a restore or an update.

use super::dump::restored_copy;
use super::update::{GRANTS, assert_equals_fresh};
use super::upgrade::administer;
use id_gen_tests::{Builder, Cluster, Host, Release, assert_distinct};

const DRY_RUN: &str = "SELECT * FROM id_gen.repair(dry_run => true)";

const ADMIN_CALLS: [&str; 12] = [
    DRY_RUN,
    "SELECT * FROM id_gen.repair()",
    "SELECT id_gen.advance('segment', 100000)",
    "SELECT id_gen.explain('snowflake', id_next_int64('snowflake'))",
    "SELECT id_gen.switch_worker()",
    "SELECT id_gen.reset_stats()",
    "SELECT id_gen.metrics()",
    "TABLE id_gen.health",
    "TABLE id_gen.stats",
    "TABLE id_gen.capacity",
    "TABLE id_gen.id_issue_log",
    "UPDATE id_gen.id_namespace SET step = 500 WHERE namespace = 'segment'",
];

#[test]
fn the_roles_of_a_restored_dump_equal_fresh_ones() {
    for release in Release::all() {
        let (host, issued) = server_with_roles(release);
        assert_roles_work(&restored_copy(&host.cluster), issued);
    }
}

#[test]
fn the_roles_of_an_updated_database_equal_fresh_ones() {
    for release in Release::all() {
        let (host, issued) = server_with_roles(release);
        host.upgrade_library();
        host.update_extension();
        assert_roles_work(&host.cluster, issued);
    }
}

fn server_with_roles(release: &Release) -> (Host, Vec<(&'static str, i64)>) {
    let host = release.start(Builder::start);
    let mut session = host.cluster.session();
    session.run("CREATE ROLE admin LOGIN; CREATE ROLE member LOGIN; CREATE ROLE plain LOGIN").run(GRANTS);
    session.run("GRANT CREATE ON SCHEMA public TO admin").register_granted();
    (host, session.batch_of_each(100))
}

fn assert_roles_work(cluster: &Cluster, mut issued: Vec<(&'static str, i64)>) {
    assert_equals_fresh(cluster, GRANTS);

    let [mut admin, mut member, mut plain] =
        ["admin", "member", "plain"].map(|role| cluster.session_as(role, "postgres"));
    for call in ADMIN_CALLS {
        admin.run(call);
        member.postgres_refuses(call, "42501");
        plain.postgres_refuses(call, "42501");
    }
    administer(&mut admin, "legacy");
    admin.confirm("SELECT id_gen.freeze_key('legacy', 'id')");
    admin.run("INSERT INTO legacy VALUES (5000000000)");
    admin.prints("SELECT namespace, advanced_past FROM id_gen.repair(dry_run => true)", "legacy|5000000000");
    assert!(admin.next("legacy") < 5_000_000_000);
    admin.postgres_refuses("TABLE id_gen.id_key", "42501");

    let coordinator = format!("host=127.0.0.1 port={} user=member", cluster.port());
    let shard = Cluster::builder().set("id_gen.coordinator", &coordinator).start();
    issued.extend(shard.session().confirm("SELECT id_gen.sync_namespaces()").batch_of_each(100));
    issued.extend(cluster.session().batch_of_each(100));
    assert_distinct(&issued, 1500);

    cluster.session().prints("SELECT id_gen.revoke_admin('admin'), id_gen.revoke_member('member')", "t|t");
    admin.postgres_refuses(DRY_RUN, "42501");
    // It fails while a role holds any right.
    cluster.session().run("DROP DATABASE fresh WITH (FORCE)").run("DROP ROLE member");
}
