//! `synchronous_standby_names` with `synchronous_commit = local`: grants wait for the standby, and other writes do not.

use crate::setup::members::{authority, impatient, wait_for_replay};
use id_gen_tests::{Cluster, assert_distinct};

#[test]
fn a_failover_keeps_every_grant_and_only_the_numbers_that_asked_for_it() {
    let primary = authority(Cluster::builder().set("id_gen.failover_skip", "0").set("synchronous_commit", "local"));
    let mut session = primary.session();
    session.run(r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}')"#);
    let standby = Cluster::builder().standby_of(&primary);
    primary.configure("synchronous_standby_names", "standby");
    let mut issued = session.batch_of_each(5000);
    session.prints("BEGIN; SET LOCAL synchronous_commit = on; SELECT id_next_int64('invoice'); COMMIT", "1");
    wait_for_replay(&primary, &standby);

    standby.stop();
    assert_eq!(session.next("invoice"), 2);
    let mut waiter = impatient(&primary);
    // Far more than any margin would hide.
    waiter.fails("SELECT id_next_batch_int64('segment', 10000000)", "55P03");
    primary.kill();
    standby.start_again();
    standby.promote();
    standby.configure("synchronous_standby_names", "");

    issued.extend(standby.session().batch_of_each(5000));
    assert_distinct(&issued, 50_000);
    assert_eq!(standby.session().next("invoice"), 2, "the number that was committed locally is issued again");
}
