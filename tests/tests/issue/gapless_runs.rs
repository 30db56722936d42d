//! A transaction that takes many GAPLESS numbers writes few row versions, and nothing else shows it.

use id_gen_tests::{Cluster, Session};
use std::thread;

const REGISTER: &str = r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}')"#;
const FORGET: &str = "UPDATE id_gen.id_namespace SET status = 'DISABLED'; SELECT id_gen.forget('invoice')";
const STORED: &str = "SELECT last_value FROM id_gen.id_counter WHERE scope = ''";
const WRITES: &str =
    "SELECT n_tup_ins + n_tup_upd FROM pg_stat_xact_all_tables WHERE relid = 'id_gen.id_counter'::regclass";

fn with_invoices() -> (Cluster, Session) {
    let cluster = Cluster::builder().set("max_prepared_transactions", "1").start();
    let mut session = cluster.session();
    session.run(REGISTER);
    (cluster, session)
}

/// Takes `count` numbers of a scope, a call each, and asserts that they follow `last`.
#[track_caller]
fn take_in(session: &mut Session, scope: &str, last: i64, count: i64) {
    let numbers: Vec<i64> =
        session.all(&format!("SELECT id_next_int64('invoice', '{scope}') FROM generate_series(1, {count})"));
    assert_eq!(numbers, (last + 1..=last + count).collect::<Vec<_>>(), "scope {scope:?}");
}

#[track_caller]
fn take(session: &mut Session, last: i64, count: i64) -> &mut Session {
    take_in(session, "", last, count);
    session
}

#[test]
fn a_long_run_writes_its_row_a_hundred_times_and_at_the_end() {
    let (_cluster, mut session) = with_invoices();
    // A block with an EXCEPTION clause has a savepoint around it.
    for (scope, handler) in [("bare", ""), ("guarded", "EXCEPTION WHEN unique_violation THEN RAISE;")] {
        let before: i64 = session.run("BEGIN").one(WRITES);
        for (first, last) in [(1, 100), (101, 1000), (1001, 40_000)] {
            session.run(&format!(
                "DO $$ BEGIN FOR n IN {first}..{last} LOOP
                     BEGIN ASSERT id_next_int64('invoice', '{scope}') = n; {handler} END;
                 END LOOP; END $$"
            ));
            assert_eq!(session.one::<i64>(WRITES) - before, 100, "{scope}: writes for {last} numbers");
        }
        session
            .run("COMMIT")
            .prints(&format!("SELECT last_value FROM id_gen.id_counter WHERE scope = '{scope}'"), "40000");
    }
}

#[test]
fn a_savepoint_rolled_back_gives_back_exactly_its_numbers() {
    let (_cluster, mut session) = with_invoices();
    // A number takes so many. `(` sets a savepoint, `)` releases it, and `<` rolls back to it and keeps it.
    let scripts = [
        "20 ( 30 < ) 150",
        "90 ( 30 < 5 ) 30",
        "99 ( 1 < 2 < 1 ) 1",
        "100 ( 1 < )",
        "150 ( 30 < 10 < ) 10",
        "150 ( 30 < )",
        "( 150 < )",
        "( 150 < 20 ) 150",
        "( 150 ) 10 ( 10 < )",
        "150 ( 10 ( 10 ) 10 < ) 1",
        "150 ( 10 ( 10 < ) 10 ) 1",
        "150 ( ( ( 10 ) ) < ( 5 ) )",
        "( 50 ( 100 ( 10 ) ) < ) 120",
        "( 50 ( 100 < ) 100 ) ( 7 ( 7 < ) ) ( ( 7 ) < )",
    ];
    for (number, script) in scripts.into_iter().enumerate() {
        let (scopes, mut committed) = ([format!("a{number}"), format!("b{number}")], 0);
        for ending in ["COMMIT", "ROLLBACK", "PREPARE TRANSACTION 'run'", "COMMIT"] {
            eprintln!("{script} {ending}");
            let (mut last, mut savepoints) = (committed, Vec::new());
            session.run("BEGIN");
            for word in script.split(' ') {
                match word {
                    "(" => {
                        session.run("SAVEPOINT s");
                        savepoints.push(last);
                    }
                    ")" => {
                        session.run("RELEASE s");
                        savepoints.pop();
                    }
                    "<" => {
                        session.run("ROLLBACK TO s");
                        last = *savepoints.last().unwrap();
                    }
                    count => {
                        let count = count.parse().unwrap();
                        scopes.iter().for_each(|scope| take_in(&mut session, scope, last, count));
                        last += count;
                    }
                }
            }
            session.run(ending);
            if ending.starts_with("PREPARE") {
                session.run("COMMIT PREPARED 'run'");
            }
            if ending != "ROLLBACK" {
                committed = last;
            }
            scopes.iter().for_each(|scope| take_in(&mut session, scope, committed, 1));
            committed += 1;
        }
    }
}

#[test]
fn the_scope_is_held_as_long_as_its_numbers_are() {
    let (cluster, mut session) = with_invoices();
    take(session.run("BEGIN; SAVEPOINT attempt"), 0, 150).run("ROLLBACK TO attempt");
    take(&mut cluster.session(), 0, 5);
    take(&mut session, 5, 150);
    take(session.run("SAVEPOINT attempt"), 155, 10).run("ROLLBACK TO attempt");

    let mut other = cluster.session();
    let queued = thread::spawn(move || other.next("invoice"));
    session.wait_for_blocked(1).run("PREPARE TRANSACTION 'run'").wait_for_blocked(1).run("COMMIT PREPARED 'run'");
    assert_eq!(queued.join().unwrap(), 156);
}

#[test]
fn every_call_sees_the_true_counter() {
    let (_cluster, mut session) = with_invoices();
    take(session.run("UPDATE id_gen.id_namespace SET max_capacity = 1000").run("BEGIN"), 0, 150);
    assert_eq!(session.next_batch("invoice", 3), [151, 152, 153]);
    session.prints("SELECT id FROM id_claim('invoice', 'key')", "154");
    session.prints("SELECT remaining FROM id_gen.capacity", "846");
    take(&mut session, 154, 6).prints("SELECT id_gen.advance('invoice', 159)", "f");
    take(&mut session, 160, 1).prints("SELECT id_gen.advance('invoice', 300)", "t");
    take(&mut session, 300, 150);

    // What makes the counter visible must not make it outlive, or fall with, a savepoint.
    session.run("SAVEPOINT s").prints("SELECT remaining FROM id_gen.capacity", "550");
    session.prints("SELECT id_gen.advance('invoice', 440)", "f");
    take(&mut session, 450, 10).prints("SELECT remaining FROM id_gen.capacity", "540").run("ROLLBACK TO s");
    take(&mut session, 450, 540).run("SAVEPOINT s");

    session.fails("SELECT id_next_batch_int64('invoice', 11)", "2200H");
    take(session.run("ROLLBACK TO s"), 990, 10).run("SAVEPOINT s").next_fails("invoice", "2200H");
    take(session.run("ROLLBACK TO s; UPDATE id_gen.id_namespace SET max_capacity = 1001"), 1000, 1);
    session.run("COMMIT").prints(STORED, "1001");
}

#[test]
fn a_counter_goes_with_its_namespace() {
    let (_cluster, mut session) = with_invoices();
    take(session.run("BEGIN"), 0, 150).run("SAVEPOINT s").run(FORGET).run(REGISTER);
    take(&mut session, 0, 120).run("ROLLBACK TO s");
    take(&mut session, 150, 10).run("COMMIT").prints(STORED, "160");

    take(session.run("BEGIN"), 160, 150).run(FORGET).run(REGISTER);
    take(&mut session, 0, 2).run("COMMIT").prints(STORED, "2");

    take(session.run("BEGIN"), 2, 150).run(FORGET).run("COMMIT").prints(STORED, "");

    take(session.run(REGISTER).run("BEGIN"), 0, 150)
        .run("DROP EXTENSION id_gen; CREATE EXTENSION id_gen")
        .run(REGISTER);
    take(&mut session, 0, 1).run("COMMIT").prints(STORED, "1");

    take(session.run("BEGIN"), 1, 150).run("DROP EXTENSION id_gen; COMMIT");
}

#[test]
fn the_counter_is_written_however_the_transaction_ends() {
    let (_cluster, mut session) = with_invoices();
    session.run(
        "CREATE ROLE clerk;
         CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$
             BEGIN PERFORM id_next_int64('invoice') FROM generate_series(1, 7); RETURN NULL; END $$;
         CREATE TABLE note ();
         CREATE CONSTRAINT TRIGGER late AFTER INSERT ON note INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION late()",
    );
    let mut last = 0;
    for (ending, more) in [
        ("INSERT INTO note DEFAULT VALUES", 7),
        ("DECLARE rest CURSOR WITH HOLD FOR SELECT id_next_int64('invoice') FROM generate_series(1, 9)", 9),
        ("SET LOCAL ROLE clerk; SET LOCAL search_path = ''; SET TRANSACTION READ ONLY", 0),
        ("UPDATE id_gen.id_namespace SET status = 'DEPRECATED'; SAVEPOINT never_released", 0),
    ] {
        take(session.run("BEGIN ISOLATION LEVEL SERIALIZABLE"), last, 150).run(ending).run("COMMIT");
        last += 150 + more;
        assert_eq!(session.one::<i64>(STORED), last, "{ending}");
    }

    take(session.run("BEGIN"), last, 150).run("SET TRANSACTION READ ONLY; SAVEPOINT s").next_fails("invoice", "25006");
    assert_eq!(session.run("ROLLBACK TO s; COMMIT").one::<i64>(STORED), last + 150);
}

#[test]
fn a_crash_keeps_a_run_that_was_committed_or_prepared() {
    let (cluster, mut session) = with_invoices();
    take_in(&mut session, "committed", 0, 500);
    take_in(session.run("BEGIN"), "prepared", 0, 500);
    take_in(session.run("PREPARE TRANSACTION 'run'").run("BEGIN"), "open", 0, 500);
    cluster.kill();
    cluster.start_again();
    let mut session = cluster.session();
    session.run("COMMIT PREPARED 'run'");
    for (scope, last) in [("committed", 500), ("prepared", 500), ("open", 0)] {
        take_in(&mut session, scope, last, 1);
    }
}

#[test]
fn numbers_do_not_commit_without_their_counter() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(r#"SELECT id_gen.register('bill', 'GAPLESS', options => '{"period": "never"}')"#).run("BEGIN");
    assert_eq!(session.next_many("bill", 100).last(), Some(&100));
    session
        .run("SET LOCAL session_replication_role = replica; DELETE FROM id_gen.id_counter")
        .fails("COMMIT", "55000")
        .says("gone");
}
