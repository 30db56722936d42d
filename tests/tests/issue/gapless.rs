//! Invoice numbers: a counter for each scope and period, moved in the caller's transaction.

use id_gen_tests::{Cluster, Session};

fn with_invoices(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    session.run(
        r#"SELECT id_gen.register('invoice', 'GAPLESS', prefix => 'INV', options => '{"period": "never"}');
           CREATE TABLE invoices (tenant text, number bigint)"#,
    );
    session
}

#[test]
fn sixteen_sessions_that_roll_back_a_third_leave_no_gap() {
    let cluster = Cluster::start();
    let mut session = with_invoices(&cluster);
    cluster.all_at_once(16, |number, session| {
        for turn in 0..60 {
            let tenant = (number + turn) % 4;
            session.run(&format!(
                "BEGIN; INSERT INTO invoices VALUES ('t{tenant}', id_next_int64('invoice', 't{tenant}'))"
            ));
            session.run(if turn % 3 == 0 { "ROLLBACK" } else { "COMMIT" });
        }
    });
    session.prints(
        "SELECT tenant, count(*), count(DISTINCT number), min(number), max(number) FROM invoices GROUP BY 1 ORDER BY 1",
        &(0..4).map(|tenant| format!("t{tenant}|160|160|1|160")).collect::<Vec<_>>().join("\n"),
    );
    session.prints("SELECT count(*) FROM id_gen.id_counter WHERE namespace = 'invoice' AND last_value = 160", "4");

    cluster.kill();
    cluster.start_again();
    cluster.session().prints("SELECT id_next_string('invoice', 't0')", "INV00000161");
}

#[test]
fn writers_queue_within_a_scope_and_only_there() {
    let cluster = Cluster::start();
    let (mut first, mut second) = (with_invoices(&cluster), cluster.session());
    first.run("BEGIN").prints("SELECT id_next_int64('invoice', 'a')", "1");
    second.prints("SELECT id_next_int64('invoice', 'b'), id_next_int64('invoice')", "1|1");
    let queued = std::thread::spawn(move || second.text("SELECT id_next_int64('invoice', 'a')"));
    first.wait_for_blocked(1).run("ROLLBACK");
    assert_eq!(queued.join().unwrap(), "1");

    first.run("BEGIN; SAVEPOINT draft").prints("SELECT id_next_int64('invoice', 'a')", "2").run("ROLLBACK TO draft");
    first.prints("SELECT id_next_int64('invoice', 'a')", "2").run("COMMIT");

    first.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    cluster.session().prints("SELECT id_next_int64('invoice', 'a')", "3");
    first.postgres_refuses("SELECT id_next_int64('invoice', 'a')", "40001");

    // The DEFAULT is drawn before the conflict is seen, so the skipped row burns a number.
    first
        .run("ROLLBACK")
        .run("CREATE TABLE bills (request int UNIQUE, number bigint DEFAULT id_next_int64('invoice', 'c'))");
    first.prints("INSERT INTO bills VALUES (1), (1), (2) ON CONFLICT DO NOTHING RETURNING number", "1\n3");
}

#[test]
fn each_scope_and_period_has_a_counter_that_only_rises() {
    let cluster = Cluster::builder().fake_clock().start();
    let mut session = with_invoices(&cluster);
    session.run(r#"SELECT id_gen.register('yearly', 'GAPLESS', options => '{"period": "year", "width": 3}')"#);
    for (day, numbers) in
        [("2031-12-31", "2031001|2031001"), ("2032-01-01", "2032001|2032001"), ("2031-12-31", "2031002|2031002")]
    {
        cluster.move_clock_to(&format!("{day} 12:00"));
        session.prints("SELECT id_next_int64('yearly', 'a'), id_next_string('yearly', 'b')", numbers);
    }
    session
        .prints("SELECT id_gen.advance('yearly', 2031500, scope => 'a'), id_gen.advance('yearly', 40, 'new')", "t|t");
    session.prints("SELECT id_gen.advance('yearly', 2031007, 'a')", "f");
    session.prints(
        "SELECT namespace, scope, period, last_value FROM id_gen.id_counter ORDER BY period, scope",
        "yearly|a|2031|500\nyearly|b|2031|2\nyearly|new|2031|40\nyearly|a|2032|1\nyearly|b|2032|1",
    );
    session.prints("SELECT id_next_int64('yearly', 'a'), id_next_int64('yearly', 'b')", "2031501|2031003");

    session.run("BEGIN; SELECT id_gen.advance('invoice', 41, 'a'); ROLLBACK");
    session.prints("SELECT id_next_string('invoice', 'a')", "INV00000042");
    // A migration that has issued holds the very row that advance must change.
    session.run("BEGIN; SELECT id_next_int64('invoice', 'a'); SELECT id_gen.advance('invoice', 99, 'a'); COMMIT");
    session.prints("SELECT id_next_string('invoice', 'a')", "INV00000100");

    for change in ["UPDATE id_gen.id_counter SET last_value = 0", "DELETE FROM id_gen.id_counter"] {
        session.fails(change, "23001");
    }
}
