//! `id_reserve`, batches of texts and UUIDs, and `id_describe`.

use crate::setup::segments::cluster_with_sku;
use id_gen_tests::{Cluster, GENERATORS, assert_ascending, assert_distinct};

#[test]
fn a_billion_ids_come_as_a_few_ranges() {
    let (cluster, mut session) = cluster_with_sku("");
    session.prints("SELECT * FROM id_reserve('sku', 10)", "1|10").prints("SELECT * FROM id_reserve('sku', 0)", "");
    session.prints("SELECT * FROM id_reserve('sku', 1000000000)", "11|1000000010");
    session.prints("SELECT id_next_int64('sku'), issued FROM id_gen.stats", "1000000011|1000000010");
    for size in ["-1", "1000000001", "NULL"] {
        session.fails(&format!("SELECT * FROM id_reserve('sku', {size})"), "22023");
    }

    let member = Cluster::builder().set("id_gen.coordinator", &cluster.conninfo()).start();
    member.session().confirm("SELECT id_gen.sync_namespaces()");
    let ids = "SELECT generate_series(first_id, last_id) FROM id_reserve('sku', 777)";
    let work =
        |_, session: &mut id_gen_tests::Session| (0..10).flat_map(|_| session.all::<i64>(ids)).collect::<Vec<_>>();
    let each = [&cluster, &member].map(|server| server.all_at_once(3, work)).concat();
    each.iter().for_each(|ids| assert_ascending(ids, 7770));
    assert_distinct(&each.concat(), 6 * 7770);
}

#[test]
fn a_request_for_more_than_remains_spends_nothing() {
    let (cluster, mut session) = cluster_with_sku("step => 100, max_capacity => 1000");
    let member = Cluster::builder().set("id_gen.coordinator", &cluster.conninfo()).start();
    let mut shard = member.session();
    shard.confirm("SELECT id_gen.sync_namespaces()").prints("SELECT * FROM id_reserve('sku', 10)", "1|10");
    session.prints("SELECT * FROM id_reserve('sku', 800)", "101|900");
    // By the member's own mark, 990 remain.
    for call in ["* FROM id_reserve", "id_next_batch_int64", "id_next_batch_string"] {
        shard.fails(&format!("SELECT {call}('sku', 500)"), "2200H");
    }
    shard.prints("SELECT * FROM id_reserve('sku', 90)", "11|100");
}

#[test]
fn each_generator_gives_the_batches_that_it_describes() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.register_every_generator();
    for (name, results) in GENERATORS {
        let described = results.join(",").replace("int64", "bigint").replace("string", "text");
        let sql = format!("SELECT generator, results, status, audit FROM id_describe('{name}')");
        session.prints(&sql, &format!("{}|{{{described}}}|ENABLED|f", name.to_uppercase()));
        for result in ["string", "uuid"] {
            let batch = |size| format!("SELECT unnest(id_next_batch_{result}('{name}', {size}))::text");
            if results.contains(&result) {
                assert_distinct(&session.all::<String>(&batch(3000)), 3000);
                session.prints(&batch(0), "").fails(&batch(1_000_001), "22023");
            } else {
                session.fails(&batch(1), "42809");
            }
        }
        if name != "segment" {
            session.fails(&format!("SELECT * FROM id_reserve('{name}', 1)"), "42809");
        }
    }
    assert_ascending(&session.all::<String>("SELECT unnest(id_next_batch_uuid('uuidv7', 5000))::text"), 5000);
    session.prints("SELECT cardinality(id_next_batch_string('ulid', 1000000))", "1000000");
}

#[test]
fn they_obey_usage_role_audit_and_status() {
    let (_cluster, mut session) = cluster_with_sku("prefix => 's', audit => true");
    session.run(
        "CREATE ROLE app; CREATE ROLE other; SELECT id_gen.register('key', 'UUIDV7', audit => true);
         UPDATE id_gen.id_namespace SET usage_role = 'app'",
    );
    let calls = ["* FROM id_reserve('sku', 5)", "id_next_batch_string('sku', 3)", "id_next_batch_uuid('key', 2)"]
        .map(|call| format!("SELECT {call}"));
    for call in &calls {
        session.run("SET ROLE other").fails(call, "42501");
        session.run("SET ROLE app").run(call);
    }
    session.run("SET ROLE other").fails("SELECT id_describe('sku')", "42501");
    session.run("RESET ROLE").prints(
        "SELECT issued_value || ' ' || last_id FROM id_gen.id_issue_log
         WHERE issue_type = 'SUCCESS' AND namespace = 'sku' ORDER BY created_at",
        "1..5 5\ns_6..s_8 8",
    );
    session.prints("SELECT count(*) FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS' AND namespace = 'key'", "1");
    session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED'").run("SET ROLE app");
    calls.iter().for_each(|call| _ = session.fails(call, "55000"));
    session.prints("SELECT status, audit, period_ends_at FROM id_describe('sku')", "DISABLED|t|");
}

#[test]
fn a_period_ends_when_its_zones_next_day_begins() {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-03-09 12:00+00");
    let mut session = cluster.session();
    for (number, (generator, options, end)) in [
        ("SERIAL", r#"{"time_zone": "America/New_York"}"#, "2031-03-10 04:00:00"),
        ("SERIAL", r#"{"period": "month", "time_zone": "Asia/Kolkata"}"#, "2031-03-31 18:30:00"),
        ("GAPLESS", r#"{"period": "year"}"#, "2032-01-01 00:00:00"),
        ("GAPLESS", r#"{"period": "never"}"#, ""),
        ("BUSINESS", "{}", "2031-03-10 00:00:00"),
    ]
    .into_iter()
    .enumerate()
    {
        session.run(&format!("SELECT id_gen.register('n{number}', '{generator}', options => '{options}')"));
        session.prints(&format!("SELECT period_ends_at AT TIME ZONE 'UTC' FROM id_describe('n{number}')"), end);
    }
}
