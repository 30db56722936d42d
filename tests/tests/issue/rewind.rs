//! `id_gen.rewind`.

use id_gen_tests::{Cluster, Session, run};

const INVOICE: &str = r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}')"#;
const SLIP: &str = "SELECT id_gen.advance('invoice', 5000)";

/// It has issued 1 to 3, and was advanced by mistake.
fn slipped() -> (Cluster, Session) {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(INVOICE).next_many("invoice", 3);
    session.confirm(SLIP);
    (cluster, session)
}

fn rewind(to: i64) -> String {
    format!("SELECT id_gen.rewind('invoice', {to})")
}

#[test]
fn it_takes_back_only_what_was_skipped() {
    let (cluster, mut session) = slipped();
    session.confirm("SELECT id_gen.advance('invoice', 6000)").fails(&rewind(2), "23001").says("up to 3");
    session.run("BEGIN").confirm(&rewind(3)).run("ROLLBACK").prints("SELECT last_value FROM id_gen.id_counter", "6000");
    cluster.kill();
    cluster.start_again();
    session = cluster.session();
    session.confirm(&rewind(50)).prints(&rewind(60), "f").confirm(&rewind(3));
    assert_eq!(session.next("invoice"), 4);
    session.confirm(SLIP).prints("SELECT id_next_int64('invoice')", "5001").fails(&rewind(4), "23001");
    session.confirm("SELECT id_gen.advance('invoice', 7000)").fails(&rewind(5000), "23001");
    session.confirm(&rewind(5001));
    session.prints("SELECT count(*) FROM id_gen.id_issue_log WHERE issued_value ~ 'rewind'", "3");

    session
        .confirm("SELECT id_gen.advance('invoice', 9, 'tenant')")
        .confirm("SELECT id_gen.rewind('invoice', 0, 'tenant')");
    session.prints("SELECT id_next_int64('invoice', 'tenant'), id_next_int64('invoice')", "1|5002");
}

#[test]
fn it_waits_for_a_number_that_is_not_committed() {
    let (cluster, mut session) = slipped();
    let mut clerk = cluster.session();
    clerk.run("BEGIN").next("invoice");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| cluster.session().fails(&rewind(3), "23001"));
        session.wait_for_blocked(1);
        clerk.run("COMMIT");
        waiting.join().unwrap().says("5001");
    });

    session.run("BEGIN").prints(&rewind(5001), "f").confirm("SELECT id_gen.advance('invoice', 6000)").run("ROLLBACK");

    // A long run counts in the session's memory.
    session.run("BEGIN").next_many("invoice", 200);
    session.confirm("SELECT id_gen.advance('invoice', 9000)").confirm(&rewind(5201));
    session.run("SAVEPOINT before").fails(&rewind(5200), "23001");
    assert_eq!(session.run("ROLLBACK TO before; COMMIT").next("invoice"), 5202);
}

#[test]
fn what_a_column_or_a_restore_holds_counts_as_issued() {
    let (cluster, mut session) = slipped();
    let dump = cluster.directory().join("all.sql");
    run(cluster.tool("pg_dump").args(["postgres", "-f"]).arg(&dump));
    cluster.new_database("copy", "");
    run(cluster.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "copy", "-f"]).arg(&dump));
    cluster.session_as("postgres", "copy").fails(&rewind(3), "23001").says("5000");

    session.run("CREATE TABLE bills (number bigint); INSERT INTO bills VALUES (40); SELECT id_gen.adopt('bills', 'number', 'invoice')");
    session.fails(&rewind(39), "23001");
    session.run("INSERT INTO bills VALUES (45); SELECT id_gen.repair()").fails(&rewind(44), "23001");
    session.run("INSERT INTO id_gen.id_counter SELECT namespace, scope, period, 60, scope_hash FROM id_gen.id_counter");
    session.fails(&rewind(45), "23001");
}

#[test]
fn it_is_for_admins_and_locked_counters_of_an_authority() {
    let (_cluster, mut session) = slipped();
    session.run(
        "CREATE ROLE plain; CREATE ROLE admin; SELECT id_gen.grant_admin('admin'), id_gen.register('sku', 'SEGMENT')",
    );
    session.run("SET ROLE plain").fails(&rewind(3), "42501");
    session.run("SET ROLE admin").confirm(&rewind(4)).fails(&rewind(-1), "22023");
    session.fails("SELECT id_gen.rewind('sku', 0)", "42809");
    session.run("RESET ROLE; SELECT id_gen.hand_over()").fails(&rewind(3), "55000");
}
