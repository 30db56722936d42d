//! Dated running numbers under a clock that the test moves.

use id_gen_tests::{Clients, Cluster, Session, assert_distinct};

const NEXT: &str = "SELECT id_next_string('serial')";

fn with_serial(cluster: &Cluster, options: &str) -> Session {
    let mut session = cluster.session();
    session.run(&format!("SELECT id_gen.register('serial', 'SERIAL', prefix => 'SO', options => '{options}')"));
    session
}

#[test]
fn the_day_is_the_namespaces_whatever_the_sessions_time_zone() {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-04-29 20:30+00");
    for (number, (zone, day)) in [("UTC", "20310429"), ("Asia/Tokyo", "20310430")].into_iter().enumerate() {
        for generator in ["serial", "gapless", "business"] {
            let name = format!("{generator}.{number}");
            cluster.session().run(&format!(
                r#"SELECT id_gen.register('{name}', '{generator}', CASE '{name}' WHEN 'business.1' THEN 'JP' END, options => '{{"time_zone": "{zone}"}}')"#
            ));
            for session_zone in ["UTC", "Asia/Tokyo"] {
                let sql = format!(r"SELECT substring(id_next_string('{name}') FROM '\d{{8}}')");
                cluster.session().run(&format!("SET timezone = '{session_zone}'")).prints(&sql, day);
            }
        }
    }
    for zone in ["Mars/Olympus", "UTC+8"] {
        let sql = format!(r#"SELECT id_gen.register('bad', 'SERIAL', options => '{{"time_zone": "{zone}"}}')"#);
        cluster.session().fails(&sql, "22023").says(zone);
    }
}

#[test]
fn each_local_day_starts_at_one_also_when_daylight_saving_changes() {
    let cluster = Cluster::builder().fake_clock().start();
    let mut session = with_serial(&cluster, r#"{"time_zone": "America/New_York", "width": 4}"#);
    for (instant, number) in [
        ("2031-03-08 23:58-05", "SO203103080001"),
        // A day of 23 hours.
        ("2031-03-09 00:00:01-05", "SO203103090001"),
        ("2031-03-09 23:58-04", "SO203103090002"),
        ("2031-03-10 00:00:01-04", "SO203103100001"),
        // A day of 25 hours, in which half past one comes twice.
        ("2031-11-02 00:00:01-04", "SO203111020001"),
        ("2031-11-02 01:30-04", "SO203111020002"),
        ("2031-11-02 01:30-05", "SO203111020003"),
        ("2031-11-02 23:58-05", "SO203111020004"),
        ("2031-11-03 00:00:01-05", "SO203111030001"),
    ] {
        cluster.move_clock_to(instant);
        session.prints(NEXT, number);
    }
}

#[test]
fn an_earlier_day_continues_and_a_crash_repeats_nothing() {
    let cluster = Cluster::builder().fake_clock().start();
    with_serial(&cluster, "{}");
    let mut issued: Vec<i64> = Vec::new();
    for (round, day) in [20310429, 20310430, 20310429, 20310430, 20310429, 20310430, 20310429].into_iter().enumerate() {
        cluster.move_clock_to(&format!("{day} 12:00+00"));
        let day_start = day * 100_000_000;
        let last = issued.iter().copied().filter(|id| id / 100_000_000 == day).max();
        let ids = cluster.session().next_many("serial", 1500);
        match last {
            None => assert_eq!(ids[0], day_start + 1),
            Some(last) => assert!(ids[0] > last && ids[1499] / 100_000_000 == day, "{} came after {last}", ids[0]),
        }
        issued.extend(ids);
        if round == 3 {
            let clients = Clients::start(&cluster, 2, "SELECT id_next_int64('serial') FROM generate_series(1, 100)");
            clients.wait_for_more(5000);
            cluster.kill();
            issued.extend(clients.finish().ids);
            cluster.start_again();
        }
    }
    assert_distinct(&issued, 15_500);
}

#[test]
fn midnight_under_load_fails_no_call_and_repeats_nothing() {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-04-01 12:00+00");
    with_serial(&cluster, "{}");
    let clients = Clients::start(&cluster, 4, "SELECT id_next_int64('serial') FROM generate_series(1, 50)");
    for day in 2..=6 {
        clients.wait_for_more(2000);
        cluster.move_clock_to(&format!("2031-04-{day} 00:00:01+00"));
    }
    clients.wait_for_more(2000);
    let seen = clients.finish();
    assert!(seen.failures.is_empty(), "{:?}", seen.failures);
    assert_distinct(&seen.ids, 12_000);
    assert_eq!(seen.ids.iter().filter(|id| *id % 100_000_000 == 1).count(), 6);
}

#[test]
fn a_full_width_fails_until_the_next_period() {
    let cluster = Cluster::builder().fake_clock().start();
    let mut session = cluster.session();
    for generator in ["serial", "gapless"] {
        for (period, digits, same_period, next_period, next_digits) in [
            ("day", "20310429", "2031-04-29 23:58", "2031-04-30", "20310430"),
            ("month", "203104", "2031-04-30 23:58", "2031-05-01", "203105"),
            ("year", "2031", "2031-12-31 23:58", "2032-01-01", "2032"),
        ] {
            cluster.move_clock_to("2031-04-29 12:00");
            let name = format!("{generator}.{period}");
            let options = format!(r#"{{"period": "{period}", "width": 2}}"#);
            session.run(&format!("SELECT id_gen.register('{name}', '{generator}', options => '{options}')"));
            let all: Vec<i64> = (1..=99).map(|counter| format!("{digits}{counter:02}").parse().unwrap()).collect();
            assert_eq!(session.next_many(&name, 99), all);
            session.next_fails(&name, "2200H").says(&name);
            cluster.move_clock_to(same_period);
            session.next_fails(&name, "2200H");
            cluster.move_clock_to(&format!("{next_period} 00:00:01"));
            session.prints(&format!("SELECT id_next_string('{name}')"), &format!("{next_digits}01"));
        }
    }
}

#[test]
fn advance_takes_a_whole_number_or_todays_counter() {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-04-29 12:00");
    let mut session = with_serial(&cluster, "{}");
    session.prints(NEXT, "SO2031042900000001");
    session.confirm("SELECT id_gen.advance('serial', 500)");
    assert!(session.next("serial") > 2_031_042_900_000_500);
    session.confirm("SELECT id_gen.advance('serial', 2031042900012345)");
    assert!(session.next("serial") > 2_031_042_900_012_345);
    session.prints("SELECT id_gen.advance('serial', 2031042900000007)", "f");
    cluster.move_clock_to("2031-04-30 12:00");
    session.prints(NEXT, "SO2031043000000001");
}
