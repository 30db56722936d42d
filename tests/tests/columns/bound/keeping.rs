//! A stored number stays.

use super::*;

const BILL_NUMBERS: &str = "SELECT string_agg(concat(id, ':', number), ' ' ORDER BY id) FROM bill";

#[test]
fn nothing_changes_or_removes_a_number_outside_a_disposable_database() {
    let (_cluster, mut session) = bound();
    session
        .run(BILLS)
        .run("INSERT INTO bill VALUES (1, 'a', '2024-05-01'), (2, 'a', '2024-06-01'); INSERT INTO invoice VALUES (1)");
    session.run("CREATE TABLE tenant (name text PRIMARY KEY); INSERT INTO tenant VALUES ('a'), ('b')");
    session.run("ALTER TABLE bill ADD FOREIGN KEY (tenant) REFERENCES tenant ON DELETE CASCADE");
    let harms = [
        "UPDATE invoice SET number = 'INV-9'",
        "UPDATE invoice SET number = id_next_string('inv')",
        "UPDATE bill SET tenant = 'b', number = 'b/2024/7' WHERE id = 1",
        "UPDATE bill SET tenant = 'b' WHERE id = 2",
        "UPDATE bill SET day = '2023-12-31'",
        "UPDATE bill SET day = NULL, status = 'paid'",
        "DELETE FROM invoice",
        "DELETE FROM bill",
        "DELETE FROM tenant",
        "TRUNCATE invoice",
        "TRUNCATE bill_others",
        "TRUNCATE tenant CASCADE",
    ];
    for harm in harms {
        session.fails(harm, "23001");
        session.run(&format!("BEGIN; SET LOCAL id_gen.disposable = on; {harm}; ROLLBACK"));
    }
    session.run(
        "CREATE FUNCTION clear() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.number := NULL; RETURN NEW; END $$;
         CREATE TRIGGER zzz BEFORE UPDATE ON invoice FOR EACH ROW EXECUTE FUNCTION clear()",
    );
    session.fails("UPDATE invoice SET status = 'paid'", "23001");
    session.run("INSERT INTO invoice VALUES (2, NULL, 'draft'); DELETE FROM invoice WHERE id = 2; UPDATE bill SET day = '2024-12-31'");
    session.prints(NUMBERS, "1:INV-1").prints(BILL_NUMBERS, "1:a/2024/1 2:a/2024/2");
}

#[test]
fn a_stale_null_keeps_the_number() {
    let (_cluster, mut session) = bound();
    session.run("INSERT INTO invoice VALUES (1)");
    for stale in ["number = NULL", "number = '', status = 'draft'", "number = DEFAULT"] {
        session.prints(&format!("UPDATE invoice SET {stale} RETURNING number"), "INV-1");
    }
    session.prints(COUNTER, "1");
}

#[test]
fn a_row_moves_between_partitions() {
    let (cluster, mut session) = bound();
    let mut clerk = clerk(&cluster);
    session.run(BILLS).run(
        "GRANT ALL ON bill TO clerk;
         CREATE TABLE line (id int, status text, FOREIGN KEY (id, status) REFERENCES bill ON UPDATE CASCADE)",
    );
    clerk.run("INSERT INTO bill SELECT id, 'a', '2024-05-01', 'draft' FROM generate_series(1, 3) id");
    for (change, numbers) in [
        ("status = 'posted' WHERE id > 1", "1: 2:a/2024/1 3:a/2024/2"),
        ("status = 'paid', number = NULL", "1:a/2024/3 2:a/2024/1 3:a/2024/2"),
        ("status = 'draft'", "1:a/2024/3 2:a/2024/1 3:a/2024/2"),
    ] {
        clerk.run(&format!("UPDATE bill SET {change}")).prints(BILL_NUMBERS, numbers);
    }
    session.prints(COUNTER, "3");
}

#[test]
fn only_an_admin_imports_and_the_counter_passes_it() {
    let (cluster, mut session) = bound();
    let mut clerk = clerk(&cluster);
    clerk.run("INSERT INTO invoice VALUES (1), (2)").run("INSERT INTO invoice VALUES (3, NULL, 'draft')");
    for import in [
        "INSERT INTO invoice VALUES (4, 'INV-3')",
        "INSERT INTO invoice VALUES (4, 'old')",
        "UPDATE invoice SET number = 'INV-9' WHERE id = 3",
    ] {
        clerk.fails(import, "42501");
    }
    // As an ORM writes a whole row back.
    clerk.run("INSERT INTO invoice VALUES (1, 'INV-1', 'paid') ON CONFLICT (id) DO UPDATE SET (number, status) = (excluded.number, excluded.status)");
    session.run("SELECT id_gen.grant_admin('clerk')");
    clerk.run("BEGIN; INSERT INTO invoice VALUES (4, 'INV-500'); ROLLBACK");
    clerk.run("INSERT INTO invoice VALUES (4, 'inv 0040'), (5, NULL), (6, 'INV-7'), (7, 'old'), (8, NULL)");
    session.prints(NUMBERS, "1:INV-1 2:INV-2 3: 4:inv 0040 5:INV-41 6:INV-7 7:old 8:INV-42");

    session.run("SELECT id_gen.advance('inv', 1000)").run("INSERT INTO invoice VALUES (9, 'INV-600')");
    session.fails("SELECT id_gen.rewind('inv', 42)", "23001");
    session
        .run(BILLS)
        .fails("INSERT INTO bill VALUES (1, 'a', '2024-05-01', 'posted', 'b/2024/1')", "22023")
        .says("scope");
}
