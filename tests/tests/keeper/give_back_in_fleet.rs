//! What a coordinator gives back, beside members, standbys and copies.

use crate::setup::members::{assert_margin, authority, member, primary_and_standby, wait_for_replay};
use id_gen_tests::{Cluster, coordinator_among, run};

#[test]
fn a_member_s_segment_is_never_given_back() {
    let central = authority(Cluster::builder());
    let shard = member(Cluster::builder(), &coordinator_among(&[central.port()]));
    let (mut here, mut there) = (central.session(), shard.session());
    assert_eq!([here.next("segment"), there.next("segment")], [1, 1001]);
    assert_eq!(here.terminate_keepers().mark("segment"), 2000);
    assert_eq!(here.next("segment"), 2, "a buffer that cannot be given back stays open");

    // The member's segment now lies between the current and the prefetched one.
    here.next_many("segment", 800);
    here.poll("SELECT max_id > 2000 FROM id_gen.id_segment WHERE namespace = 'segment'");
    central.restart();
    assert_eq!(central.session().next("segment"), 2001);

    // A member gives nothing back, and is granted what the coordinator did, above its own advance.
    central.restart();
    shard.restart();
    let mut there = shard.session();
    assert_eq!([central.session().mark("segment"), there.mark("segment")], [2001, 2000]);
    assert_eq!(there.run("SELECT id_gen.advance('segment', 2500)").next("segment"), 2501);
    assert_eq!(central.session().next("segment"), 3501);
}

#[test]
fn a_standby_takes_what_was_given_back_and_its_margin_stays_spent() {
    let (primary, standby) = primary_and_standby();
    primary.configure("synchronous_standby_names", "standby");
    assert_eq!(primary.session().next("segment"), 1);
    primary.restart();
    // Or a grant could time out while it waits for the standby, and leave a gap.
    primary.session().poll("SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync'");
    wait_for_replay(&primary, &standby);
    assert_eq!([standby.session().next("segment"), primary.session().next("segment")], [2, 1002]);
    primary.stop();

    standby.promote();
    let mut session = standby.session();
    session.prints("SELECT max_id, step FROM id_gen.id_segment WHERE namespace = 'segment'", "1002|1000");
    let first = session.next("segment");
    assert_margin("the promotion", first - 1003, 1_000_000);
    standby.restart();
    assert_eq!(standby.session().next("segment"), first + 1);
}

#[test]
fn a_copy_goes_on_from_the_last_id_and_a_restore_skips_its_margin() {
    let cluster = Cluster::start();
    assert_eq!(
        cluster.new_database("original", "").run("CREATE EXTENSION id_gen").register_granted().next("segment"),
        1
    );
    assert_eq!(cluster.new_database("copy", "TEMPLATE original").next("segment"), 2);

    let dump = cluster.directory().join("dump");
    run(cluster.tool("pg_dump").args(["-Fc", "original", "-f"]).arg(&dump));
    assert_eq!(cluster.session_as("postgres", "original").next("segment"), 2);
    let mut restored = cluster.new_database("restored", "");
    run(cluster.tool("pg_restore").args(["-d", "restored"]).arg(&dump));
    let first = restored.next("segment");
    assert_margin("the restore", first - 2, 1_000_000);
    assert_eq!(restored.terminate_keepers().next("segment"), first + 1);
}
