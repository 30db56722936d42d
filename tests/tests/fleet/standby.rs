//! Hot standbys issue through their primary.

use crate::setup::members::{COORDINATOR_STATUS, SETTING, authority, primary_and_standby, wait_for_replay};
use id_gen_tests::{Cluster, GRANTED, Proxy, assert_distinct, coordinator_among, eventually};

#[test]
fn a_hot_standby_issues_once_its_primary_is_its_coordinator() {
    let primary = authority(Cluster::builder());
    let mut writer = primary.session();
    writer.run(
        "SELECT id_gen.register('invoice', 'GAPLESS'), id_gen.register('ulid', 'ULID'),
                id_gen.register('audited.segment', 'SEGMENT', audit => true),
                id_gen.register('audited.ulid', 'ULID', audit => true)",
    );
    let mut issued = writer.batch_of_each(100);
    let standby = Cluster::builder().standby_of(&primary);
    let mut reader = standby.session();
    for namespace in GRANTED {
        reader.next_fails(namespace, "25006").says(namespace);
    }
    reader.fails("SELECT id_next_string('audited.ulid')", "25006");
    assert_eq!(reader.text("SELECT id_next_string('ulid')").len(), 26);

    standby.configure(SETTING, &primary.conninfo());
    eventually("the standby issues", || reader.try_next("segment").is_ok());
    for _ in 0..2 {
        issued.extend(reader.batch_of_each(3000));
        issued.extend(writer.batch_of_each(3000));
    }
    standby.kill();
    standby.start_again();
    let mut reader = standby.session();
    issued.extend(reader.batch_of_each(3000));
    assert_distinct(&issued, 75_000);
    reader.next_fails("invoice", "25006");
    assert_eq!(reader.text(COORDINATOR_STATUS), "ok");

    reader.run("SET id_gen.request_id = 'from-standby'");
    let values = ["segment", "ulid"].map(|kind| reader.text(&format!("SELECT id_next_string('audited.{kind}')")));
    let logged = "SELECT issued_value FROM id_gen.id_issue_log
                  WHERE issue_type = 'SUCCESS' AND request_id = 'from-standby' ORDER BY namespace";
    assert_eq!(writer.all::<String>(logged), values);

    writer.run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'segment'");
    wait_for_replay(&primary, &standby);
    reader.next_fails("segment", "55000");
}

#[test]
fn a_primary_that_lists_itself_is_the_authority() {
    let (primary, standby) = primary_and_standby();
    let mut writer = primary.session();
    writer.run("BEGIN; SELECT id_gen.register('fresh', 'SEGMENT')");
    let mut ids = writer.next_many("fresh", 10);
    writer.run("COMMIT");
    wait_for_replay(&primary, &standby);
    ids.extend(standby.session().next_many("fresh", 2000));
    ids.extend(writer.next_many("fresh", 2000));
    assert_distinct(&ids, 4010);

    assert_eq!(writer.text("SELECT role FROM id_gen.id_membership"), "authority");
    assert_eq!(writer.text(COORDINATOR_STATUS), "ok");
    primary.configure(SETTING, "");
    primary.restart();
    assert!(primary.session().next("fresh") > *ids.iter().max().unwrap(), "it needs no detach");
}

#[test]
fn a_standby_refuses_a_coordinator_that_its_primary_does_not_share() {
    let [primary, stranger] = [(); 2].map(|()| Cluster::start());
    for server in [&primary, &stranger] {
        server.session().run("SELECT id_gen.register('segment', 'SEGMENT')");
    }
    let standby = Cluster::builder().set(SETTING, &stranger.conninfo()).standby_of(&primary);
    assert_eq!(primary.session().next("segment"), 1);
    standby.session().next_fails("segment", "55000").says("coordinator");
}

#[test]
fn a_call_outlasts_a_promotion_in_the_middle_of_connecting() {
    let primary = authority(Cluster::builder());
    let standby = Cluster::builder().standby_of(&primary);
    let way = Proxy::to(primary.port());
    way.hang();
    standby.configure(SETTING, &(coordinator_among(&[way.port(), standby.port()]) + " connect_timeout=60"));
    let mut session = standby.session();
    let call = std::thread::spawn(move || session.run("SET id_gen.wait_timeout = '60s'").try_next("segment"));
    standby.session().poll("SELECT count(*) = 1 FROM pg_stat_activity WHERE query LIKE 'SELECT id_next%'");
    eventually("the keeper waits for the first host", || way.accepted() > 0);
    standby.promote();
    way.cut();
    assert!(call.join().unwrap().unwrap() > 0);
}
