//! This library works with neither the tables nor the servers of 0.1.0, and says what to do.

use id_gen_tests::{Builder, Cluster, Release};

const UPDATE: &str = "ALTER EXTENSION id_gen UPDATE";
const SYNC: &str = "SELECT id_gen.sync_namespaces()";

fn first_release() -> impl Iterator<Item = &'static Release> {
    Release::all().iter().filter(|release| release.is_first())
}

#[test]
fn its_tables_raise_until_the_update() {
    for release in first_release() {
        let host = release.start(Builder::start);
        let mut old = host.cluster.session();
        old.register_granted().run("SELECT id_gen.register('bill', 'GAPLESS'), id_gen.register('ulid', 'ULID')");
        let last = old.run("SELECT id_gen.advance('bill', 50)").next("segment");
        host.upgrade_library();
        let mut session = host.cluster.session();
        for call in [
            "id_next_int64('segment')",
            "id_next_int64('snowflake')",
            "id_next_string('bill')",
            "id_next_uuid('ulid')",
            "id_encode('code', 1)",
            "id_claim('segment', 'key')",
            "id_consume_once('group', 'event')",
            "id_gen.register('new', 'SEGMENT')",
            "id_gen.advance('segment', 5)",
            "* FROM id_gen.health",
        ] {
            session.fails(&format!("SELECT {call}"), "55000").says(UPDATE);
        }
        host.update_extension();
        assert!(session.next("segment") > last);
        session.fails("SELECT id_gen.rewind('bill', 49)", "23001");
    }
}

#[test]
fn its_member_is_refused_until_the_update() {
    for release in first_release() {
        let coordinator = Cluster::start();
        coordinator.session().register_granted();
        let member = release.start(|builder| builder.set("id_gen.coordinator", &coordinator.conninfo()).start());
        let mut old = member.cluster.session();
        old.fails(SYNC, "55000").says(UPDATE);
        old.register_granted().next_fails("segment", "55000").says(UPDATE);
        member.upgrade_library();
        member.update_extension();
        assert_eq!(member.cluster.session().next("segment"), 1);
    }
}

#[test]
fn its_coordinator_is_refused_until_the_update() {
    for release in first_release() {
        let coordinator = release.start(Builder::start);
        coordinator.cluster.session().register_granted();
        let member = Cluster::builder().set("id_gen.coordinator", &coordinator.cluster.conninfo()).start();
        let mut session = member.session();
        session.fails(SYNC, "55000").says("0.1.0").says(UPDATE);
        coordinator.upgrade_library();
        session.fails(SYNC, "55000").says(UPDATE);
        coordinator.update_extension();
        assert_eq!(session.confirm(SYNC).next("segment"), 1);
    }
}

#[test]
fn a_citus_workers_own_namespace_keeps_its_rows_and_raises_until_it_is_moved() {
    for release in first_release() {
        let coordinator = Cluster::start();
        let worker = release.start(|builder| builder.set("citus.node_conninfo", "").start());
        let mut old = worker.cluster.session();
        old.imitate_citus_worker().run("SELECT id_gen.register('sku', 'SEGMENT'), id_gen.register('gift', 'CODE')");
        let (last, gift) = (old.next("sku"), old.text("SELECT id_next_string('gift')"));
        worker.upgrade_library();
        worker.update_extension();

        let (mut there, mut here) = (coordinator.session(), worker.cluster.session());
        there.run("SELECT id_gen.register('sku', 'SEGMENT'), id_gen.register('new', 'SEGMENT')");
        assert_eq!(here.name_citus_coordinator(coordinator.port()).next("new"), 1);
        for name in ["sku", "gift"] {
            here.next_fails(name, "55000").says("has not been moved");
        }
        let status = "SELECT namespace, status FROM id_gen.health WHERE check_name = 'own_namespace' ORDER BY 1";
        here.prints(status, "gift|critical\nsku|critical").prints(&format!("SELECT id_decode('gift', '{gift}')"), "1");

        there.confirm(&format!("SELECT id_gen.advance('sku', {})", here.mark("sku")));
        here.run(
            "UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'sku'; SELECT id_gen.forget('sku')",
        );
        assert!(here.next("sku") > last);
    }
}
