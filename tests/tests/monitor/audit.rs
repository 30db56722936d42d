//! Audited namespaces: a call returns only after its SUCCESS row has committed.

use id_gen_tests::{Clients, Cluster, GENERATORS, assert_distinct};
use std::collections::HashSet;

const LOGGED: &str = "SELECT issued_value FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'";

#[test]
fn every_result_of_every_generator_is_logged_before_it_is_returned() {
    let cluster = Cluster::start();
    let mut auditor = cluster.session();
    auditor
        .register_every_generator()
        .run("CREATE ROLE app LOGIN; UPDATE id_gen.id_namespace SET audit = true, usage_role = 'app'");
    let mut app = cluster.session_as("app", "postgres");
    let mut logged_for =
        |request: &str| auditor.text(&format!("{LOGGED} AND request_id = '{request}' AND caller = 'app (till)'"));
    app.run("SET application_name = 'till'");

    for (name, results) in GENERATORS.into_iter().filter(|(name, _)| *name != "gapless") {
        app.run("BEGIN READ ONLY");
        for result in results {
            let request = format!("{name} {result}");
            let value = app
                .run(&format!("SET id_gen.request_id = '{request}'"))
                .text(&format!("SELECT id_next_{result}('{name}')"));
            assert_eq!(logged_for(&request), value, "{request}");
        }
        if results.contains(&"int64") {
            let ids = app.run(&format!("SET id_gen.request_id = '{name} batch'")).next_batch(name, 5000);
            assert_eq!(logged_for(&format!("{name} batch")), format!("{}..{}", ids[0], ids[4999]));
        }
        app.confirm("SELECT pg_current_xact_id_if_assigned() IS NULL").run("ROLLBACK");
    }

    let invoice = app.run("SET id_gen.request_id = 'invoice'").text("SELECT id_next_string('gapless', 'tenant')");
    assert_eq!(logged_for("invoice"), invoice);
    let claim = "SELECT value FROM id_claim('business', 'key')";
    let order_no = app.run("SET id_gen.request_id = 'claim'").text(claim);
    app.prints(claim, &order_no);
    assert_eq!(logged_for("claim"), order_no);
}

#[test]
fn no_id_is_returned_while_the_log_cannot_be_written() {
    let cluster = Cluster::start();
    let (mut session, mut blocker) = (cluster.session(), cluster.session());
    session.run("SELECT id_gen.register('draft', 'ULID', audit => true)");
    let first = session.text("SELECT id_next_string('draft')");
    blocker.run("BEGIN; LOCK TABLE id_gen.id_issue_log");
    session.run("SET id_gen.wait_timeout = '300ms'").fails("SELECT id_next_string('draft')", "55P03");
    blocker.run("COMMIT");
    let second = session.run("RESET id_gen.wait_timeout").text("SELECT id_next_string('draft')");

    session.run("UPDATE id_gen.id_namespace SET audit = false");
    let unaudited = session.text("SELECT id_next_string('draft')");
    let logged: Vec<String> = session.all(LOGGED);
    assert_eq!([first, second, unaudited].map(|id| logged.contains(&id)), [true, true, false]);
}

#[test]
fn every_id_that_a_client_saw_is_in_the_log_after_a_kill() {
    // The keeper must flush whatever the server's own setting is.
    let cluster = Cluster::builder().set("synchronous_commit", "off").set("wal_writer_delay", "10s").start();
    cluster.session().run(
        "SET synchronous_commit = on;
         SELECT id_gen.register('payment', 'SNOWFLAKE', audit => true), id_gen.register('refund', 'SEGMENT', audit => true)",
    );
    let mut seen = Vec::new();
    for _ in 0..3 {
        let clients =
            Clients::start(&cluster, 4, "SELECT id_next_int64(name) FROM unnest('{payment,refund}'::text[]) name");
        clients.wait_for_more(300);
        cluster.kill();
        seen.extend(clients.finish().ids);
        cluster.start_again();
    }
    assert_distinct(&seen, 900);
    let logged: HashSet<String> = cluster.session().all(LOGGED).into_iter().collect();
    let missing: Vec<_> = seen.iter().filter(|id| !logged.contains(&id.to_string())).collect();
    assert!(missing.is_empty(), "{missing:?} are not in the log");
}

#[test]
fn the_transaction_that_creates_the_extension_is_audited_too() {
    let cluster = Cluster::builder().without_extension().start();
    let mut session = cluster.session();
    let mut issued = Vec::new();
    for ending in ["ROLLBACK", "COMMIT"] {
        session.run("BEGIN; CREATE EXTENSION id_gen").register_every_generator();
        session.run("UPDATE id_gen.id_namespace SET audit = true");
        issued = session
            .all::<String>("SELECT id_next_string(namespace) FROM id_gen.id_namespace WHERE namespace <> 'composite'");
        session.run(ending);
    }
    issued.push(cluster.session().text("SELECT id_next_string('segment')"));
    assert_eq!(issued.len(), GENERATORS.len());
    let mut logged: Vec<String> = session.all(LOGGED);
    logged.sort();
    issued.sort();
    assert_eq!(logged, issued);
}
