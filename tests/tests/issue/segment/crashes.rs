//! No ID that a client saw comes again after `kill -9`.

use crate::setup::segments::register;
use id_gen_tests::{Clients, Cluster, IS_KEEPER, assert_distinct};

fn crash_everything_under_load(synchronous_commit: &str) {
    // An idle WAL writer leaves an asynchronous commit in memory, where the crash loses it.
    let cluster =
        Cluster::builder().set("synchronous_commit", synchronous_commit).set("wal_writer_delay", "10s").start();
    register(&mut cluster.session(), "sku", "step => 2");
    cluster.session().run("CHECKPOINT");
    let clients = Clients::start(&cluster, 4, "SELECT id_next_int64('sku') FROM generate_series(1, 10)");

    for victim in ["query LIKE 'SELECT id_next%'", IS_KEEPER] {
        clients.wait_for_more(3000);
        cluster.crash_process(&format!("SELECT min(pid) FROM pg_stat_activity WHERE {victim}"));
    }
    clients.wait_for_more(3000);
    cluster.kill();
    cluster.start_again();
    clients.wait_for_more(3000);

    let seen = clients.finish();
    assert!(!seen.failures.is_empty(), "the clients met no crash");
    assert_distinct(&seen.ids, 12_000);
    assert_eq!(seen.disorders.first(), None);
}

#[test]
fn crashes_repeat_no_id() {
    crash_everything_under_load("on");
}

#[test]
fn crashes_repeat_no_id_with_asynchronous_commit() {
    crash_everything_under_load("off");
}
