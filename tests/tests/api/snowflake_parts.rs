//! `id_parts`, `id_time` and `id_min_int64`.

use crate::setup::snowflakes::with_flake;
use id_gen_tests::{Cluster, vectors};

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn published_ids_decode() {
    let vectors = vectors("snowflake.tsv");
    let cluster = Cluster::start();
    let mut session = cluster.session();
    let mut named_count = 0;
    for line in vectors.lines().skip(1) {
        let [system, id, epoch_ms, tick_ms, fields, unix_ms, node, sequence] = line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let list = format!("epoch={epoch_ms} tick={tick_ms} {}", fields.replace("node", "worker").replace(':', "="));
        let is_named = ["discord", "twitter", "sonyflake"].contains(&system);
        named_count += usize::from(is_named);
        for layout in [list.as_str()].into_iter().chain(is_named.then_some(system)) {
            let decoded = session.text(&format!(
                "SELECT (extract(epoch FROM issued_at) * 1000)::bigint, datacenter_code * 32 + worker_id, sequence,
                        issued_at = id_time({id}, '{layout}') AND id_min_int64(issued_at, '{layout}') <= {id}
                 FROM id_parts({id}, '{layout}')"
            ));
            assert_eq!(decoded, format!("{unix_ms}|{node}|{sequence}|t"), "{id} as {layout}");
        }
    }
    assert!(named_count >= 3);
}

#[test]
fn id_min_int64_bounds_partitions() {
    let (cluster, mut session) = with_flake(Cluster::builder().fake_clock());
    let id = 1000_i64 << 22 | 3 << 17 | 9 << 12 | 77;
    assert_eq!(session.text(&format!("SELECT * FROM id_parts({id})")), "2024-01-01 00:00:01+00|3|9|77");
    assert_eq!(session.one::<i64>("SELECT id_min_int64('2024-01-01 00:00:01.0009+00')"), 1000 << 22);
    session.confirm(&format!("SELECT id_time('{id}'::text) = id_time({id})"));
    session.confirm("SELECT id_time(NULL::bigint) IS NULL AND id_parts(NULL) IS NULL AND id_min_int64(NULL) IS NULL");
    session.fails("SELECT id_parts(-1)", "22023");

    session.run("CREATE TABLE event (id bigint PRIMARY KEY DEFAULT id_next_int64('flake')) PARTITION BY RANGE (id)");
    let start = session.text("SELECT now() - interval '12 hours'");
    let bound = |day: i32| {
        format!("id_min_int64('{}')", cluster.session().text(&format!("SELECT '{start}'::timestamptz + '{day} days'")))
    };
    let bounds = [0, 1, 2, 3].map(bound);
    for day in 0..3 {
        session.run(&format!(
            "CREATE TABLE day{day} PARTITION OF event FOR VALUES FROM ({}) TO ({})",
            bounds[day],
            bounds[day + 1]
        ));
    }
    for day in 0..3 {
        cluster.set_clock(&format!("+{day}d"));
        assert_eq!(session.text("INSERT INTO event DEFAULT VALUES RETURNING tableoid::regclass"), format!("day{day}"));
    }
    let query = format!("SELECT count(*) FROM event WHERE id >= {} AND id < {}", bounds[1], bounds[2]);
    assert_eq!(session.text(&query), "1");
    let plan = session.text(&format!("EXPLAIN {query}"));
    assert!(plan.contains("day1") && !plan.contains("day0") && !plan.contains("day2"), "{plan}");
}
