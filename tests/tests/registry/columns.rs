//! Each column's default, and whether it may change.

use crate::setup::registry::{cluster_with_namespaces, columns_of, update};
use id_gen_tests::Cluster;
use std::thread;

const CHANGEABLE: &str = "step, max_capacity, usage_role, audit, biz_domain, owner_team";

#[test]
fn two_columns_are_enough() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("INSERT INTO id_gen.id_namespace (namespace, generator_type) VALUES ('product.sku', 'Segment')");
    session.confirm("SELECT id_gen.register('product.spu', 'segment')");
    let all = format!("generator_type, prefix, options, expose_scope, id_type, start_value, status, {CHANGEABLE}");
    for namespace in ["product.sku", "product.spu"] {
        assert_eq!(
            columns_of(&mut session, namespace, &all),
            "SEGMENT||{}|INTERNAL|INT64|1|ENABLED|1000|||f|product|postgres"
        );
        assert_eq!(columns_of(&mut session, namespace, "created_at = updated_at, now() - created_at < '1 min'"), "t|t");
        assert_eq!(session.next(namespace), 1);
    }

    for (generator, derived) in [
        ("snowflake", "INTERNAL|INT64|"),
        ("business", "EXTERNAL|BUSINESS_NO|"),
        ("code", "EXTERNAL|STRING|postgres"),
        ("serial", "INTERNAL|BUSINESS_NO|"),
        ("gapless", "INTERNAL|BUSINESS_NO|"),
        ("ulid", "INTERNAL|STRING|"),
        ("uuidv7", "INTERNAL|STRING|"),
        ("uuidv4", "INTERNAL|STRING|"),
        ("typeid", "INTERNAL|STRING|"),
        ("ksuid", "INTERNAL|STRING|"),
        ("composite", "INTERNAL|IDEMPOTENCY_KEY|"),
    ] {
        session.confirm(&format!("SELECT id_gen.register('{generator}', '{generator}')"));
        let stored = columns_of(&mut session, generator, "generator_type, expose_scope, id_type, usage_role");
        assert_eq!(stored, format!("{}|{derived}", generator.to_uppercase()));
    }
}

#[test]
fn only_the_changeable_columns_change() {
    let (_cluster, mut session) = cluster_with_namespaces();
    session.run("SELECT id_gen.register('tagged', 'SEGMENT', prefix => 'tag')");
    for (namespace, column, value) in [
        ("sku", "namespace", "'renamed'"),
        ("sku", "generator_type", "'ULID'"),
        ("flake", "generator_type", "'SEGMENT'"),
        ("flake", "generator_type", "'BUSINESS'"),
        ("sku", "prefix", "'sku'"),
        ("tagged", "prefix", "'other'"),
        ("tagged", "prefix", "NULL"),
        ("flake", "options", r#"'{"layout": "js53"}'"#),
        ("sku", "expose_scope", "'EXTERNAL'"),
        ("sku", "id_type", "'STRING'"),
        ("sku", "start_value", "500"),
    ] {
        let failure = session.fails(&update(namespace, &format!("{column} = {value}")), "23001");
        failure.says(namespace).says(if column == "options" { "layout" } else { column });
    }

    let created_at = columns_of(&mut session, "sku", "created_at");
    session.run("CREATE ROLE clerk").run(&update(
        "sku",
        "step = 7, max_capacity = 900, usage_role = 'clerk', audit = true, biz_domain = 'stock', owner_team = 'depot',
         status = 'DEPRECATED', prefix = prefix, generator_type = 'segment', updated_at = 'epoch'",
    ));
    assert_eq!(columns_of(&mut session, "sku", CHANGEABLE), "7|900|clerk|t|stock|depot");
    let kept = columns_of(&mut session, "sku", "created_at, updated_at > created_at, status, generator_type");
    assert_eq!(kept, format!("{created_at}|t|DEPRECATED|SEGMENT"));
    session.confirm(
        "SELECT count(*) = 1 FROM id_gen.id_issue_log WHERE namespace = 'sku'
         AND CASE issue_type WHEN 'ADMIN' THEN issued_value::jsonb @> '{\"old\": {\"step\": 10}, \"new\": {\"step\": 7}}' END",
    );
}

#[test]
fn audit_logs_each_call_before_it_returns() {
    let (cluster, mut session) = cluster_with_namespaces();
    let mut reader = cluster.session();
    let mut logged = || {
        reader.text(
            "SELECT request_id, issued_value FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS' ORDER BY created_at",
        )
    };
    assert_eq!(session.run("SET id_gen.request_id = 'r1'").next("sku"), 1);
    session.run(&update("sku", "audit = true")).run("BEGIN READ ONLY");
    assert_eq!((session.next("sku"), logged().as_str()), (2, "r1|2"));
    assert_eq!(session.next_batch("sku", 3), [3, 4, 5]);
    session.run("ROLLBACK").run(&update("sku", "audit = false")).next("sku");
    assert_eq!(logged(), "r1|2\nr1|3..5");
}

#[test]
fn register_can_run_twice() {
    let (cluster, mut session) = cluster_with_namespaces();
    let register =
        |arguments: &str| format!("SELECT id_gen.register('trade.item', 'SEGMENT', prefix => 'item'{arguments})");
    session.run("CREATE ROLE clerk").confirm(&register(", step => 50, owner_team => 'sales'"));
    assert_eq!(session.next("trade.item"), 1);

    let updated_at = columns_of(&mut session, "trade.item", "updated_at");
    assert_eq!(session.text(&register("")), "f");
    assert_eq!(
        session.text(&register(", step => 50, options => '{}', expose_scope => 'INTERNAL', start_value => 1")),
        "f"
    );
    assert_eq!(columns_of(&mut session, "trade.item", "updated_at"), updated_at);
    let changes = ", max_capacity => 99, usage_role => 'clerk', audit => true, biz_domain => 'retail'";
    assert_eq!(session.text(&register(changes)), "f");
    assert_eq!(columns_of(&mut session, "trade.item", CHANGEABLE), "50|99|clerk|t|retail|sales");
    assert_eq!(session.next("trade.item"), 2);

    for (statement, cause) in [
        (register(", start_value => 2").as_str(), "start_value"),
        (&register(", expose_scope => 'EXTERNAL'"), "expose_scope"),
        ("SELECT id_gen.register('trade.item', 'SEGMENT', prefix => 'thing')", "prefix"),
        ("SELECT id_gen.register('trade.item', 'SNOWFLAKE', prefix => 'item')", "generator_type"),
        (r#"SELECT id_gen.register('flake', 'SNOWFLAKE', options => '{"layout": "js53"}')"#, "layout"),
        ("SELECT id_gen.register('trade.other', 'ULID', prefix => 'item')", "trade.item"),
    ] {
        session.fails(statement, "23505").says(cause);
    }
    for values in ["'sku', 'SEGMENT', NULL", "'other', 'SEGMENT', 'item'"] {
        let insert = format!("INSERT INTO id_gen.id_namespace (namespace, generator_type, prefix) VALUES ({values})");
        session.postgres_refuses(&insert, "23505");
    }

    let race = || cluster.session().one::<bool>("SELECT id_gen.register('raced', 'SEGMENT') FROM pg_sleep(0.1)");
    let created = thread::scope(|scope| [(); 6].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()));
    assert_eq!(created.iter().filter(|created| **created).count(), 1);
    assert_eq!(session.next("raced"), 1);
}
