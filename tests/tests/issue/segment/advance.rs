//! `id_gen.advance`.

use crate::setup::segments::{cluster_with_sku, register};
use id_gen_tests::Clients;

#[test]
fn advance_acts_at_once_and_for_good() {
    let (cluster, mut admin) = cluster_with_sku("");
    let mut issuer = cluster.session();
    assert_eq!(issuer.run("BEGIN ISOLATION LEVEL REPEATABLE READ").next("sku"), 1);

    admin.confirm("SELECT id_gen.advance('sku', 500)");
    assert_eq!(issuer.next("sku"), 501, "within the buffered segment");
    admin.run("BEGIN").confirm("SELECT id_gen.advance('sku', 50000)");
    assert_eq!(issuer.next("sku"), 50_001, "before the commit");
    admin.confirm("SELECT id_gen.advance('sku', 1000000)").run("ROLLBACK");
    assert_eq!(issuer.next("sku"), 1_000_001, "after a rollback");

    let mark = admin.mark("sku");
    for past in [1_000_001, 7, 0] {
        admin.confirm(&format!("SELECT NOT id_gen.advance('sku', {past})"));
    }
    assert_eq!((issuer.next("sku"), admin.mark("sku")), (1_000_002, mark));

    admin.confirm("SELECT id_gen.advance(NULL, 1) IS NULL");
    admin.fails("SELECT id_gen.advance('unknown', 1)", "42704");
    admin.run("SELECT id_gen.register('event', 'ULID')").fails("SELECT id_gen.advance('event', 1)", "42809");

    admin.run("BEGIN").confirm("SELECT id_gen.advance('sku', 1000000000)");
    cluster.kill();
    cluster.start_again();
    let next = cluster.session().next("sku");
    assert!((1_000_000_001..1_000_020_000).contains(&next), "{next} after a crash, which skips by the pace alone");
}

#[test]
fn advance_works_inside_a_migration() {
    let (cluster, mut migration) = cluster_with_sku("step => 10");
    migration.run("BEGIN; UPDATE id_gen.id_namespace SET step = 20; SELECT id_gen.advance('sku', 700)");
    assert_eq!(migration.next_many("sku", 100), (701..=800).collect::<Vec<_>>());

    register(&mut migration, "fresh", "");
    assert_eq!(migration.next("fresh"), 1);
    migration.confirm("SELECT id_gen.advance('fresh', 9000)").confirm("SELECT NOT id_gen.advance('fresh', 10)");
    assert_eq!(migration.next("fresh"), 9001);
    register(&mut migration, "unused", "");
    migration.run("SAVEPOINT attempt; SELECT id_gen.advance('unused', 300); ROLLBACK TO attempt; COMMIT");

    let mut later = cluster.session();
    assert!(later.next("sku") > 800 && later.next("fresh") > 9001 && later.next("unused") > 300);
}

#[test]
fn advance_keeps_the_order_under_load() {
    let (cluster, mut admin) = cluster_with_sku("step => 5");
    let clients = Clients::start(&cluster, 4, "SELECT id_next_int64('sku') FROM generate_series(1, 20)");
    for leap in [1, 30, 1000, 1_000_000].repeat(10) {
        let past = admin.next("sku") + leap;
        assert!(admin.run(&format!("SELECT id_gen.advance('sku', {past})")).next("sku") > past);
        clients.wait_for_more(100);
    }
    clients.finish().assert_flawless(4000);
}
