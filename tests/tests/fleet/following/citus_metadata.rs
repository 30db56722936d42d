//! A worker that finds its coordinator in Citus's metadata. The folder `citus` has the tests that need Citus itself.

use crate::setup::followers::{PROBLEMS, SETTING, address, coordinator, is_refused_promptly, set_status};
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
fn a_database_that_becomes_a_worker_grants_for_nothing_that_it_had() {
    let coordinator = coordinator(Cluster::builder());
    let worker = node();
    let (mut there, mut here) = (coordinator.session(), worker.session());
    here.run(
        "SELECT id_gen.register('mine', 'SEGMENT'), id_gen.register('flake', 'SNOWFLAKE'), id_gen.register('invoice', 'GAPLESS'),
                id_gen.register('code', 'CODE'), id_gen.register('segment', 'SEGMENT')",
    );
    here.imitate_citus_worker().name_citus_coordinator(coordinator.port());
    for name in ["mine", "flake", "invoice", "code"] {
        here.next_fails(name, "55000");
    }
    assert_distinct(&[here.next_batch("segment", 3000), there.next_batch("segment", 3000)].concat(), 6000);
}
