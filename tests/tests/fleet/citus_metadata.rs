//! A worker that finds its coordinator in Citus's metadata. The area `citus` has the tests that need Citus itself.

use crate::{PROBLEMS, SETTING, address, coordinator, is_refused_promptly, set_status};
use id_gen_tests::{Cluster, Proxy, assert_distinct, free_port};

fn node() -> Cluster {
    Cluster::builder().set("citus.node_conninfo", "application_name=as_citus").set("fsync", "off").start()
}

#[test]
fn a_worker_follows_the_coordinator_in_the_metadata() {
    let coordinator = coordinator(Cluster::builder());
    let worker = node();
    let (mut there, mut here) = (coordinator.session(), worker.session());
    here.next_fails("segment", "42704");
    worker.session().imitate_citus_worker();
    here.next_fails("segment", "55000").says("citus_set_coordinator_host");
    here.name_citus_coordinator(coordinator.port());
    assert_distinct(&[here.batch_of_each(3000), there.batch_of_each(3000)].concat(), 30_000);
    let connected = "SELECT usename FROM pg_stat_activity WHERE application_name = 'as_citus'";
    there.prints(connected, "postgres").run("SELECT id_gen.register('invoice', 'GAPLESS')");

    for call in [
        "SELECT id_gen.register('new', 'SEGMENT')",
        "SELECT id_gen.register('segment', 'SEGMENT')",
        "SELECT id_gen.define('new', 'SEGMENT')",
        "SELECT id_next_int64('invoice')",
        "SELECT id_next_string('invoice', 'acme')",
        "SELECT id_claim('segment', 'key')",
        "SELECT id_consume_once('group', 'event')",
        "SELECT id_gen.take_over()",
    ] {
        here.fails(call, "55000").says("Citus worker");
    }

    // The pool's address, and the login for this very node.
    let pool = Proxy::to(coordinator.port());
    here.run(&format!(
        "INSERT INTO pg_dist_poolinfo VALUES (7, 'port={}');
         INSERT INTO pg_dist_authinfo VALUES (0, 'postgres', 'user=nobody'), (7, 'postgres', 'user=shard'), (7, 'x', 'user=x')",
        pool.port()
    ));
    there.comes_to_print(connected, "shard");
    assert!(pool.accepted() > 0);
    set_status(&mut there, "code", "DISABLED");
    is_refused_promptly(&mut here, "code", "55000");
    here.prints(PROBLEMS, "");

    here.run("DELETE FROM pg_dist_node").fails("SELECT id_next_batch_int64('segment', 1000000)", "55000");
}

#[test]
fn an_explicit_coordinator_wins() {
    let coordinator = coordinator(Cluster::builder());
    let worker = node();
    worker.configure(SETTING, &address(coordinator.port()));
    let mut here = worker.session();
    here.imitate_citus_worker().name_citus_coordinator(free_port()).next_fails("segment", "42704");
    here.confirm("SELECT id_gen.sync_namespaces()").prints("SELECT id FROM id_claim('segment', 'key')", "1");
    assert_eq!(coordinator.session().next("segment"), 1001);
}

#[test]
fn a_worker_grants_for_its_own_namespaces_alone() {
    let coordinator = coordinator(Cluster::builder());
    let way = Proxy::to(coordinator.port());
    let workers = [node(), node()];
    let mut there = coordinator.session();
    let mut sessions = workers.each_ref().map(Cluster::session);
    sessions[0].run(
        "SELECT id_gen.register('mine', 'SEGMENT'), id_gen.register('flake', 'SNOWFLAKE'), id_gen.register('invoice', 'GAPLESS'),
                id_gen.register('code', 'CODE'), id_gen.register('segment', 'SEGMENT')",
    );
    sessions[1].run("SELECT id_gen.register('mine', 'SEGMENT'), id_gen.register('flake2', 'SNOWFLAKE')");
    for session in &mut sessions {
        session.imitate_citus_worker().name_citus_coordinator(way.port()).next("serial");
    }
    let [first, second] = &mut sessions;
    first.comes_to_print(
        PROBLEMS,
        "own_namespace|code|critical\nown_namespace|flake|warning\nown_namespace|invoice|warning\nown_namespace|mine|critical",
    );
    there.comes_to_print(
        &format!("SELECT * FROM ({PROBLEMS}) p WHERE status = 'critical'"),
        "own_namespace|code|critical\nown_namespace|mine|critical",
    );

    // One layout, under a lease of the worker's and one of the coordinator's.
    let mut own = Vec::new();
    let mut shared = there.next_batch("snowflake", 20_000);
    for _ in 0..3 {
        own.extend(first.next_batch("flake", 20_000));
        shared.extend([first.next_batch("snowflake", 20_000), second.next_batch("snowflake", 20_000)].concat());
    }
    assert_distinct(&own, 60_000);
    assert_distinct(&shared, 140_000);
    there.prints("SELECT count(*) FROM id_gen.id_worker WHERE status = 'ACTIVE'", "3");
    assert_distinct(&[first.next_batch("segment", 3000), there.next_batch("segment", 3000)].concat(), 6000);

    way.cut();
    workers[0].restart();
    let mut first = workers[0].session();
    own.extend(first.next_batch("flake", 100));
    assert_distinct(&own, 60_100);
    assert_eq!(first.next_batch("mine", 5000).len(), 5000);
    first.run(
        "SELECT id_next_int64('invoice'), id_claim('mine', 'key'), id_gen.register('mine', 'SEGMENT', step => 10)",
    );
    first.run("SET id_gen.wait_timeout = '300ms'").next_fails("snowflake", "55P03");

    there.run("SELECT id_gen.register('mine', 'SEGMENT')");
    workers[0].configure(SETTING, &address(coordinator.port()));
    first
        .run("RESET id_gen.wait_timeout")
        .poll("SELECT mirroring IS NULL FROM id_gen.id_namespace WHERE namespace = 'mine'");
    let ids = [first.next_batch("mine", 100), there.next_batch("mine", 9000)].concat();
    assert_distinct(&ids, 9100);
    assert!(ids.iter().all(|id| *id > 5000));
}
