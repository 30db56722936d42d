//! A number is spent only if its row is stored.

use super::*;

#[test]
fn a_row_is_numbered_when_it_meets_the_condition() {
    let (cluster, mut session) = bound();
    let mut clerk = clerk(&cluster);
    clerk.prints(
        "INSERT INTO invoice VALUES (1, NULL, 'draft'), (2, '', 'posted'), (3, NULL, NULL) RETURNING id",
        "1\n2\n3",
    );
    clerk.prints("UPDATE invoice SET status = 'posted' WHERE id = 1 RETURNING number", "INV-2");
    clerk.run("UPDATE invoice SET status = 'draft' WHERE id = 2; UPDATE invoice SET status = 'paid'");
    session.prints(NUMBERS, "1:INV-2 2:INV-1 3:INV-3").prints(COUNTER, "3").prints(PROBLEMS, "");
    session.prints("SELECT issued FROM id_gen.stats", "3");
}

#[test]
fn a_row_that_is_not_stored_spends_nothing() {
    let (_cluster, mut session) = bound();
    session.run(
        "CREATE FUNCTION skip_odd() RETURNS trigger LANGUAGE plpgsql AS
             $$ BEGIN RETURN CASE WHEN NEW.status <> 'skip' OR NEW.id % 2 = 0 THEN NEW END; END $$;
         CREATE TRIGGER zzz BEFORE INSERT OR UPDATE ON invoice FOR EACH ROW EXECUTE FUNCTION skip_odd()",
    );
    let mut statements = vec![
        ("INSERT INTO invoice VALUES (1)", 1),
        ("INSERT INTO invoice VALUES (1) ON CONFLICT DO NOTHING", 1),
        ("INSERT INTO invoice VALUES (1), (2), (2), (3), (1) ON CONFLICT DO NOTHING", 3),
        ("INSERT INTO invoice VALUES (1), (4) ON CONFLICT (id) DO UPDATE SET status = 'paid'", 4),
        ("INSERT INTO invoice VALUES (1), (5), (2) ON CONFLICT (id) DO UPDATE SET number = excluded.number", 5),
        ("INSERT INTO invoice VALUES (6, NULL, 'draft'), (7, NULL, 'draft'), (9, NULL, 'draft')", 5),
        ("INSERT INTO invoice VALUES (6) ON CONFLICT (id) DO UPDATE SET number = excluded.number", 5),
        (
            "INSERT INTO invoice VALUES (6) ON CONFLICT (id) DO UPDATE SET (number, status) = (excluded.number, 'posted')",
            6,
        ),
        ("INSERT INTO invoice VALUES (7) ON CONFLICT (id) DO UPDATE SET status = 'posted' WHERE false", 6),
        ("INSERT INTO invoice SELECT id, NULL, 'skip' FROM generate_series(11, 15) id", 8),
        ("UPDATE invoice SET status = 'skip' WHERE id = 7", 8),
        ("COPY invoice (id) FROM PROGRAM 'seq 101 1300' WHERE id % 2 = 0", 608),
        (
            "BEGIN; INSERT INTO invoice VALUES (20); SAVEPOINT s; INSERT INTO invoice VALUES (21); ROLLBACK TO s;
          INSERT INTO invoice VALUES (22); SAVEPOINT s; INSERT INTO invoice VALUES (23); ROLLBACK TO s; COMMIT",
            610,
        ),
        (
            "BEGIN; SAVEPOINT s; INSERT INTO invoice VALUES (24); ROLLBACK TO s; INSERT INTO invoice VALUES (25); COMMIT",
            611,
        ),
        (
            "DO $$ BEGIN FOR id IN 24..27 LOOP
              BEGIN INSERT INTO invoice VALUES (id); EXCEPTION WHEN unique_violation THEN END;
          END LOOP; END $$",
            614,
        ),
        ("BEGIN; INSERT INTO invoice VALUES (30), (31), (1) ON CONFLICT DO NOTHING; PREPARE TRANSACTION 'p'", 614),
        ("COMMIT PREPARED 'p'", 616),
        ("BEGIN; INSERT INTO invoice VALUES (32); PREPARE TRANSACTION 'p'", 616),
        ("ROLLBACK PREPARED 'p'", 616),
    ];
    if session.one("SELECT current_setting('server_version_num')::int >= 150000") {
        statements.push((
            "MERGE INTO invoice i USING (VALUES (1), (9), (40), (41), (42)) given (id) ON i.id = given.id
             WHEN MATCHED THEN UPDATE SET status = 'posted' WHEN NOT MATCHED THEN INSERT VALUES (id, NULL, 'skip')",
            619,
        ));
    }
    for (statement, last) in statements {
        let found = session
            .run(statement)
            .text(&format!("SELECT ({COUNTER}), count(DISTINCT number), max(substr(number, 5)::int) FROM invoice"));
        assert_eq!(found, format!("{last}|{last}|{last}"), "{statement}");
    }
    session.prints(
        "SELECT string_agg(number, ' ' ORDER BY id) FROM invoice WHERE id < 8",
        "INV-1 INV-2 INV-3 INV-4 INV-5 INV-6",
    );
}

#[test]
fn two_sessions_that_post_one_draft_spend_one_number() {
    let (cluster, mut session) = bound();
    session.run("INSERT INTO invoice SELECT id, NULL, 'draft' FROM generate_series(1, 300) id");
    cluster.all_at_once(2, |_, session| {
        (1..=300).for_each(|id| _ = session.run(&format!("UPDATE invoice SET status = 'posted' WHERE id = {id}")));
    });
    session.prints("SELECT count(*) FROM invoice WHERE number = 'INV-' || id", "300").prints(COUNTER, "300");
}

#[test]
fn a_number_that_is_taken_by_a_call_must_be_stored() {
    let (cluster, mut session) = bound();
    let mut clerk = clerk(&cluster);
    for taking in [
        "SELECT id_next_string('inv')",
        "SELECT id_next_int64('inv', 'elsewhere')",
        "SELECT id_next_dated('inv', current_date)",
        "SELECT id_claim('inv', 'key')",
        "INSERT INTO invoice SELECT 1, (id_next_batch_string('inv', 2))[2]",
        "INSERT INTO invoice VALUES (1, id_next_string('inv')), (1, id_next_string('inv')) ON CONFLICT DO NOTHING",
        "BEGIN; SELECT id_next_string('inv'); SAVEPOINT s; INSERT INTO invoice VALUES (1, 'INV-1'); ROLLBACK TO s; COMMIT",
        "BEGIN; SELECT id_next_string('inv'); PREPARE TRANSACTION 'p'",
    ] {
        assert!(clerk.fails(taking, "23514").hint.contains("number_column"), "{taking}");
        session.prints(COUNTER, "0");
    }
    clerk.run("INSERT INTO invoice VALUES (1, id_next_string('inv'))");
    clerk.run("BEGIN; SAVEPOINT s; SELECT id_next_string('inv'); ROLLBACK TO s; SELECT id_next_batch_string('inv', 3)");
    clerk.run("INSERT INTO invoice VALUES (3, 'INV-3'), (5, NULL), (4, 'INV-4'); INSERT INTO invoice VALUES (2, NULL, 'draft')");
    clerk.run("UPDATE invoice SET number = 'INV-2' WHERE id = 2; COMMIT");
    session.prints(NUMBERS, "1:INV-1 2:INV-2 3:INV-3 4:INV-4 5:INV-5");
    clerk.fails("BEGIN; SELECT id_next_string('inv'); INSERT INTO invoice VALUES (6, 'INV-6'), (7, 'INV-6 ')", "42501");
    session.confirm("SELECT id_gen.release('invoice', 'number')");
    clerk.run("ROLLBACK").prints("SELECT id_next_string('inv')", "INV-6");
}

#[test]
fn a_trigger_that_gets_in_between_raises() {
    let (_cluster, mut session) = bound();
    session.run("CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$");
    session.run("CREATE TRIGGER zzz BEFORE INSERT ON invoice FOR EACH ROW WHEN (NEW.id = 1) EXECUTE FUNCTION meddle()");
    for meddling in ["NEW.number := 'INV-7'", "INSERT INTO invoice VALUES (2)", "PERFORM id_next_string('inv')"] {
        session.run("ALTER TABLE invoice DROP CONSTRAINT IF EXISTS invoice_number_key").run(&format!(
            "CREATE OR REPLACE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {meddling}; RETURN NEW; END $$"
        ));
        session.fails("INSERT INTO invoice VALUES (1)", "55000").says("another trigger");
    }
    session.run("DROP TRIGGER zzz ON invoice; ALTER TABLE invoice DISABLE TRIGGER zz_id_gen_number_inserted");
    session.fails("INSERT INTO invoice VALUES (1), (2)", "55000").says("missing or disabled");
    session
        .prints(PROBLEMS, "bound_column")
        .confirm(BIND)
        .prints("INSERT INTO invoice VALUES (1) RETURNING number", "INV-1");
}
