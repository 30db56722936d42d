//! Named and custom layouts, and the datacenter bits.

use crate::setup::snowflakes::{registration, server_clock_ms, with_flake};
use id_gen_tests::{Cluster, assert_ascending, eventually};

#[test]
fn every_layout_issues_what_it_reads_back() {
    let (_cluster, mut session) = with_flake(Cluster::builder());
    for (namespace, layout, epoch_ms, tick_ms, time_shift) in [
        ("default", "default", 1_704_067_200_000, 1, 22),
        ("js53", "js53", 1_704_067_200_000, 1, 12),
        ("twitter", "twitter", 1_288_834_974_657, 1, 22),
        ("discord", "discord", 1_420_070_400_000, 1, 22),
        ("sonyflake", "sonyflake", 1_409_529_600_000, 10, 24),
        ("custom", "epoch=1600000000000 tick=4 time=40 sequence=9 datacenter=2 worker=3", 1_600_000_000_000, 4, 14),
    ] {
        session.confirm(&registration(namespace, layout));
        let before_ms = server_clock_ms(&mut session);
        let mut ids = session.next_many(namespace, 600);
        ids.extend(session.next_batch(namespace, 600));
        assert_ascending(&ids, 1200);

        let id = ids[1199];
        let unix_ms = (id >> time_shift) * tick_ms + epoch_ms;
        assert!((before_ms - tick_ms..=server_clock_ms(&mut session)).contains(&unix_ms), "{layout}: {id}");
        session.confirm(&format!(
            "SELECT extract(epoch FROM issued_at) * 1000 = {unix_ms} AND issued_at = id_time({id}, '{layout}')
                    AND (issued_at, datacenter_code, worker_id, sequence)
                      = (SELECT e.issued_at, e.datacenter_code, e.worker_id, e.sequence FROM id_gen.explain('{namespace}', {id}) e)
             FROM id_parts({id}, '{layout}')"
        ));
    }
    session.confirm("SELECT id_next_int64('js53') < 2 ^ 53");

    session.confirm(&registration("spelled", "epoch=1704067200000 tick=1 time=41 datacenter=5 worker=5 sequence=12"));
    let in_turn = ["spelled", "default", "spelled", "flake"].map(|namespace| session.next(namespace));
    assert_ascending(&in_turn, 4);
    assert_eq!(session.text("SELECT count(*), count(DISTINCT layout) FROM id_gen.id_worker"), "6|6");
}

#[test]
fn a_bad_layout_is_refused_with_its_cause() {
    let (_cluster, mut session) = with_flake(Cluster::builder());
    let tomorrow = format!("epoch={} time=41 worker=5 sequence=12", server_clock_ms(&mut session) + 86_400_000);
    for (layout, cause) in [
        (tomorrow.as_str(), "in the future"),
        ("epoch=0 time=30 worker=5 sequence=12", "used up"),
        ("time=42 datacenter=5 worker=6 sequence=12", "65 bits"),
        ("time=41 rack=5 sequence=12", "unknown field \"rack\""),
        ("time=41 worker=5 worker=5 sequence=12", "\"worker\" is repeated"),
        ("time=41 worker=5", "needs the fields"),
        ("worker=5 time=41 sequence=12", "highest"),
        ("tick=0 time=41 sequence=12", "\"tick\" must be"),
        ("time=many sequence=12", "\"time\" must be"),
        ("instagram", "no layout has that name"),
    ] {
        session.fails(&registration("bad", layout), "22023").says(cause);
    }
    session.fails("SELECT id_time(1, 'time=41 rack=5 sequence=12')", "22023").says("rack");
    assert_eq!(session.text("SELECT count(*) FROM id_gen.id_namespace"), "1");
}

#[test]
fn time_bits_end_without_a_wrap() {
    let (cluster, mut session) = with_flake(Cluster::builder().fake_clock());
    let end_ms = server_clock_ms(&mut session) + 600_000;
    // The second layout has 64 bits, so its time ends at the sign bit.
    let layouts = [("short", "time=20 worker=5 sequence=12", 37), ("wide", "time=21 worker=21 sequence=22", 63)];
    for (namespace, fields, _) in layouts {
        session.confirm(&registration(namespace, &format!("epoch={} {fields}", end_ms - (1 << 20))));
    }

    let mut issued = layouts.map(|(namespace, ..)| session.next_many(namespace, 2));
    cluster.move_clock_to_ms(end_ms - 2000);
    eventually("both layouts have ended", || {
        let results = layouts.map(|(namespace, ..)| session.try_next(namespace));
        for (ids, result) in issued.iter_mut().zip(&results) {
            match result {
                Ok(id) => ids.push(*id),
                Err(failure) => {
                    assert!(failure.state == "2200H" && server_clock_ms(&mut session) >= end_ms, "{failure:?}")
                }
            }
        }
        results.iter().all(Result::is_err)
    });
    for (ids, (namespace, _, bits)) in issued.iter().zip(layouts) {
        assert_ascending(ids, 2);
        assert!(ids.iter().all(|id| *id > 0 && id >> bits == 0), "{ids:?}");
        session.fails(&format!("SELECT id_next_batch_int64('{namespace}', 2)"), "2200H").says(namespace);
    }
    assert!(session.next("flake") > 0);
}

#[test]
fn the_datacenter_code_goes_into_ids_and_leases() {
    let settings = Cluster::builder().set("id_gen.datacenter_code", "21").set("id_gen.region_code", "eu-north");
    let (_cluster, mut session) = with_flake(settings.set("id_gen.instance_id", "db7"));
    let id = session.next("flake");
    assert_eq!(id >> 17 & 31, 21);
    assert_eq!(session.text(&format!("SELECT datacenter_code FROM id_parts({id})")), "21");
    assert_eq!(session.text("SELECT datacenter_code, region_code FROM id_gen.id_worker"), "21|eu-north");
    session.confirm("SELECT instance_id LIKE 'db7_postgres' FROM id_gen.id_worker");

    for (namespace, layout) in [("none", "js53"), ("narrow", "time=41 datacenter=4 worker=5 sequence=12")] {
        session.confirm(&registration(namespace, layout)).next_fails(namespace, "22023").says(namespace).says("21");
    }
}

#[test]
fn a_wait_for_a_long_tick_ends_by_the_timeout() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(r#"SELECT id_gen.register('slow', 'SNOWFLAKE', options => '{"layout": "tick=1000 time=40 worker=5 sequence=1"}')"#);
    session.next("slow");
    session
        .run("SET id_gen.wait_timeout = '20ms'")
        .fails("SELECT id_next_batch_int64('slow', 10)", "55P03")
        .says("tick");
}
