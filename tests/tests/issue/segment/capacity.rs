//! Where a namespace starts and ends.

use crate::setup::segments::{cluster_with_sku, register};

#[test]
fn max_capacity_is_the_last_id() {
    let (cluster, mut session) = cluster_with_sku("max_capacity => 10");
    assert_eq!(session.next_many("sku", 10), (1..=10).collect::<Vec<_>>());
    session.next_fails("sku", "2200H").says("sku").says("max_capacity");
    session.fails("SELECT id_next_string('sku')", "2200H");

    let mut admin = cluster.session();
    admin.run("UPDATE id_gen.id_namespace SET max_capacity = 12");
    assert_eq!(session.next_many("sku", 2), [11, 12]);
    session.next_fails("sku", "2200H");
    admin.run("UPDATE id_gen.id_namespace SET max_capacity = NULL");
    assert_eq!(session.next("sku"), 13);

    // A lower capacity binds the IDs that are already buffered.
    admin.run("UPDATE id_gen.id_namespace SET max_capacity = 14");
    assert_eq!(session.next("sku"), 14);
    session.next_fails("sku", "2200H");
    admin.run("UPDATE id_gen.id_namespace SET max_capacity = 15");
    assert_eq!(session.next("sku"), 15);
}

#[test]
fn ids_run_from_start_value_and_never_wrap() {
    let (cluster, mut session) = cluster_with_sku("start_value => 5000");
    assert_eq!(session.next_many("sku", 2), [5000, 5001]);
    register(&mut session, "zero", "start_value => 0");
    assert_eq!(session.next_many("zero", 2), [0, 1]);
    register(&mut session, "single", "start_value => 7, max_capacity => 7");
    assert_eq!(session.next("single"), 7);
    session.next_fails("single", "2200H");

    const MAX: i64 = i64::MAX;
    for (namespace, step) in [("by_one", 1), ("by_many", 1000)] {
        register(&mut session, namespace, &format!("start_value => {}, step => {step}", MAX - 2));
        session.fails(&format!("SELECT id_next_batch_int64('{namespace}', 4)"), "2200H");
        assert_eq!(session.next_many(namespace, 3), [MAX - 2, MAX - 1, MAX]);
        session.next_fails(namespace, "2200H");
    }
    register(&mut session, "advanced", "");
    session.run(&format!("SELECT id_gen.advance('advanced', {MAX} - 1)"));
    assert_eq!(session.next_batch("advanced", 1), [MAX]);
    session.next_fails("advanced", "2200H");

    cluster.restart();
    for namespace in ["by_one", "by_many", "advanced", "single"] {
        cluster.session().next_fails(namespace, "2200H");
    }
}
