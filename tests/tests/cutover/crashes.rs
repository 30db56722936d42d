//! A crash at any point of a cutover is mended by calling `id_gen.take_over` again.

use super::{HAND_OVER, RESUME, SETTING, TAKE_OVER, assert_issues_nothing, authority, builder, member};
use id_gen_tests::{Cluster, assert_distinct};
use std::thread;

fn crash(server: &Cluster) {
    server.kill();
    server.start_again();
}

#[test]
fn either_server_may_crash_during_the_merge_or_before_the_commit() {
    let old = authority(builder());
    let (new, rival) = (member(&old.conninfo()), member(&old.conninfo()));
    let mut issued = [new.session().batch_of_each(10), old.session().batch_of_each(3000)].concat();
    let claim = "SELECT value FROM id_claim('draft', 'cart')";
    let claimed = old.session().run("SELECT id_next_int64('invoice')").text(claim);
    // The hand-over must be on disk even so.
    old.session().run("SET synchronous_commit = off").confirm(HAND_OVER);

    for victim in [&old, &new] {
        let (mut blocker, mut taker) = (new.session(), new.session());
        blocker.run("BEGIN; LOCK id_gen.id_counter");
        let taking = thread::spawn(move || taker.try_run(TAKE_OVER));
        blocker.wait_for_blocked(1);
        crash(victim);
        drop(blocker);
        assert!(taking.join().unwrap().is_err());
    }
    old.session().confirm(RESUME).confirm(HAND_OVER);

    let mut taker = new.session();
    taker.run("BEGIN").confirm(TAKE_OVER);
    [&old, &new].into_iter().for_each(crash);
    old.session().fails(RESUME, "55000");
    rival.session().fails(TAKE_OVER, "55000").says("call that again");
    new.session().next_fails("segment", "55000");

    new.session().run("SET synchronous_commit = off").confirm(TAKE_OVER);
    crash(&new);
    let mut session = new.session();
    assert_eq!(session.prints(TAKE_OVER, "f").prints(claim, &claimed).next("invoice"), 2);
    rival.configure(SETTING, &new.conninfo());
    issued.extend([session.batch_of_each(3000), rival.session().batch_of_each(3000)].concat());
    assert_distinct(&issued, 45_050);
    assert_issues_nothing(&mut old.session());
}

#[test]
fn a_successors_promoted_standby_grants_for_itself() {
    let old = authority(builder());
    let new = member(&old.conninfo());
    let mut issued = old.session().batch_of_each(3000);
    old.session().confirm(HAND_OVER);
    issued.extend(new.session().confirm(TAKE_OVER).batch_of_each(3000));
    let standby = builder().standby_of(&new);
    standby.session().fails(TAKE_OVER, "25006");
    new.kill();
    standby.promote();
    issued.extend(standby.session().batch_of_each(3000));
    assert_distinct(&issued, 45_000);
}

#[test]
fn a_take_over_that_a_failover_has_lost_skips_the_margin_when_it_is_run_again() {
    let old = authority(builder());
    let new = builder().set(SETTING, &old.conninfo()).set("id_gen.instance_id", "new").start();
    let mut issued = old.session().batch_of_each(100);
    let standby = builder().standby_of(&new);
    standby.stop();
    old.session().confirm(HAND_OVER);
    issued.extend(new.session().confirm(TAKE_OVER).batch_of_each(100));
    new.kill();
    standby.start_again();
    standby.promote();
    issued.extend(standby.session().confirm(TAKE_OVER).batch_of_each(100));
    assert_distinct(&issued, 1500);
}
