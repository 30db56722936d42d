//! The margin that a mark leaves after a promotion or a restore.

use crate::setup::{authority, wait_for_replay};
use id_gen_tests::{Cluster, run};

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
        assert_eq!(session.next(namespace), first + 1000 + SKIP, "{namespace}");
    }
    assert_eq!(session.next("small"), 2001, "1% of what remains");
    assert_eq!(session.next("unused"), 1 + SKIP);
    assert_eq!(session.next("unused_serial"), firsts[2].1 + SKIP, "the period's mark may have been lost");
    assert_eq!(session.next("invoice"), 2);
    assert_eq!(session.run("SELECT id_gen.register('newer', 'SEGMENT')").next("newer"), 1);

    let mark = session.mark("segment");
    copy.kill();
    copy.start_again();
    assert_eq!(copy.session_as("postgres", database).next("segment"), mark + 1);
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
    assert_eq!(session.next("wide"), 500_000 + 4 * 500_000 + 1);
    assert!(session.next("daily") % 100_000_000 > 10);
    standby.set_clock("+3d");
    assert_eq!(session.next("daily") % 100_000_000, 1, "no ID of this day can have been lost");
}
