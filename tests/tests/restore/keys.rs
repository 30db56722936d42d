//! Which key a merge keeps, in whatever order the tables load.

use crate::setup::copies::{KEYS, dump, inserts, load, migrated, server};
use id_gen_tests::Session;

const ISSUE: &str = "SELECT id_next_string('coupon'), id_next_string('order')";
const SPARE_KEYS: &str = "SELECT namespace, id_gen.unwrap_key(key) FROM id_gen.id_spare_key ORDER BY 1";
const ORDERS: [[&str; 3]; 2] = [["id_key", "id_segment", "id_worker"], ["id_worker", "id_segment", "id_key"]];

#[test]
fn the_used_key_wins_in_any_order_and_two_used_ones_fail() {
    let cluster = server().start();
    let used_keys = migrated(&cluster, "used").run(ISSUE).text(KEYS);
    let unused_keys = migrated(&cluster, "unused").text(KEYS);
    migrated(&cluster, "third").run(ISSUE);
    for (number, order) in ORDERS.into_iter().enumerate() {
        let [used, unused, third] =
            ["used", "unused", "third"].map(|name| order.map(|table| inserts(&cluster, name, &[table])));
        let failures = |session: &mut Session, tables: &[String]| -> String {
            let failures = tables.iter().flat_map(|rows| rows.lines()).filter_map(|row| session.try_run(row).err());
            failures.inspect(|failure| assert_eq!(failure.state, "55000")).map(|failure| failure.message).collect()
        };
        let assert_both_fail =
            |failures: String| assert!(failures.contains("\"coupon\"") && failures.contains("\"order\""), "{failures}");

        let mut fresh = migrated(&cluster, &format!("fresh{number}"));
        let own_keys = fresh.text(KEYS);
        assert_eq!(failures(&mut fresh, &used), "");
        fresh.prints(KEYS, &used_keys).prints(SPARE_KEYS, &own_keys);
        // The first dump's keys were used, though not here.
        assert_both_fail(failures(&mut fresh, &third));
        fresh.prints(KEYS, &used_keys);

        let mut busy = migrated(&cluster, &format!("busy{number}"));
        let own_keys = busy.run(ISSUE).text(KEYS);
        assert_eq!(failures(&mut busy, &unused), "");
        busy.prints(KEYS, &own_keys).prints(SPARE_KEYS, &unused_keys);
        assert_both_fail(failures(&mut busy, &used));
        busy.prints(KEYS, &own_keys);
    }

    // Used between the dump's marks and its keys.
    let mut late = migrated(&cluster, "late");
    late.run(&inserts(&cluster, "used", &["id_segment", "id_worker"])).run(ISSUE);
    for key in inserts(&cluster, "used", &["id_key"]).lines() {
        late.fails(key, "55000");
    }
    let mut advanced = migrated(&cluster, "advanced");
    advanced.confirm("SELECT id_gen.advance('coupon', 50)");
    advanced.fails(&inserts(&cluster, "used", &ORDERS[0]), "55000").says("\"coupon\"");
}

#[test]
fn a_refused_load_shows_no_key_and_its_hint_works() {
    let cluster = server().set("log_min_error_statement", "error").start();
    let theirs = migrated(&cluster, "source").run(ISSUE).text(KEYS);
    let script = dump(&cluster, "source", &[]);
    let mut target = migrated(&cluster, "target");
    let ours = target.run("SELECT id_next_string('coupon')").text(KEYS);
    let error = load(&cluster, "target", &script, &[]).unwrap_err();
    assert!(error.contains("55000") && error.contains("\"coupon\""), "{error}");
    assert!(cluster.log().contains("STATEMENT:  COPY id_gen.id_key"));
    for key in [&ours, &theirs].into_iter().flat_map(|keys| keys.lines()).map(|row| &row[row.len() - 32..]) {
        assert!(!error.contains(key) && !cluster.log().contains(key));
    }
    target.prints(KEYS, &ours).run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'coupon'");
    target.confirm("SELECT id_gen.forget('coupon')");
    load(&cluster, "target", &script, &[]).unwrap();
    target.prints(KEYS, &theirs).run(ISSUE);
}

#[test]
fn a_call_that_waits_for_the_load_prints_under_the_new_key() {
    let cluster = server().start();
    migrated(&cluster, "source").run(ISSUE);
    let mut loader = migrated(&cluster, "target");
    loader.run("BEGIN").run(&inserts(&cluster, "source", &["id_key"]));
    std::thread::scope(|scope| {
        let callers = ["coupon", "order"].map(|name| {
            let mut session = cluster.session_as("postgres", "target");
            scope.spawn(move || session.text(&format!("SELECT format('%L, %L', '{name}', id_next_string('{name}'))")))
        });
        cluster.session_as("postgres", "target").poll("SELECT sum(waits) = 2 FROM id_gen.stats");
        loader.run("COMMIT");
        let [coupon, order] = callers.map(|caller| caller.join().unwrap());
        loader.prints(&format!("SELECT id_decode({coupon})"), "1");
        loader.confirm(&format!(
            "SELECT id_time(id_decode({order}), 'js53') BETWEEN now() - interval '1 min' AND now() + interval '1 s'"
        ));
    });
}

#[test]
fn only_a_superuser_reads_and_puts_back_a_replaced_key() {
    let cluster = server().start();
    let encode = "SELECT id_encode('coupon', 7)";
    let theirs = migrated(&cluster, "source").text(encode);
    let mut target = migrated(&cluster, "target");
    let mut other = cluster.session_as("postgres", "target");
    let (ours, put_back) = (other.text(encode), "SELECT id_gen.put_back_key('coupon')");
    target.prints(put_back, "f").run(&inserts(&cluster, "source", &["id_key"]));
    other.prints(encode, &theirs);

    target.run("CREATE ROLE steward; SELECT id_gen.grant_admin('steward'); SET ROLE steward");
    target.postgres_refuses(SPARE_KEYS, "42501");
    target.postgres_refuses(put_back, "42501");
    target.run("RESET ROLE").confirm(put_back);
    other.prints(encode, &ours);
    target.prints("SELECT id_gen.put_back_key('coupon', '2020-01-01')", "f");
    target.confirm(
        "SELECT id_gen.put_back_key(namespace, set_aside_at) FROM id_gen.id_spare_key WHERE namespace = 'coupon'",
    );
    other.prints(encode, &theirs);

    // A dump carries them, and loads twice.
    let spares = inserts(&cluster, "target", &["id_spare_key"]);
    migrated(&cluster, "copy").run(&spares).run(&spares).prints(SPARE_KEYS, &target.text(SPARE_KEYS)).confirm(put_back);

    // Or a later namespace of that name could be given the forgotten one's key.
    target.run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'coupon'");
    target.confirm("SELECT id_gen.forget('coupon')").prints("SELECT namespace FROM id_gen.id_spare_key", "order");
}
