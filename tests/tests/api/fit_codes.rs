//! A CODE passes over the texts that are unfit to print, however it is asked.

use id_gen_tests::{Cluster, Session, assert_ascending, assert_next_code};

/// A few of the list's words, which about one code in 15,000 would hold.
const RUDE: &str = "'(AH01E|CACA|DAMN|DYKE|JERK|SEXY|TWAT|WANK)'";

fn rude_among(session: &mut Session, texts: &str) -> i64 {
    session.one(&format!("SELECT count(*) FROM ({texts}) all_of (text) WHERE text ~ {RUDE}"))
}

#[test]
fn no_way_of_issuing_gives_a_rude_code() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('coupon', 'CODE')");
    assert!(rude_among(&mut session, "SELECT id_encode('coupon', id) FROM generate_series(1, 400000) id") > 0);
    for texts in [
        "SELECT id_next_string('coupon') FROM generate_series(1, 200000)",
        "SELECT id_encode('coupon', id_next_int64('coupon')) FROM generate_series(1, 200000)",
        "SELECT unnest(id_next_batch_string('coupon', 200000))",
        "SELECT id_encode('coupon', unnest(id_next_batch_int64('coupon', 200000)))",
    ] {
        assert_eq!(rude_among(&mut session, texts), 0, "{texts}");
    }
    session.prints("SELECT issued FROM id_gen.stats", "800000");
    assert!((800_400..804_000).contains(&session.next("coupon")));

    session.run("BEGIN; SELECT id_gen.register('new', 'CODE')");
    assert_eq!(rude_among(&mut session, "SELECT id_next_string('new') FROM generate_series(1, 200000)"), 0);
}

#[test]
fn digits_and_a_listed_prefix_still_issue() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        r#"SELECT id_gen.register('pin', 'CODE', options => '{"alphabet": "digits", "length": 16}'),
                  id_gen.register('chess', 'CODE', prefix => 'JERK')"#,
    );
    assert_eq!(session.next_batch("pin", 5000).last(), Some(&5000));
    assert!(session.next_batch("chess", 5000)[4999] < 5100);
}

#[test]
fn an_export_of_more_than_is_fit_burns_no_coupon() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('coupon', 'CODE', max_capacity => 30000)");
    let first = session.next("coupon");
    let mut size = 30_000 - first;
    // Some of these counters are unfit, but for a chance of one in 10^18.
    session.fails(&format!("SELECT id_next_batch_string('coupon', {size})"), "2200H").says("takes none");
    let ids = loop {
        match session.try_all::<i64>(&format!("SELECT unnest(id_next_batch_int64('coupon', {size}))")) {
            Ok(ids) => break ids,
            Err(failure) => assert_eq!(failure.state, "2200H"),
        }
        size -= 1;
    };
    assert_ascending(&ids, 29_800);
    assert_next_code(ids[0], first + 1);
    session.next_fails("coupon", "2200H");
}
