//! Calls that cannot be served, and what they say.

use crate::setup::registry::{REGISTER, cluster_with_namespaces, columns_of};
use id_gen_tests::Cluster;

const CALLS: [&str; 6] = [
    "id_next_int64(?)",
    "id_next_string(?)",
    "id_next_uuid(?)",
    "id_next_batch_int64(?, 2)",
    "id_encode(?, 1)",
    "id_decode(?, '1')",
];

#[test]
fn an_unknown_name_is_told_the_nearest() {
    let (_cluster, mut session) = cluster_with_namespaces();
    session.run("SELECT id_gen.register('product.sku', 'SEGMENT'), id_gen.register('trade.order', 'ULID')");
    for call in CALLS {
        for (typed, nearest) in
            [("product.sk", "product.sku"), ("trade_order", "trade.order"), ("Product.SKU", "product.sku")]
        {
            let failure = session.fails(&format!("SELECT {}", call.replace('?', &format!("'{typed}'"))), "42704");
            assert!(failure.message.contains(typed) && failure.hint.contains(nearest), "{failure:?}");
        }
        session.confirm(&format!("SELECT {} IS NULL", call.replace('?', "NULL")));
    }
    session.confirm("SELECT id_encode('sku', NULL) IS NULL AND id_decode('sku', NULL) IS NULL");
    session.confirm("SELECT id_gen.register(NULL, 'SEGMENT') IS NULL AND id_next_int64(NULL, 'scope') IS NULL");
    session.next_fails("", "42704");
    assert!(session.fails("SELECT id_next_int64(repeat('x', 4096))", "42704").message.len() < 300);
    session.fails("SELECT id_next_int64(repeat('x', 1000000))", "22023");

    for (call, namespace) in [
        ("id_next_uuid('sku')", "sku"),
        ("id_next_uuid('flake')", "flake"),
        ("id_next_int64('sku', 'tenant')", "sku"),
        ("id_next_int64('trade.order')", "trade.order"),
        ("id_next_batch_int64('trade.order', 2)", "trade.order"),
    ] {
        session.fails(&format!("SELECT {call}"), "42809").says(namespace);
    }
    assert_eq!(session.next("sku"), 1);
}

#[test]
fn without_preloading_the_hint_gives_the_line_to_add() {
    let cluster = Cluster::builder().set("shared_preload_libraries", "").start();
    let mut session = cluster.session();
    session.run(REGISTER);
    for call in
        ["id_next_int64('sku')", "id_next_string('flake')", "id_next_batch_int64('sku', 2)", "id_gen.advance('sku', 5)"]
    {
        let failure = session.fails(&format!("SELECT {call}"), "55000");
        assert!(failure.hint.contains("shared_preload_libraries = 'id_gen'"), "{failure:?}");
    }
    assert_eq!(session.text("SELECT id_time(0::bigint), id_min_int64('2024-01-01')"), "2024-01-01 00:00:00+00|0");

    cluster.append_settings(&["shared_preload_libraries = 'id_gen'"]);
    cluster.restart();
    assert_eq!(cluster.session().next("sku"), 1);
}

#[test]
fn a_standby_refuses_until_it_is_promoted() {
    let (primary, mut session) = cluster_with_namespaces();
    let last = [session.next("sku"), session.next("flake")];
    let standby = Cluster::builder().standby_of(&primary);
    let mut reader = standby.session();
    for namespace in ["sku", "flake"] {
        reader.next_fails(namespace, "25006").says(namespace).says("id_gen.coordinator");
        reader.fails(&format!("SELECT id_next_batch_int64('{namespace}', 2)"), "25006");
    }
    reader.confirm(&format!("SELECT id_decode('sku', '1') = 1 AND id_time({}::bigint) <= now()", last[1]));

    primary.stop();
    standby.promote();
    assert!(reader.next("sku") > last[0] && reader.next("flake") > last[1]);
}

#[test]
fn other_encodings_work() {
    let cluster = Cluster::builder().without_extension().start();
    for (encoding, word) in [("LATIN1", "café"), ("EUC_JP", "在庫"), ("WIN1251", "склад"), ("SQL_ASCII", "entrepôt")]
    {
        let mut session =
            cluster.new_database(&encoding.to_lowercase(), &format!("ENCODING '{encoding}' TEMPLATE template0"));
        session.run("CREATE EXTENSION id_gen").run(REGISTER).run(&format!(
            "CREATE ROLE \"{word}\"; SET id_gen.request_id = '{word}';
             SELECT id_gen.register('stock', 'SEGMENT', usage_role => '{word}', owner_team => '{word}', audit => true)"
        ));
        assert_eq!(columns_of(&mut session, "stock", "usage_role, owner_team"), format!("{word}|{word}"));
        session.fails(&format!("SELECT id_gen.register('{word}', 'SEGMENT')"), "22023");
        session.next_fails(word, "42704");

        session.run(&format!("SET ROLE \"{word}\""));
        assert!(session.next("stock") == 1 && session.next("flake") > 0);
        let logged = "RESET ROLE; SELECT request_id FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'";
        assert_eq!(session.text(logged), word);
    }
}

#[test]
fn an_error_quotes_text_in_the_databases_own_encoding() {
    let cluster = Cluster::start();
    let mut session = cluster.new_database("latin", "ENCODING 'LATIN1' TEMPLATE template0");
    session.run("CREATE EXTENSION id_gen").next_fails("café", "42704").says("\"café\"");
}
