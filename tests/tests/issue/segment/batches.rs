//! `id_next_batch_int64`.

use crate::setup::segments::{cluster_with_sku, register};
use id_gen_tests::{Cluster, assert_ascending};

#[test]
fn a_batch_is_whole_and_ascending() {
    let (_cluster, mut session) = cluster_with_sku("step => 10");
    assert_eq!(session.text("SELECT id_next_batch_int64('sku', 0) = '{}'::bigint[]"), "t");
    let mut ids = session.next_batch("sku", 1);
    assert_eq!(ids, [1]);
    for size in [1000, 3, 100_000] {
        let batch = session.next_batch("sku", size);
        assert_eq!(batch.len(), size);
        ids.extend(batch);
        ids.push(session.next("sku"));
    }
    assert_ascending(&ids, 101_007);
    assert_eq!(session.text("SELECT array_dims(id_next_batch_int64('sku', 3))"), "[1:3]");

    register(&mut session, "unit", "step => 1");
    assert_eq!(session.next_batch("unit", 100), (1..=100).collect::<Vec<_>>());
    let greatest = "WITH batch AS MATERIALIZED (SELECT id_next_batch_int64('unit', 10000000) AS ids)
                    SELECT cardinality(ids), ids[1], ids[10000000] FROM batch";
    assert_eq!(session.text(greatest), "10000000|101|10000100");
}

#[test]
fn a_refused_batch_uses_up_nothing() {
    let (_cluster, mut session) = cluster_with_sku("max_capacity => 100, step => 10");
    for size in ["-1", "10000001", "9223372036854775807", "NULL"] {
        session.fails(&format!("SELECT id_next_batch_int64('sku', {size})"), "22023");
    }
    session.fails("SELECT id_next_batch_int64('sku', 101)", "2200H").says("sku");
    assert_eq!(session.next_batch("sku", 5), [1, 2, 3, 4, 5]);
    session.fails("SELECT id_next_batch_int64('sku', 96)", "2200H");
    assert_eq!(session.next_batch("sku", 95), (6..=100).collect::<Vec<_>>());
    session.fails("SELECT id_next_batch_int64('sku', 1)", "2200H");
    assert!(session.next_batch("sku", 0).is_empty());
}

#[test]
fn a_refused_batch_claims_no_more_than_a_step() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('near', 'SEGMENT', start_value => 100000, max_capacity => 200000, step => 10)");
    session.fails("SELECT id_next_batch_int64('near', 150000)", "2200H");
    assert_eq!((session.mark("near"), session.next("near")), (100_009, 100_000));
}
