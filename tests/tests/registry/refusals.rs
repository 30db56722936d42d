//! What the tables refuse: bad values, and changes that could lead to reuse.

use crate::setup::registry::{cluster_with_namespaces, update};

#[test]
fn bad_values_are_refused_by_name() {
    let (_cluster, mut session) = cluster_with_namespaces();
    for name in ["", "Product", "a b", " a", "a..b", ".a", "a.", "a/b", "café", &"n".repeat(65)] {
        session.fails(&format!("SELECT id_gen.register('{name}', 'SEGMENT')"), "22023").says(&format!("\"{name}\""));
        let insert =
            format!("INSERT INTO id_gen.id_namespace (namespace, generator_type) VALUES ('{name}', 'SEGMENT')");
        session.fails(&insert, "22023");
    }

    let long_prefix = format!("'SEGMENT', prefix => '{}'", "p".repeat(33));
    for (arguments, cause) in [
        ("'SEQUENCE'", "SEQUENCE"),
        ("NULL", "generator_type"),
        ("'SEGMENT', prefix => ''", "prefix"),
        ("'SEGMENT', prefix => 'a b'", "a b"),
        (&long_prefix, "prefix"),
        ("'BUSINESS', prefix => 'Ord'", "Ord"),
        ("'CODE', prefix => 'CP1'", "CP1"),
        ("'SERIAL', prefix => 'ord'", "ord"),
        ("'GAPLESS', prefix => 'IN-V'", "IN-V"),
        ("'SEGMENT', options => '[]'", "options"),
        (r#"'SEGMENT', options => '{"layout": "js53"}'"#, "layout"),
        (r#"'SNOWFLAKE', options => '{"layuot": "js53"}'"#, "layuot"),
        (r#"'SNOWFLAKE', options => '{"layout": 53}'"#, "layout"),
        (r#"'CODE', options => '{"length": 7}'"#, "length"),
        (r#"'SERIAL', options => '{"period": "never"}'"#, "period"),
        (r#"'BUSINESS', options => '{"time_zone": "Mars/Base"}'"#, "Mars/Base"),
        ("'SEGMENT', expose_scope => 'PUBLIC'", "expose_scope"),
        ("'SEGMENT', start_value => -1", "start_value"),
        ("'SEGMENT', start_value => 10, max_capacity => 9", "max_capacity"),
        ("'SEGMENT', step => 0", "step"),
        ("'SEGMENT', max_capacity => -1", "max_capacity"),
        ("'SEGMENT', usage_role => 'nobody_here'", "nobody_here"),
    ] {
        session.fails(&format!("SELECT id_gen.register('bad', {arguments})"), "22023").says(cause);
    }
    for (generator, id_type) in [("ULID", "INT64"), ("SEGMENT", "BUSINESS_NO"), ("SEGMENT", "FLOAT")] {
        let insert = format!(
            "INSERT INTO id_gen.id_namespace (namespace, generator_type, id_type) VALUES ('bad', '{generator}', '{id_type}')"
        );
        session.fails(&insert, "22023").says("id_type");
    }
    for (column, value) in [("step", "-5"), ("status", "'PAUSED'"), ("max_capacity", "-1")] {
        session.fails(&update("sku", &format!("{column} = {value}")), "22023").says(column);
    }
    assert_eq!(session.text("SELECT count(*) FROM id_gen.id_namespace"), "2");

    let (longest, prefix) = (format!("a-1._b.{}", "n".repeat(57)), "p".repeat(32));
    session.confirm(&format!("SELECT id_gen.register('{longest}', 'SEGMENT', prefix => '{prefix}')"));
    assert_eq!(session.text(&format!("SELECT id_next_string('{longest}')")), format!("{prefix}_1"));
    session.next_fails(&format!("{longest}n"), "42704");
}

#[test]
fn nothing_is_lowered_or_deleted_by_hand() {
    let (_cluster, mut session) = cluster_with_namespaces();
    assert_eq!(session.next("sku"), 1);
    session.next("flake");
    for table in ["id_namespace", "id_segment", "id_worker", "id_key"] {
        session.fails(&format!("DELETE FROM id_gen.{table}"), "23001").says(table);
        session.fails(&format!("TRUNCATE id_gen.{table}"), "23001").says(table);
    }
    for assignment in ["max_id = 0", "max_id = max_id + 1", "namespace = 'other'"] {
        session.fails(&format!("UPDATE id_gen.id_segment SET {assignment}"), "23001").says("id_gen.advance");
    }
    for assignment in ["lease_until = lease_from", "worker_id = (worker_id + 1) % 32"] {
        session.fails(&format!("UPDATE id_gen.id_worker SET {assignment}"), "23001");
    }
    assert_eq!((session.mark("sku"), session.next("sku")), (10, 2));
}
