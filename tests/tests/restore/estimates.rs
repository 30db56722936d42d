//! A counter too narrow for the margin skips what its own history says may have been lost.

use crate::setup::members::wait_for_replay;
use id_gen_tests::{Cluster, Session, assert_distinct, run};

const WIDTH: i64 = 100_000;

/// With a yearly number of five digits, which table `tickets` holds.
fn start() -> Cluster {
    let server = Cluster::builder().fake_clock().set("fsync", "off").start();
    server.move_clock_to("2031-03-01 00:00+00");
    server.session().run(
        r#"SELECT id_gen.register('ticket', 'SERIAL', options => '{"period": "year", "width": 5}');
           CREATE TABLE tickets (id bigint PRIMARY KEY DEFAULT id_next_int64('ticket'))"#,
    );
    server
}

fn dump(server: &Cluster) {
    run(server.tool("pg_dump").args(["--format=custom", "--file"]).arg(server.directory().join("dump")));
}

fn restore(server: &Cluster, database: &str) -> Session {
    let session = server.new_database(database, "");
    run(server.tool("pg_restore").args(["--exit-on-error", "--dbname", database]).arg(server.directory().join("dump")));
    session
}

#[test]
fn a_restore_skips_several_times_what_was_issued() {
    let server = start();
    let mut issued = server.session().next_many("ticket", 5000);
    dump(&server);
    issued.extend(server.session().next_many("ticket", 5000));
    issued.extend(restore(&server, "restored").next_many("ticket", 1000));
    assert_distinct(&issued, 11_000);

    let mut advanced = restore(&server, "advanced");
    advanced.run("SELECT id_gen.advance('ticket', 10)");
    assert!(advanced.next("ticket") > issued[9999], "a lower advance has waived the estimate");
}

#[test]
fn the_estimate_is_of_a_stretch_as_long_as_the_lost_one() {
    let server = start();
    let mut session = server.session();
    for day in 1..=30 {
        server.move_clock_to(&format!("2031-04-{day:02} 00:00+00"));
        session.next_batch("ticket", 1000);
    }
    dump(&server);
    let mark = session.one::<i64>("SELECT max(max_id) FROM id_gen.id_segment");
    server.move_clock_to("2031-05-01 00:00+00");
    let skipped = restore(&server, "next_day").next("ticket") % WIDTH - mark;
    assert!((4000..40_000).contains(&skipped), "skipped {skipped} above {mark} for one day");
    server.move_clock_to("2031-06-01 00:00+00");
    restore(&server, "next_month").next_fails("ticket", "55000");
}

#[test]
fn an_estimate_that_does_not_fit_waits_for_an_admin() {
    let server = start();
    server.session().run("INSERT INTO tickets SELECT FROM generate_series(1, 30000)");
    dump(&server);
    let last = *server.session().next_many("ticket", 20_000).last().unwrap();
    for (database, cure, floor) in [
        ("advanced", format!("SELECT id_gen.advance('ticket', {last})"), last),
        ("repaired", "SELECT id_gen.repair()".into(), last - 20_000),
    ] {
        let mut session = restore(&server, database);
        for _ in 0..2 {
            session.next_fails("ticket", "55000").says("was restored");
        }
        session.run("SELECT id_gen.repair(dry_run => true)").next_fails("ticket", "55000");
        assert!(session.run(&cure).next("ticket") > floor);
    }
}

#[test]
fn a_period_that_began_after_the_dump_has_the_pace_of_the_last() {
    let server = start();
    server.session().next_many("ticket", 5000);
    dump(&server);
    server.move_clock_to("2032-01-02 00:00+00");
    let mut issued = server.session().next_many("ticket", 5000);
    issued.extend(restore(&server, "restored").next_many("ticket", 1000));
    assert_distinct(&issued, 6000);
}

#[test]
fn after_a_crash_or_a_promotion_issuing_goes_on_a_tenth_further() {
    let primary = start();
    primary.session().next_many("ticket", 30_000);
    let mark = primary.session().one::<i64>("SELECT max(max_id) FROM id_gen.id_segment");
    let standby = Cluster::builder().fake_clock().standby_of(&primary);
    standby.move_clock_to("2031-03-02 00:00+00");
    wait_for_replay(&primary, &standby);
    primary.kill();
    standby.promote();
    primary.start_again();
    let tenth = (WIDTH - 1 - mark) / 10;
    assert_eq!(primary.session().next("ticket") % WIDTH, mark + tenth + 1);
    let skipped = standby.session().next("ticket") % WIDTH - mark - 1;
    assert!((tenth..=tenth + tenth / 10).contains(&skipped), "skipped {skipped}, and a tenth is {tenth}");
}
