//! The fleet at a glance.

use crate::setup::followers::{SETTING, address, coordinator, follower};
use id_gen_tests::{Cluster, eventually};

const SILENT: &str = "SELECT string_agg(instance_id || '=' || is_silent, ' ' ORDER BY instance_id) FROM id_gen.members";

#[test]
fn a_silent_member_shows_and_an_idle_one_does_not() {
    let coordinator = coordinator(Cluster::builder().fake_clock());
    let named =
        |name: &str| Cluster::builder().set("id_gen.instance_id", name).set("id_gen.keeper_idle_timeout", "100ms");
    let gone =
        follower(named("a\"b").set("id_gen.datacenter_code", "3").set("id_gen.region_code", "eu"), coordinator.port());
    let idle = named("idle").set(SETTING, &address(coordinator.port())).start();
    let mut there = coordinator.session();
    gone.session().next("segment");
    idle.session().run("SELECT id_gen.sync_namespaces()").next("segment");
    let version = env!("CARGO_PKG_VERSION");
    there.comes_to_print(
        "SELECT instance_id, version, datacenter_code, region_code, follows, last_seen_at > now() - interval '30s', is_silent
         FROM id_gen.members ORDER BY 1",
        &format!("a\"b/postgres|{version}|3|eu|t|t|f\nidle/postgres|{version}|0|default|f|t|f"),
    );

    gone.kill();
    // Nothing calls id_gen on the idle one after its crash.
    idle.crash_process("SELECT pid FROM pg_stat_activity WHERE backend_type = 'id_gen keeper'");
    coordinator.set_clock("+2m");
    there.comes_to_print(SILENT, "a\"b/postgres=true idle/postgres=false");
    let metrics = there.text("SELECT id_gen.metrics()");
    let sample = format!(
        r#"id_gen_member_silent{{member="a\"b/postgres",version="{version}",datacenter="3",follows="true"}} 1"#
    );
    assert!(metrics.contains(&sample), "{metrics}");
    assert_eq!(metrics.matches("\nid_gen_member_last_seen_timestamp_seconds{").count(), 2);
    there.prints("SELECT id_gen.purge('members', '1 minute')", "1").prints(SILENT, "idle/postgres=false");
    idle.session().poll("SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'id_gen launcher'");
}

#[test]
fn members_that_share_one_keeper_all_send_heartbeats() {
    let coordinator = coordinator(Cluster::builder().fake_clock());
    let member = Cluster::builder().set("id_gen.instance_id", "m").set("id_gen.max_keepers", "1").start();
    member.configure(SETTING, &format!("{} dbname=postgres", address(coordinator.port())));
    member.new_database("other", "").run("CREATE EXTENSION id_gen; SELECT id_gen.sync_namespaces()").next("segment");
    member.session().run("SELECT id_gen.sync_namespaces()").next("segment");
    let mut stranger = member.new_database("stranger", "");
    stranger.run("CREATE EXTENSION id_gen");
    let mut there = coordinator.session();
    there.comes_to_print(SILENT, "m/other=false m/postgres=false");

    coordinator.set_clock("+2m");
    there.comes_to_print(SILENT, "m/other=false m/postgres=false");
    member.restart();
    coordinator.set_clock("+4m");
    there.comes_to_print(SILENT, "m/other=false m/postgres=false");
    let mut stranger = member.session_as("postgres", "stranger");
    eventually("its keeper has left", || stranger.keeper_pid().is_none());
    stranger.prints("SELECT role FROM id_gen.id_membership", "authority");
}

#[test]
fn only_admins_and_monitors_see_the_members() {
    let coordinator = coordinator(Cluster::builder());
    let _member = follower(Cluster::builder(), coordinator.port()).session().next("segment");
    coordinator
        .session()
        .run("CREATE ROLE watcher LOGIN IN ROLE pg_monitor; CREATE ROLE dba LOGIN; SELECT id_gen.grant_admin('dba')");
    for role in ["watcher", "dba"] {
        coordinator.session_as(role, "postgres").prints("SELECT count(*) FROM id_gen.members", "1");
    }
    coordinator.session_as("shard", "postgres").fails("TABLE id_gen.members", "42501");
}
