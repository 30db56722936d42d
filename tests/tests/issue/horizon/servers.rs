//! Restarts, members, standbys and cutovers.

use super::*;

/// Returns the horizon, which has passed every row, and which the next ID exceeds.
#[track_caller]
fn assert_goes_on(session: &mut Session, earlier: i64) -> i64 {
    let horizon: i64 = session.one(HORIZON);
    assert!(horizon >= earlier.max(session.one("SELECT max(id) FROM outbox")), "{horizon} after {earlier}");
    assert!(session.one::<i64>(&format!("{INSERT} RETURNING id")) > horizon);
    session.one(HORIZON)
}

fn member_of(coordinator: &Cluster) -> Cluster {
    let member = builder().set("id_gen.coordinator", &coordinator.conninfo()).start();
    member.session().confirm("SELECT id_gen.sync_namespaces()");
    member
}

#[test]
fn nothing_below_it_is_issued_after_a_give_back_a_crash_or_a_promotion() {
    let (cluster, mut session) = with_outbox(builder());
    let mut horizon = assert_goes_on(session.run(INSERT), 0);
    horizon = assert_goes_on(session.terminate_keepers(), horizon);
    cluster.restart();
    horizon = assert_goes_on(&mut cluster.session(), horizon);
    assert_eq!(horizon, 4);
    cluster.kill();
    cluster.start_again();
    horizon = assert_goes_on(&mut cluster.session(), horizon);

    let standby = builder().set("id_gen.coordinator", &cluster.conninfo()).standby_of(&cluster);
    let mut replica = standby.session();
    replica.fails(HORIZON, "55000").says("standby");
    horizon = horizon.max(replica.next("outbox"));
    cluster.session().fails(HORIZON, "55000").says("may hold a segment");
    replica.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    cluster.kill();
    standby.configure("id_gen.coordinator", "");
    standby.promote();
    replica.fails(HORIZON, "40001");
    assert_goes_on(replica.run("ROLLBACK"), horizon);
}

#[test]
fn a_give_back_that_has_not_committed_does_not_raise_it() {
    let (cluster, mut session) = with_outbox(builder());
    session.run(INSERT).run(
        "CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
             AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
         CREATE TRIGGER pause BEFORE INSERT ON id_gen.id_issue_log FOR EACH ROW
             WHEN (NEW.issue_type = 'SEGMENT_RETURNED') EXECUTE FUNCTION pause();
         SELECT pg_advisory_lock(1)",
    );
    cluster.configure("id_gen.keeper_idle_timeout", "100ms");
    session.wait_for_blocked(1);
    session.prints(HORIZON, "1").run("SELECT pg_advisory_unlock(1)");
    session.poll("SELECT max_id = 1 FROM id_gen.id_segment WHERE namespace = 'outbox'");
    assert_eq!(assert_goes_on(&mut session, 1), 2);
}

#[test]
fn a_members_segment_stops_it_until_that_is_given_up() {
    let (coordinator, mut session) = with_outbox(builder());
    let member = member_of(&coordinator);
    member.session().fails(HORIZON, "55000").says("member");
    member.session().next("other");
    session.run(INSERT).prints(POLL, "1");
    let take = |session: &mut Session| {
        member.session().next("outbox");
        session.fails(HORIZON, "55000").says("may hold a segment");
    };
    take(&mut session);
    member.stop();
    session.prints(POLL, "1");

    member.start_again();
    take(&mut session);
    member.kill();
    member.start_again();
    member.session().next("other");
    session.poll("SELECT holders IS NULL FROM id_gen.id_segment WHERE namespace = 'outbox'").prints(POLL, "1");
    session.fails("SELECT id_horizon('other')", "55000");

    take(&mut session);
    member.kill();
    session.run("SELECT id_gen.purge('members', '1 day')").fails(HORIZON, "55000");
    session.run("SELECT id_gen.purge('members', '0')").prints(POLL, "1");
}

#[test]
fn a_successor_knows_who_holds_segments() {
    let (old, mut session) = with_outbox(builder());
    let horizon: i64 = session.run(INSERT).one(HORIZON);
    let (new, shard) = (member_of(&old), member_of(&old));
    shard.session().next("other");
    let mut successor = new.session();
    let taken = successor.next("outbox");
    session.run("SELECT id_gen.hand_over()");
    successor.run("SELECT id_gen.take_over(); CREATE TABLE outbox (id bigint DEFAULT id_next_int64('outbox'))");
    assert_goes_on(successor.run("INSERT INTO outbox VALUES (1)"), horizon.max(taken));
    successor.fails("SELECT id_horizon('other')", "55000").says("may hold a segment");
}

#[test]
fn a_standby_that_inherits_the_instance_id_is_still_another_server() {
    let (primary, mut session) = with_outbox(builder().set("id_gen.instance_id", "shop"));
    session.run(INSERT).prints(POLL, "1");
    let standby = builder().set("id_gen.coordinator", &primary.conninfo()).standby_of(&primary);
    assert!(standby.session().next("outbox") > 1);
    session.fails(HORIZON, "55000").says("may hold a segment");
    session.run("SELECT id_gen.purge('members', '1 day')").fails(HORIZON, "55000");
    standby.stop();
    session.prints(POLL, "1");
}
