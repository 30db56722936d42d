//! An admin's step that a failover could lose, and buffers from before a step.

use crate::setup::members::{authority, impatient, member, primary_and_standby, wait_for_replay};
use id_gen_tests::{Cluster, Signal, assert_distinct, lasting};

/// Each step, with the namespace that it moves.
const STEPS: [(&str, &str); 4] = [
    ("segment", "SELECT id_gen.advance('segment', 500000000)"),
    ("new", "SELECT id_gen.register('new', 'SEGMENT')"),
    ("daily", "SELECT id_gen.register('daily', 'SERIAL')"),
    ("old", "SELECT id_gen.register('old', 'SEGMENT'), id_gen.adopt('legacy', 'id', 'old')"),
];

fn with_streaming_standby() -> (Cluster, Cluster) {
    let primary = authority(Cluster::builder());
    primary.session().run("CREATE TABLE legacy AS SELECT 70000::bigint AS id").next("segment");
    let standby = Cluster::builder().standby_of(&primary);
    primary.session().poll("SELECT count(replay_lsn) = 1 FROM pg_stat_replication");
    (primary, standby)
}

#[test]
fn nothing_is_issued_from_a_step_until_the_standby_has_it() {
    let (primary, standby) = with_streaming_standby();
    primary.configure("id_gen.wait_timeout", "1min");
    let member = member(Cluster::builder(), &primary.conninfo());
    standby.signal_all(Signal::SIGSTOP);
    let mut session = impatient(&primary);
    for (namespace, step) in STEPS {
        session.run(step).next_fails(namespace, "55P03").says("standby");
    }
    impatient(&member).next_fails("segment", "55P03");

    standby.signal_all(Signal::SIGCONT);
    let issue = |server: &Cluster| -> Vec<_> {
        let of =
            |(name, _): (&'static str, _)| server.session().next_many(name, 100).into_iter().map(move |id| (name, id));
        STEPS.into_iter().flat_map(of).collect()
    };
    let mut issued = issue(&primary);
    primary.kill();
    standby.promote();
    standby.session().next("segment");
    standby
        .session()
        .run(STEPS[0].1)
        .prints("SELECT count(*) FROM id_gen.id_namespace WHERE namespace IN ('new', 'daily', 'old')", "3");
    issued.extend(issue(&standby));
    assert_distinct(&issued, 800);
}

#[test]
fn a_silent_standby_holds_up_a_step_no_longer_than_the_timeout() {
    let (primary, standby) = with_streaming_standby();
    primary.configure("id_gen.wait_timeout", "2s");
    standby.signal_all(Signal::SIGSTOP);
    let mut session = primary.session();
    session.run(STEPS[0].1);
    assert_eq!(lasting(1500..4000, || session.next("segment")), 500_000_001);
    lasting(0..1500, || session.next_many("segment", 5000));
    lasting(1500..4000, || session.run("SELECT id_gen.register('own', 'SEGMENT'); SELECT id_next_int64('own')").pid());
    standby.signal_all(Signal::SIGCONT);
}

#[test]
fn a_promoted_standby_drops_its_buffers() {
    let (primary, standby) = primary_and_standby();
    let mut admin = primary.session();
    admin.run(
        "SELECT id_gen.register('cached', 'SEGMENT'); UPDATE id_gen.id_namespace SET cache = 100 WHERE namespace = 'cached';
         CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT id_next_int64('segment'))",
    );
    wait_for_replay(&primary, &standby);
    let mut session = standby.session();
    admin.run("INSERT INTO orders SELECT generate_series(2, 900)");
    assert_eq!(["segment", "code", "cached"].map(|name| session.next_many(name, 3).len()), [3; 3]);
    admin.run("SELECT id_gen.repair(), id_gen.advance('cached', 900)");
    let boundary: i64 = admin.one("SELECT id_gen.rotate_key('code')");
    wait_for_replay(&primary, &standby);
    // Last, so that nothing but the promotion ends this session's quick path.
    session.next_many("cached", 3);
    primary.kill();
    standby.promote();
    assert!(session.next("cached") > 900);
    session.run("INSERT INTO orders SELECT FROM generate_series(1, 1200)");
    assert!(standby.session().next("code") > boundary);
}

#[test]
fn a_detached_member_drops_its_buffers() {
    let coordinator = authority(Cluster::builder());
    let member = member(Cluster::builder(), &coordinator.conninfo());
    assert_eq!(member.session().next("segment"), 1);
    member.configure("id_gen.coordinator", "");
    assert!(member.session().confirm("SELECT id_gen.detach()").next("segment") > 1_000_000);
}

#[test]
fn a_member_repeats_nothing_of_a_namespace_that_is_registered_anew() {
    for follows in ["off", "on"] {
        let coordinator = authority(Cluster::builder());
        let member = member(Cluster::builder().set("id_gen.follow_coordinator", follows), &coordinator.conninfo());
        let (mut admin, mut session) = (coordinator.session(), member.session());
        let mut issued = vec![session.next("segment")];
        admin.run(
            "UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'segment';
             SELECT id_gen.forget('segment'); SELECT id_gen.register('segment', 'SEGMENT')",
        );
        issued.extend(admin.next_many("segment", 1000));
        if follows == "on" {
            let sql = "SELECT incarnation FROM id_gen.id_namespace WHERE namespace = 'segment'";
            session.comes_to_print(sql, &admin.text(sql));
            issued.push(session.next("segment"));
            assert!(issued[1001] > issued[1000], "it has served its old buffer");
        }
        issued.extend(session.next_many("segment", 1000));
        assert_distinct(&issued, 2001);
    }
}
