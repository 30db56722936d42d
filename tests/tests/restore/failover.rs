//! A promoted standby hands out no old ID.

use crate::setup::members::{COORDINATOR_STATUS, authority, impatient, member, primary_and_standby, wait_for_replay};
use id_gen_tests::{Cluster, PASSING_STATES, Traffic, assert_distinct, coordinator_among, eventually};
use std::thread;

#[test]
fn a_synchronous_failover_under_load_repeats_nothing() {
    let (primary, standby) = primary_and_standby();
    for server in [&primary, &standby] {
        server.configure("synchronous_standby_names", "*");
        // Replication must keep the promise, and not the margin.
        server.configure("id_gen.failover_skip", "0");
    }
    let shard = member(Cluster::builder(), &coordinator_among(&[primary.port(), standby.port()]));
    let ports = [primary.port(), standby.port(), shard.port()];
    let traffic = Traffic::on(&ports);
    let mut batches = Vec::new();

    // There and back, with no change to any setting.
    for (old, new) in [(&primary, &standby), (&standby, &primary)] {
        traffic.wait_for_more(&ports, 300);
        batches.extend(old.session().batch_of_each(50_000));
        old.kill();
        new.promote();
        old.rebuild_as_standby_of(new);
        for server in [new, old, &shard] {
            batches.extend(server.session().batch_of_each(50_000));
        }
    }
    traffic.wait_for_more(&ports, 300);
    traffic.assert_no_repeat(&batches, &PASSING_STATES);
    for server in [&primary, &standby, &shard] {
        eventually("the check clears", || server.session().text(COORDINATOR_STATUS) == "ok");
    }
}

#[test]
fn an_asynchronous_standby_that_missed_50_000_ids_skips_them() {
    let primary = authority(Cluster::builder().set("id_gen.instance_id", "shop"));
    let standby = Cluster::builder().fake_clock().standby_of(&primary);
    let mut session = primary.session();
    let mut issued = session.batch_of_each(10);
    wait_for_replay(&primary, &standby);
    standby.stop();

    let missed_from = session.text("SELECT clock_timestamp()");
    issued.extend(session.batch_of_each(50_000));
    let offset = session.text(&format!("SELECT extract(epoch FROM '{missed_from}' - clock_timestamp()) - 1"));
    primary.kill();
    standby.start_again();
    standby.promote();
    let mut session = standby.session();
    assert!(session.mark("segment") < 10_000, "the standby has missed the claims");

    // Its clock lags too, so that only another worker ID keeps the snowflakes apart.
    standby.set_clock(&offset);
    let after = session.batch_of_each(60_000);
    let worker = |ids: &[(&str, i64)]| format!("(id_parts({})).worker_id", ids.last().unwrap().1);
    session.confirm(&format!("SELECT {} <> {}", worker(&issued), worker(&after)));
    assert_distinct(&[issued, after].concat(), 550_000);
}

#[test]
fn a_shards_standby_issues_and_stays_a_member_when_promoted() {
    let coordinator = authority(Cluster::builder());
    let shard = member(Cluster::builder(), &coordinator.conninfo());
    let standby = Cluster::builder().standby_of(&shard);
    let mut issued = standby.session().batch_of_each(3000);
    standby.promote();

    // The old primary lives on, as after a failover with no fencing.
    for server in [&shard, &standby, &coordinator, &shard, &standby] {
        issued.extend(server.session().batch_of_each(10_000));
    }
    assert_distinct(&issued, 265_000);
}

#[test]
fn a_grant_whose_replication_wait_was_cancelled_is_not_used() {
    let coordinator = authority(Cluster::builder());
    let shard = member(Cluster::builder(), &coordinator.conninfo());
    shard.session().next("code");
    let mut central = coordinator.session();
    coordinator.configure("synchronous_standby_names", "absent");
    // The checkpointer, not the reload, turns the waits on.
    central.run("CHECKPOINT");

    let cancel = "SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    for (namespace, is_committed) in [
        ("segment", "SELECT max_id > 0 FROM id_gen.id_segment WHERE namespace = 'segment'"),
        ("snowflake", "SELECT count(*) > 0 FROM id_gen.id_worker"),
    ] {
        let mut session = impatient(&shard);
        session.run("SET id_gen.wait_timeout = '2s'");
        let caller = thread::spawn(move || session.try_next(namespace));
        eventually("the caller has given up", || {
            central.run(cancel);
            caller.is_finished()
        });
        assert_eq!(caller.join().unwrap().expect_err("an unreplicated grant was used").state, "55P03");
        eventually("the grant has committed locally", || central.run(cancel).one(is_committed));
    }

    let unreplicated = central.mark("segment");
    // The keeper goes on trying, and a wait that the reload ends is not cancelled.
    eventually("the keeper has tried again", || central.run(cancel).mark("segment") > unreplicated);
    coordinator.configure("synchronous_standby_names", "");
    let mut session = shard.session();
    assert!(session.next_with_retries("segment") > unreplicated);
    session.next_with_retries("snowflake");
}
