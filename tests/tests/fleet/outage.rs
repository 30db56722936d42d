//! A coordinator that is down or hung.

use crate::setup::members::{COORDINATOR_STATUS, SYNC, authority, impatient, issue_until_refused, member};
use id_gen_tests::{Cluster, Proxy, assert_distinct, coordinator_among, eventually, lasting};

#[test]
fn members_outlast_a_coordinator_that_goes_down() {
    let coordinator = authority(Cluster::builder());
    outlast(&coordinator, coordinator.port(), || coordinator.kill(), || coordinator.start_again());
}

#[test]
fn members_outlast_a_coordinator_that_accepts_and_hangs() {
    let coordinator = authority(Cluster::builder());
    let proxy = Proxy::to(coordinator.port());
    outlast(&coordinator, proxy.port(), || proxy.hang(), || proxy.resume());
}

fn outlast(coordinator: &Cluster, port: u16, begin_outage: impl Fn(), end_outage: impl Fn()) {
    let shard = member(Cluster::builder().set("id_gen.lease_ttl", "6s"), &coordinator_among(&[port]));
    let (mut segments, mut snowflakes) =
        (vec![shard.session().next("segment")], shard.session().next_many("snowflake", 1));
    let mut session = impatient(&shard);
    assert_eq!(session.text(COORDINATOR_STATUS), "ok");
    let granted = session.mark("segment");
    begin_outage();

    snowflakes.extend(session.next_many("snowflake", 100));
    let (buffered, refusal) = issue_until_refused(&mut session, "segment", "coordinator");
    assert_eq!(refusal.state, "55P03");
    assert_eq!(buffered, (2..=granted).collect::<Vec<_>>(), "it serves its whole buffer, and no more");
    segments.extend(buffered);
    let (in_window, refusal) = issue_until_refused(&mut session, "snowflake", "coordinator");
    assert_eq!(refusal.state, "55P03");
    snowflakes.extend(in_window);
    for never_claimed in ["code", "serial"] {
        lasting(0..3000, || session.next_fails(never_claimed, "55P03"));
    }
    assert_ne!(session.text(COORDINATOR_STATUS), "ok");
    session.confirm("SELECT detail <> '' AND hint <> '' FROM id_gen.health WHERE check_name = 'coordinator'");

    // Its keeper is still trying to reach the coordinator.
    lasting(0..3000, || shard.stop());
    shard.start_again();
    let mut session = impatient(&shard);
    session.next_fails("segment", "55P03");
    session.next_fails("snowflake", "55P03");
    assert_eq!(session.mark("segment"), granted, "it claimed nothing locally");
    session.run("SET id_gen.wait_timeout = '30s'; SET statement_timeout = '200ms'");
    lasting(0..3000, || session.postgres_refuses("SELECT id_next_int64('segment')", "57014"));

    end_outage();
    let mut session = shard.session();
    segments.push(session.next_with_retries("segment"));
    snowflakes.push(session.next_with_retries("snowflake"));
    segments.extend(coordinator.session().next_many("segment", 2000));
    assert_distinct(&segments, 3000);
    assert_distinct(&snowflakes, 102);
    eventually("the check clears", || session.text(COORDINATOR_STATUS) == "ok");
}

#[test]
fn a_hung_first_host_is_passed_over() {
    let coordinator = authority(Cluster::builder());
    let hung = Proxy::to(coordinator.port());
    hung.hang();
    let shard = member(Cluster::builder(), &coordinator_among(&[hung.port(), coordinator.port()]));
    assert!(hung.accepted() > 0);

    let mut session = shard.session();
    assert_eq!(session.next_with_retries("segment"), 1);
    assert!(coordinator.session().next("segment") > 1000);
    assert_eq!(session.text(COORDINATOR_STATUS), "ok");
}

#[test]
fn a_cut_connection_is_made_again_and_a_hung_sync_can_be_cancelled() {
    let coordinator = authority(Cluster::builder());
    let proxy = Proxy::to(coordinator.port());
    let shard = member(Cluster::builder(), &coordinator_among(&[proxy.port()]));
    let mut session = shard.session();
    let mut issued = session.batch_of_each(10);

    proxy.cut();
    session.fails(SYNC, "55P03");
    proxy.hang();
    session.run("SET statement_timeout = '200ms'");
    lasting(0..1800, || session.postgres_refuses(SYNC, "57014"));
    proxy.resume();

    session.run("RESET statement_timeout");
    issued.extend(session.batch_of_each(20_000));
    issued.extend(coordinator.session().batch_of_each(20_000));
    assert_distinct(&issued, 200_000);
}
