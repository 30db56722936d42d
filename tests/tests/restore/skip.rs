//! The margin that a mark leaves after a promotion or a restore.

use crate::setup::members::{assert_margin, authority, wait_for_replay};
use id_gen_tests::{Cluster, Session, assert_distinct, run};

const SKIP: i64 = 200_000;

/// A server whose marks all stand at 1000, but for `unused` and `unused_serial`. Also the first ID of three of them.
fn server_with_marks() -> (Cluster, [(&'static str, i64); 3]) {
    let server = authority(Cluster::builder().set("id_gen.failover_skip", &SKIP.to_string()));
    let mut session = server.session();
    session.run(
        r#"SELECT id_gen.register('small', 'SEGMENT', max_capacity => 101000), id_gen.register('unused', 'SEGMENT'),
                  id_gen.register('unused_serial', 'SERIAL', options => '{"period": "year", "width": 12}'),
                  id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}')"#,
    );
    assert_eq!((session.next("small"), session.next("invoice")), (1, 1));
    let firsts = ["segment", "code", "serial"].map(|namespace| (namespace, session.next(namespace)));
    (server, firsts)
}

/// Checks a copy of `server_with_marks`.
fn assert_skips_once(copy: &Cluster, database: &str, firsts: [(&str, i64); 3]) {
    let mut session = copy.session_as("postgres", database);
    for (namespace, first) in firsts {
        assert_margin(namespace, session.next(namespace) - first - 1000, SKIP);
    }
    let margin = session.next("small") - 1001;
    assert!((4000..=5000).contains(&margin), "{margin} is not four segments, and up to 1% of what remains");
    assert_margin("unused", session.next("unused") - 1, SKIP);
    // The period's mark may have been lost.
    assert_margin("unused_serial", session.next("unused_serial") - firsts[2].1, SKIP);
    assert_eq!(session.next("invoice"), 2);
    assert_eq!(session.run("SELECT id_gen.register('newer', 'SEGMENT')").next("newer"), 1);

    let mark = session.mark("segment");
    copy.kill();
    copy.start_again();
    let skipped = copy.session_as("postgres", database).next("segment") - mark - 1;
    assert!((4000..=8000).contains(&skipped), "a crash has skipped {skipped}, after two segments of 1000");
}

#[test]
fn a_promotion_skips_once() {
    let (primary, firsts) = server_with_marks();
    let standby = Cluster::builder().standby_of(&primary);
    wait_for_replay(&primary, &standby);
    standby.promote();
    assert_skips_once(&standby, "postgres", firsts);
}

#[test]
fn a_restore_skips_once() {
    let (server, firsts) = server_with_marks();
    let dump = server.directory().join("dump");
    run(server.tool("pg_dump").args(["--format=custom", "--file"]).arg(&dump));
    server.new_database("restored", "");
    run(server.tool("pg_restore").args(["--exit-on-error", "--dbname=restored"]).arg(&dump));
    assert_skips_once(&server, "restored", firsts);
}

#[test]
fn the_skip_covers_large_claims_and_spares_later_periods() {
    let primary = Cluster::builder().set("id_gen.failover_skip", "10").start();
    let mut session = primary.session();
    session.run("SELECT id_gen.register('wide', 'SEGMENT', step => 500000), id_gen.register('daily', 'SERIAL')");
    assert_eq!((session.next("wide"), session.next("daily") % 100_000_000), (1, 1));
    let standby = Cluster::builder().fake_clock().standby_of(&primary);
    standby.promote();

    let mut session = standby.session();
    assert_margin("wide", session.next("wide") - 500_001, 4 * 500_000);
    assert_margin("daily", session.next("daily") % 100_000_000 - 1001, 4 * 1000);
    standby.set_clock("+3d");
    assert_eq!(session.next("daily") % 100_000_000, 1, "no ID of this day can have been lost");
}

/// So wide that two runs of `RUN` IDs meet by chance less than once in ten thousand times, in the narrowest counter.
const WIDE_SKIP: i64 = i32::MAX as i64;
const RUN: usize = 100;

/// A server whose counters have each issued one ID, and those IDs.
fn server_with_a_wide_margin() -> (Cluster, [(&'static str, i64); 3]) {
    let server = authority(Cluster::builder().set("id_gen.failover_skip", &WIDE_SKIP.to_string()));
    let firsts = ["segment", "code", "serial"].map(|namespace| (namespace, server.session().next(namespace)));
    (server, firsts)
}

fn first_runs(session: &mut Session, firsts: [(&'static str, i64); 3]) -> Vec<(&'static str, i64)> {
    let mut issued = Vec::new();
    for (namespace, first) in firsts {
        let ids = session.next_many(namespace, RUN);
        assert_margin(namespace, ids[0] - first - 1000, WIDE_SKIP);
        issued.extend(ids.into_iter().map(|id| (namespace, id)));
    }
    issued
}

#[test]
fn two_promotions_from_the_same_marks_skip_differently() {
    let (primary, firsts) = server_with_a_wide_margin();
    let standbys = [(); 2].map(|()| Cluster::builder().standby_of(&primary));
    standbys.iter().for_each(|standby| wait_for_replay(&primary, standby));
    primary.kill();
    let mut issued = Vec::new();
    for standby in &standbys {
        standby.promote();
        issued.extend(first_runs(&mut standby.session(), firsts));
        standby.kill();
    }
    assert_distinct(&issued, 6 * RUN);
}

#[test]
fn a_promotion_a_minute_later_starts_above_all_of_the_earlier_ones_ids() {
    let primary = Cluster::start();
    let names = "FROM generate_series(1, 20) n";
    let next = format!("SELECT id_next_int64('n' || n) {names}");
    primary.session().run(&format!("SELECT id_gen.register('n' || n, 'SEGMENT') {names}")).run(&next);
    let standbys = [(); 2].map(|()| Cluster::builder().fake_clock().standby_of(&primary));
    standbys.iter().for_each(|standby| wait_for_replay(&primary, standby));
    primary.kill();
    standbys[1].set_clock("+1m");
    let [earlier, later] = standbys.map(|standby| {
        standby.promote();
        standby.session().all::<i64>(&next)
    });
    assert!(
        earlier.len() == 20 && earlier.iter().zip(&later).all(|(a, b)| a + 1_000_000 < *b),
        "{earlier:?} {later:?}"
    );
}

#[test]
fn two_restores_of_one_dump_skip_differently() {
    let (server, firsts) = server_with_a_wide_margin();
    let dump = server.directory().join("dump");
    run(server.tool("pg_dump").args(["--format=custom", "--file"]).arg(&dump));
    let mut issued = Vec::new();
    for database in ["first", "second"] {
        let mut session = server.new_database(database, "");
        run(server.tool("pg_restore").args(["--exit-on-error", "--dbname", database]).arg(&dump));
        issued.extend(first_runs(&mut session, firsts));
    }
    assert_distinct(&issued, 6 * RUN);
}
