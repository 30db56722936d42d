//! Keys made from parts, and events that are handled once.

use id_gen_tests::{Cluster, assert_distinct};

#[test]
fn different_parts_make_different_keys() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    let lists = ["'ab', 'c'", "'a', 'bc'", "'abc'", "'abc', ''", "'abc', NULL", "NULL, 'abc'", "''", "NULL::text"];
    assert_distinct(&lists.map(|parts| session.text(&format!("SELECT id_idempotency_key({parts})"))), lists.len());
    session.confirm("SELECT id_idempotency_key(NULL::text) ~ '^[0-9a-f]{64}$'");
    session.confirm("SELECT id_idempotency_key('a', 'b') = id_idempotency_key(VARIADIC '{a,b}')");

    let key = "SELECT id_idempotency_key('café')";
    let mut latin1 = cluster.new_database("latin1", "ENCODING 'LATIN1' TEMPLATE template0");
    latin1.run("CREATE EXTENSION id_gen").prints(key, &session.text(key));

    session.run(
        r#"SELECT id_gen.register('bare', 'COMPOSITE'),
                  id_gen.register('published', 'COMPOSITE', prefix => 'evt_product_published', options => '{"separator": "_"}')"#,
    );
    session.prints("SELECT id_compose('published', '42', '7')", "evt_product_published_42_7");
    session.prints("SELECT id_compose('bare', 'a_b', 'c'), id_compose('bare', 'a_b', 'c')", "a_b:c|a_b:c");
    for parts in ["'a', NULL", "'a', ''", "'a:b'", "VARIADIC '{}'", "VARIADIC NULL::text[]"] {
        session.fails(&format!("SELECT id_compose('bare', {parts})"), "22023").says("bare");
    }
}

#[test]
fn an_event_is_consumed_once_in_each_group() {
    let cluster = Cluster::start();
    let firsts = cluster.all_at_once(16, |_, session| {
        (0..20).filter(|event| session.one(&format!("SELECT id_consume_once('mail', '{event}')"))).count()
    });
    assert_eq!(firsts.iter().sum::<usize>(), 20);

    let (mut first, mut second) = (cluster.session(), cluster.session());
    first.prints("SELECT id_consume_once('stock', '1'), id_consume_once('stock', '1')", "t|f");
    first.prints("SELECT id_consume_once('ab', 'c'), id_consume_once('a', 'bc')", "t|t");
    first.run("BEGIN").confirm("SELECT id_consume_once('mail', 'late')");
    let waiter = std::thread::spawn(move || second.one::<bool>("SELECT id_consume_once('mail', 'late')"));
    first.wait_for_blocked(1).run("ROLLBACK");
    assert!(waiter.join().unwrap());
}
