//! `pg_dump` carries the whole registry, and IDs go on above the last.

use id_gen_tests::{Cluster, Session, run};

const SHOP: &str = r#"
    CREATE EXTENSION id_gen;
    CREATE ROLE clerk;
    CREATE ROLE steward;
    SELECT id_gen.grant_admin('steward');
    SELECT id_gen.register('sku', 'SEGMENT', prefix => 'sku', expose_scope => 'EXTERNAL', start_value => 100, step => 7,
                           max_capacity => 1000000000, usage_role => 'clerk', biz_domain => 'stock', owner_team => 'depot');
    SELECT id_gen.register('flake', 'SNOWFLAKE', options => '{"layout": "js53"}');
    SELECT id_gen.register('unused', 'SEGMENT', start_value => 50);
    SELECT id_gen.register('coupon', 'CODE');
    SELECT id_gen.register('retired', 'SEGMENT');
    UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'retired';
    INSERT INTO id_gen.id_worker (worker_id, status) VALUES (3, 'DISABLED');
    CREATE TABLE item (id bigint PRIMARY KEY DEFAULT id_next_int64('sku'), flake bigint UNIQUE DEFAULT id_next_int64('flake'))"#;

const FILL: &str = "INSERT INTO item SELECT FROM generate_series(1, 300)";

/// What no call changes.
fn registry_of(session: &mut Session) -> String {
    session.text(
        "SELECT to_jsonb(n) - 'incarnation' FROM id_gen.id_namespace n ORDER BY namespace;
         SELECT namespace, id_gen.unwrap_key(key) FROM id_gen.id_key ORDER BY namespace;
         SELECT namespace FROM id_gen.id_segment ORDER BY namespace;
         SELECT * FROM id_gen.id_worker WHERE status = 'DISABLED';
         SELECT * FROM id_gen.id_issue_log WHERE issue_type = 'ADMIN' ORDER BY created_at, issued_value;
         SELECT id_encode('sku', 100), id_encode('coupon', 1), has_table_privilege('steward', 'id_gen.id_namespace', 'UPDATE')",
    )
}

#[test]
fn every_kind_of_restore_keeps_the_registry() {
    let cluster = Cluster::builder().set("fsync", "off").without_extension().start();
    let mut source = cluster.new_database("shop", "");
    source.run(SHOP).run(FILL);
    let registry = registry_of(&mut source);
    let (last_sku, last_flake) = (source.next("sku"), source.next("flake"));
    let (script, archive) = (cluster.directory().join("shop.sql"), cluster.directory().join("shop.dump"));
    run(cluster.tool("pg_dump").args(["shop", "-f"]).arg(&script));
    run(cluster.tool("pg_dump").args(["shop", "-Fc", "-f"]).arg(&archive));

    let check = |session: &mut Session| {
        assert_eq!(registry_of(session), registry);
        let sku = session.next("sku");
        assert!(sku > last_sku && sku <= session.mark("sku") && session.next("flake") > last_flake);
        assert!(session.next("unused") >= 50);
        session.next_fails("retired", "55000");
        assert_eq!(session.run(FILL).text("SELECT count(*) FROM item"), "600");
    };
    let restore = |database, options: &[&str]| {
        run(cluster.tool("pg_restore").args(["--exit-on-error", "-d", database]).args(options).arg(&archive))
    };

    let mut plain = cluster.new_database("plain", "");
    run(cluster.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "plain", "-f"]).arg(&script));
    check(&mut plain);

    for (database, options) in [("parallel", &["-j", "4"][..]), ("atomic", &["--single-transaction"])] {
        let mut session = cluster.new_database(database, "");
        restore(database, options);
        check(&mut session);
    }

    // These replace a database that is in use, and whose session stays.
    for options in [&["--clean"][..], &["--clean", "--single-transaction"], &["--clean", "--if-exists", "-j", "4"]] {
        restore("shop", options);
        check(&mut source);
    }
}
