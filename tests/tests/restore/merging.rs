//! A data-only dump merges into a migrated database.

use crate::setup::copies::{KEYS, MIGRATION, dump, inserts, load, migrated, server, standby_of, wait_for_replay};
use id_gen_tests::{Clients, Cluster, Session, run};

const REPLICA: [&str; 2] = ["-c", "SET session_replication_role = replica"];
const MARGIN: i64 = 1_000_000;

/// A database in use, named `source`, and the texts that it has printed.
fn source(cluster: &Cluster) -> (Session, String) {
    let mut source = migrated(cluster, "source");
    source.run(
        "INSERT INTO item SELECT FROM generate_series(5000, 9999);
         SELECT id_next_batch_int64('pay', 5000), id_next_batch_int64('invoice', 40), id_next_int64('flake');
         SELECT id_claim('sku', 'theirs'), id_consume_once('mail', 'theirs'), id_consume_once('mail', 'both');
         SELECT id_gen.register('extra', 'CODE')",
    );
    source.run("SELECT id_gen.switch_worker()");
    let [coupon, order, extra] =
        ["coupon", "order", "extra"].map(|name| source.text(&format!("SELECT id_next_string('{name}')")));
    (
        source,
        format!("SELECT id_decode('coupon', '{coupon}'), id_decode('order', '{order}'), id_decode('extra', '{extra}')"),
    )
}

/// A migrated database with buffers, cached keys, and rows of its own in every table.
fn target(cluster: &Cluster, name: &str) -> Session {
    let mut target = migrated(cluster, name);
    target.run(
        "SELECT id_next_int64('sku'), id_next_int64('pay'), id_next_int64('flake'), id_encode('coupon', 1), id_encode('order', 1),
                id_next_int64('invoice'), id_next_batch_int64('invoice', 2), id_next_int64('invoice', 'ours'),
                id_claim('sku', 'ours'), id_consume_once('mail', 'ours'), id_consume_once('mail', 'both')",
    );
    target
}

#[track_caller]
fn assert_merged(target: &mut Session, source: &mut Session, decoding: &str) {
    assert_eq!(target.text(KEYS), source.text(KEYS));
    assert_eq!(target.text(decoding), source.text(decoding));
    assert!(target.next("sku") > source.mark("sku") + MARGIN);
    let last_pay: i64 = source.one("SELECT max(last_id) FROM id_gen.id_issue_log WHERE namespace = 'pay'");
    assert!(target.next("pay") > last_pay + MARGIN);
    let claim = "SELECT id, is_new FROM id_claim('sku', 'theirs')";
    target
        .prints(claim, &source.text(claim))
        .prints("SELECT id_next_int64('invoice'), id_next_int64('invoice', 'ours')", "41|2")
        .prints("SELECT is_new FROM id_claim('sku', 'ours')", "f")
        .prints("SELECT event_id FROM id_gen.id_consumed_event ORDER BY 1", "both\nours\ntheirs")
        .prints("SELECT namespace FROM id_gen.id_spare_key ORDER BY 1", "coupon\norder")
        .prints("INSERT INTO item DEFAULT VALUES; SELECT count(*) FROM item", "5001")
        .run("SELECT id_next_string('flake'), id_next_string('order'), id_next_string('extra')");
}

#[test]
fn every_way_of_loading_merges() {
    let cluster = server().start();
    let (mut source, decoding) = source(&cluster);
    let copies = dump(&cluster, "source", &[]);
    let rows = dump(&cluster, "source", &["--inserts", "--rows-per-insert=100"]);
    let ways: [(_, &[&str]); 4] =
        [(&copies, &[]), (&copies, &["-1", REPLICA[0], REPLICA[1]]), (&rows, &["-1"]), (&rows, &REPLICA)];
    for (number, (script, options)) in ways.into_iter().enumerate() {
        let name = format!("target{number}");
        let mut target = target(&cluster, &name);
        load(&cluster, &name, script, options).unwrap();
        assert_merged(&mut target, &mut source, &decoding);
    }
    let mut target = target(&cluster, "parallel");
    let archive = dump(&cluster, "source", &["-Fc"]);
    run(cluster.tool("pg_restore").args(["--exit-on-error", "-j", "8", "-d", "parallel"]).arg(archive));
    assert_merged(&mut target, &mut source, &decoding);
}

#[test]
fn the_recipes_for_disable_triggers_work() {
    let cluster = server().start();
    let (mut source, decoding) = source(&cluster);
    let mut session = target(&cluster, "archive");
    let archive = dump(&cluster, "source", &["-Fc"]);
    for options in [&["-n", "id_gen"][..], &["-N", "id_gen", "--disable-triggers"]] {
        run(cluster.tool("pg_restore").args(["--data-only", "-1", "-d", "archive"]).args(options).arg(&archive));
    }
    assert_merged(&mut session, &mut source, &decoding);

    let mut session = target(&cluster, "script");
    let script = dump(&cluster, "source", &["--disable-triggers"]);
    assert!(load(&cluster, "script", &script, &["-1"]).unwrap_err().contains("23505"));
    let filtered =
        run(std::process::Command::new("grep").args(["-v", r"^ALTER TABLE id_gen\..* TRIGGER ALL;$"]).arg(&script));
    // The manual mends the triggers that the option has changed.
    let states = "SELECT tgrelid::regclass, tgname, tgenabled FROM pg_trigger ORDER BY 1, 2";
    let (installed, manual) = (session.text(states), include_str!("../../../docs/backup.md"));
    session.run("ALTER TABLE id_gen.id_key DISABLE TRIGGER ALL; ALTER TABLE id_gen.id_worker ENABLE TRIGGER ALL");
    assert_ne!(session.text(states), installed);
    session.run(manual.split("```sql").find(|block| block.contains("tgname")).unwrap().split("```").next().unwrap());
    session.prints(states, &installed);
    std::fs::write(&script, filtered).unwrap();
    load(&cluster, "script", &script, &["-1"]).unwrap();
    assert_merged(&mut session, &mut source, &decoding);
}

#[test]
fn an_older_dump_of_its_own_lowers_nothing_and_fails_no_caller() {
    let cluster = server().start();
    let mut session = cluster.session();
    let activity = "SELECT id_next_batch_int64('invoice', 10), id_next_int64('coupon'), id_next_int64('order')";
    session.run(MIGRATION).run(activity).run("SELECT id_claim('sku', 'key'), id_gen.switch_worker()");
    let script = dump(&cluster, "postgres", &[]);
    let keys = session.run(activity).text(KEYS);
    let clients = Clients::start(&cluster, 2, "SELECT unnest(id_next_batch_int64('sku', 3000)) FROM pg_sleep(0.005)");
    for _ in 0..4 {
        clients.wait_for_more(10_000);
        load(&cluster, "postgres", &script, &["-1"]).unwrap();
    }
    clients.wait_for_more(10_000);
    clients.finish().assert_flawless(50_000);
    session
        .prints(KEYS, &keys)
        .prints("SELECT id_next_int64('invoice'), (SELECT count(*) FROM id_gen.id_spare_key)", "21|0");
}

#[test]
fn buffers_empty_at_the_commit_on_a_standby_too_and_the_margin_outlasts_a_crash() {
    let cluster = server().start();
    let (mut source, _) = source(&cluster);
    let marks = inserts(&cluster, "source", &["id_segment"]);
    let (mut loader, mut other) = (target(&cluster, "target"), cluster.session_as("postgres", "target"));
    let standby = standby_of(&cluster);
    let mut reader = standby.session_as("postgres", "target");
    let (mark, on_standby) = (source.mark("sku"), reader.next("sku"));

    loader.run("BEGIN").run(&marks).next_fails("sku", "55000").says("Commit the load");
    assert_eq!(loader.run("ROLLBACK").next("sku"), 102);
    loader.run("BEGIN").run(&marks);
    assert_eq!((other.next("sku"), reader.next("sku")), (103, on_standby + 1));
    wait_for_replay(loader.run("COMMIT"), &mut reader);
    assert!(reader.next("sku") > mark + MARGIN && other.next("sku") > mark + MARGIN);

    let last_pay: i64 = source.one("SELECT max(last_id) FROM id_gen.id_issue_log WHERE namespace = 'pay'");
    cluster.crash_process("SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'");
    assert!(cluster.session_as("postgres", "target").next("pay") > last_pay + MARGIN);
}

#[test]
fn one_transaction_may_migrate_issue_load_and_issue() {
    let cluster = server().start();
    let (mut source, _) = source(&cluster);
    source.run("SELECT id_next_batch_int64('invoice', 960)");
    let rows = inserts(&cluster, "source", &["id_counter", "id_key", "id_namespace", "id_segment"]);
    let mut target = cluster.new_database("target", "");
    assert_eq!(target.run("BEGIN").run(MIGRATION).next("sku"), 100);
    // So many that the transaction counts in its memory.
    target.next_many("invoice", 150);
    let after = target.run(&rows).next("sku");
    assert!(after > source.mark("sku") + MARGIN);
    assert_eq!(target.next("invoice"), 1001);
    assert!(target.run("COMMIT").next("sku") > after);
    assert_eq!(target.next("invoice"), 1002);

    let mut used = cluster.new_database("used", "");
    used.run("BEGIN").run(MIGRATION).next("coupon");
    used.fails(&rows, "55000").says("\"coupon\"");
}

#[test]
fn a_lease_becomes_the_later_of_the_two() {
    let cluster = server().set("id_gen.lease_ttl", "1s").start();
    let mut session = migrated(&cluster, "target");
    let worker = "SELECT worker_id FROM id_parts(id_next_int64('flake'))";
    let held = session.text(worker);
    let lease = |worker_id: &str, until, status| {
        format!(
            "INSERT INTO id_gen.id_worker (layout, worker_id, instance_id, lease_token, lease_from, lease_until, status, generation, stamp)
             SELECT min(layout), {worker_id}, 'elsewhere', 'token', '2025-01-01', '{until}', '{status}', 7, 'theirs'
             FROM id_gen.id_worker"
        )
    };
    let row = format!(
        "SELECT instance_id = 'elsewhere', lease_token IS NULL, status FROM id_gen.id_worker WHERE worker_id = {held}"
    );
    session.run(&lease(&held, "2025-01-02", "ACTIVE")).prints(&row, "f|f|ACTIVE");
    session.prints("SELECT instance_id FROM id_gen.id_worker_history", "elsewhere");
    session.run(&lease(&held, "2090-01-01", "EXPIRED")).prints(&row, "t|t|ACTIVE");
    session.poll(&format!("SELECT ({worker}) <> {held}"));
    session.run(&lease(&held, "2025-01-02", "DISABLED")).prints(&row, "t|t|DISABLED");
    session.confirm(&format!("SELECT lease_until = '2090-01-01' FROM id_gen.id_worker WHERE worker_id = {held}"));
    // By hand, a second row is still a mistake.
    session.postgres_refuses(
        &format!("INSERT INTO id_gen.id_worker (worker_id, status) VALUES ({held}, 'DISABLED')"),
        "23505",
    );
}

#[test]
fn what_cannot_merge_fails_and_is_named() {
    let cluster = server().start();
    let mut source = migrated(&cluster, "source");
    source.run("SELECT id_gen.register('user', 'SEGMENT', prefix => 'usr'), id_claim('sku', 'key')");
    let registry = inserts(&cluster, "source", &["id_namespace"]);
    let mut target = migrated(&cluster, "target");
    for (registration, cause) in
        [("'user', 'SEGMENT', 'u'", "prefix is \"u\""), ("'other', 'SEGMENT', 'usr'", "\"other\"")]
    {
        target.run(&format!("BEGIN; SELECT id_gen.register({registration})"));
        target.fails(&registry, "23505").says("\"user\"").says(cause);
        target.run("ROLLBACK");
    }
    target.run("UPDATE id_gen.id_namespace SET step = 7, audit = true, usage_role = 'postgres'").run(&registry);
    target.prints("SELECT step, audit, usage_role FROM id_gen.id_namespace WHERE namespace = 'sku'", "7|t|postgres");

    target.run("SELECT id_next_int64('sku')").run("SELECT id_claim('sku', 'key')");
    target.fails(&inserts(&cluster, "source", &["id_claim_record"]), "55000").says("\"sku\"").says("\"key\"");
    let join = |name| format!("INSERT INTO id_gen.id_membership VALUES ('member', '{name}')");
    target.run(&join("one")).run(&join("one")).fails(&join("another"), "55000");
}

#[test]
fn a_subscriber_copies_and_follows_the_tables() {
    let cluster = server().set("wal_level", "logical").set("wal_retrieve_retry_interval", "50ms").start();
    let (mut source, decoding) = source(&cluster);
    source.run("CREATE PUBLICATION everything FOR TABLE id_gen.id_namespace, id_gen.id_key, id_gen.id_spare_key, id_gen._key_note,
                    id_gen.id_segment, id_gen.id_counter, id_gen.id_worker, id_gen.id_claim_record, id_gen.id_consumed_event");
    source.run("SELECT pg_create_logical_replication_slot('copy', 'pgoutput')");
    let mut subscriber = migrated(&cluster, "subscriber");
    subscriber.run(&format!(
        "CREATE SUBSCRIPTION copy CONNECTION 'host=127.0.0.1 port={} user=postgres dbname=source' PUBLICATION everything
         WITH (create_slot = false)",
        cluster.port()
    ));
    subscriber
        .poll("SELECT bool_and(srsubstate IN ('r', 's')) FROM pg_subscription_rel")
        .run(&inserts(&cluster, "source", &["id_key"]))
        .prints(&decoding, &source.text(&decoding));
    // A wrapped key ends in its hash.
    let state = "SELECT namespace, substr(key, 17) FROM id_gen.id_key ORDER BY 1;
                 SELECT namespace, max_id FROM id_gen.id_segment ORDER BY 1, 2; SELECT key FROM id_gen.id_claim_record ORDER BY 1";
    for change in [
        "SELECT id_gen.register('later', 'CODE')",
        "SELECT id_claim('later', 'key')",
        "SET id_gen.disposable = on; SELECT id_gen.reset(), id_gen.replace_keys()",
    ] {
        subscriber.comes_to_print(state, &source.run(change).text(state));
    }
}
