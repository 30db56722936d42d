//! pg_upgrade to a later major version.

use id_gen_tests::{Cluster, GRANTED, assert_distinct, free_port, run};
use std::process::Command;

/// Everything that must arrive unchanged.
const KEPT: [&str; 8] = [
    "id_namespace",
    "id_key",
    "id_segment",
    "id_counter",
    "id_claim_record",
    "id_consumed_event",
    "id_membership",
    "id_worker_history",
];

#[test]
#[ignore = "needs two versions of PostgreSQL: run scripts/test-upgrade"]
fn pg_upgrade_keeps_every_namespace_key_and_mark() {
    let old_bin = std::env::var("ID_GEN_OLD_PG_BIN").expect("run scripts/test-upgrade");
    let old = Cluster::builder().programs(&old_bin).start();
    let new = Cluster::builder().without_extension().start();
    let shard = Cluster::builder().programs(&old_bin).set("id_gen.coordinator", &old.conninfo()).start();
    let version =
        |server: &Cluster| server.session().one::<i32>("SELECT current_setting('server_version_num')::int / 10000");
    assert!(version(&old) < version(&new), "NEW_PG_CONFIG must name a later version than PG_CONFIG");

    let mut session = old.session();
    session.register_granted().run(
        r#"SELECT id_gen.register('invoice', 'GAPLESS', 'INV', '{"period": "never"}'), id_gen.register('draft', 'ULID');
           CREATE ROLE admin LOGIN;
           SELECT id_gen.grant_admin('admin'), id_consume_once('mail', 'event');
           CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT id_next_int64('business'), order_no text NOT NULL);
           SELECT id_gen.derive('orders', 'order_no', 'business', 'id');
           INSERT INTO orders SELECT FROM generate_series(1, 100)"#,
    );
    let mut issued = session.batch_of_each(5000);
    issued.extend(shard.session().confirm("SELECT id_gen.sync_namespaces()").batch_of_each(5000));
    shard.stop();
    assert_eq!(session.next_many("invoice", 3), [1, 2, 3]);
    let claim = "SELECT id, value FROM id_claim('code', 'cart')";
    let claimed = session.text(claim);
    // After a restart no keeper runs, so the tables stand still.
    old.restart();
    let before = contents(&old);

    upgrade(&old, &old_bin, &new);
    assert_eq!(contents(&new), before);
    let mut session = new.session();
    let after = session.batch_of_each(5000);
    for namespace in GRANTED {
        let of_kind =
            |ids: &[(&str, i64)]| ids.iter().filter(|id| id.0 == namespace).map(|id| id.1).collect::<Vec<_>>();
        assert!(of_kind(&after).iter().min() > of_kind(&issued).iter().max(), "{namespace} went back");
    }
    assert_eq!(session.next("invoice"), 4);
    assert_eq!(session.text(claim), claimed);
    session.run("INSERT INTO orders DEFAULT VALUES");
    session.confirm("SELECT count(*) = 101 FROM orders WHERE id_decode('business', order_no) = id");
    new.session_as("admin", "postgres").confirm("SELECT id_gen.register('later', 'SEGMENT')");

    // A member that is still on the old version knows its coordinator again.
    shard.append_settings(&[format!("id_gen.coordinator = '{}'", new.conninfo())]);
    shard.start_again();
    assert_distinct(&[issued, after, shard.session().batch_of_each(5000)].concat(), 100_000);
}

fn contents(server: &Cluster) -> [String; KEPT.len()] {
    KEPT.map(|table| server.session().text(&format!("SELECT t::text FROM id_gen.{table} t ORDER BY 1")))
}

fn upgrade(old: &Cluster, old_bin: &str, new: &Cluster) {
    for server in [old, new] {
        // The two must agree on checksums, whose default changed in 18.
        let has_checksums = server.session().text("SHOW data_checksums") == "on";
        server.stop();
        if has_checksums {
            run(server.tool("pg_checksums").arg("--disable").arg(server.data()));
        }
    }
    let outcome = new
        .tool("pg_upgrade")
        .current_dir(new.directory())
        .env_remove("PGHOST")
        .envs([("PGBINOLD", old_bin), ("PGPORTOLD", &free_port().to_string()), ("PGPORTNEW", &free_port().to_string())])
        .envs([("PGDATAOLD", old.data()), ("PGDATANEW", new.data())])
        .output()
        .unwrap();
    if !outcome.status.success() {
        let restore_logs = "tail -n 20 pg_upgrade_output.d/*/log/pg_upgrade_dump_*.log || true";
        let details = run(Command::new("sh").args(["-c", restore_logs]).current_dir(new.data()));
        panic!("{}{details}", String::from_utf8_lossy(&outcome.stdout));
    }
    new.start_again();
}
