//! A resolver that never answers holds nothing up.

use crate::setup::members::{SETTING, SYNC, authority, impatient, member};
use id_gen_tests::{Cluster, lasting, run, server_command};

#[test]
fn looking_up_the_coordinator_obeys_timeouts_cancels_and_a_shutdown() {
    let coordinator = authority(Cluster::builder());
    let among = |hosts: &str| format!("host={hosts} port={} user=postgres connect_timeout=1", coordinator.port());
    let shard = member(Cluster::builder(), &among("localhost"));
    run(server_command("mkfifo").arg(shard.directory().join("host_aliases")));
    shard.configure(SETTING, &among("stuck"));

    let mut session = impatient(&shard);
    lasting(400..3000, || session.fails(SYNC, "55P03")).says("looking up host").says("stuck");
    session.run("SET id_gen.wait_timeout = '2500ms'").next_fails("segment", "55P03").says("looking up host");
    lasting(50..900, || session.run("SET statement_timeout = '100ms'").postgres_refuses(SYNC, "57014"));
    let threads = |pid: i32| std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().count();
    session.run("RESET statement_timeout");
    assert_eq!([threads(session.pid()), threads(session.keeper_pid().unwrap())], [2, 2]);

    shard.configure(SETTING, &among("stuck,localhost"));
    assert!(shard.session().next("segment") > 0);
    shard.stop();
}
