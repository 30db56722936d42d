//! Never twice and in order, whatever the callers' transactions do.

use crate::setup::segments::{cluster_with_sku, register};
use id_gen_tests::{Clients, assert_ascending};

#[test]
fn a_rollback_gives_no_id_back() {
    let (cluster, mut first) = cluster_with_sku("step => 2");
    let mut second = cluster.session();
    let mut ids = first.run("BEGIN").next_many("sku", 3);
    first.run("ROLLBACK");
    for _ in 0..3 {
        ids.extend([second.next("sku"), first.next("sku")]);
    }
    assert_eq!(ids, [1, 2, 3, 4, 5, 6, 7, 8, 9]);

    ids.extend(first.run("BEGIN; SAVEPOINT attempt").next_many("sku", 100));
    ids.push(first.run("ROLLBACK TO attempt").next("sku"));
    first.postgres_refuses("SELECT 1 / 0", "22012");
    ids.push(first.run("ROLLBACK").next("sku"));
    assert_ascending(&ids, 111);
}

#[test]
fn an_open_transaction_holds_up_no_other_issuer() {
    // The capacity keeps the segments small.
    let (cluster, mut idle) = cluster_with_sku("step => 10, max_capacity => 2000");
    let mut ids = vec![idle.run("BEGIN").next("sku")];
    let mut busy = cluster.session();
    ids.extend(busy.next_many("sku", 1000));
    busy.confirm("SELECT count(*) >= 100 FROM id_gen.id_issue_log WHERE issue_type = 'SEGMENT_ALLOCATED'");
    ids.push(idle.next("sku"));
    assert_ascending(&ids, 1002);
}

#[test]
fn sixty_four_sessions_share_a_step_of_one() {
    let (cluster, mut session) = cluster_with_sku("step => 1");
    let clients = Clients::start(&cluster, 64, "SELECT id_next_int64('sku') FROM generate_series(1, 5)");
    clients.wait_for_more(10_000);
    clients.finish().assert_flawless(10_000);

    register(&mut session, "mixed", "step => 1");
    let singles_and_batches =
        "SELECT id_next_int64('mixed') UNION ALL SELECT unnest(id_next_batch_int64('mixed', (random() * 300)::int))";
    let clients = Clients::start(&cluster, 16, singles_and_batches);
    clients.wait_for_more(200_000);
    clients.finish().assert_flawless(200_000);
}

#[test]
fn concurrent_clients_fill_a_primary_key() {
    let (cluster, mut session) = cluster_with_sku("prefix => 'sku'");
    assert_eq!(session.text("SELECT id_next_string('sku'), id_next_int64('sku')"), "sku_1|2");
    session.run("CREATE UNLOGGED TABLE product (id bigint PRIMARY KEY DEFAULT id_next_int64('sku'))");
    let clients = Clients::start(&cluster, 8, "INSERT INTO product SELECT FROM generate_series(1, 50) RETURNING id");
    clients.wait_for_more(20_000);
    let seen = clients.finish();
    seen.assert_flawless(20_000);
    assert_eq!(session.one::<i64>("SELECT count(*) FROM product"), seen.ids.len() as i64);

    register(&mut session, "bare", "start_value => 42");
    assert_eq!(session.text("SELECT id_next_string('bare')"), "42");
    let by_row =
        "SELECT string_agg(id_next_string(name), ' ') FROM unnest('{bare,other,NULL,bare,other}'::text[]) name";
    register(&mut session, "other", "prefix => 'o'");
    assert_eq!(session.text(by_row), "43 o_1 44 o_2");
}
