//! Tables that become partitions or children of a bound one.

use super::*;

const LOADED: &str = "CREATE TABLE loaded (number text, status text NOT NULL, day date, tenant text, id int NOT NULL)";
const ROWS: &str =
    "INSERT INTO loaded VALUES ('a/2025/2', 'paid', '2025-01-01', 'a', 2), ('b/2024/7', 'paid', '2024-01-01', 'b', 3)";
const ATTACH: &str = "ALTER TABLE bill ATTACH PARTITION loaded FOR VALUES IN ('paid')";
const POST: &str = "INSERT INTO bill VALUES (10, 'a', '2025-01-01'), (11, 'b', '2024-01-01') RETURNING number";
const PASSED: &str = "a/2025/3\nb/2024/8";

#[test]
fn the_counter_passes_the_numbers_of_an_attached_partition() {
    let (_cluster, mut session) = registered();
    session.run(BILLS).run(LOADED).run(ROWS);
    session.prints("INSERT INTO bill VALUES (1, 'a', '2025-01-01') RETURNING number", "a/2025/1");

    session.run("BEGIN; SAVEPOINT unattached").run(ATTACH).run("SAVEPOINT attached").prints(POST, PASSED);
    session.run("ROLLBACK TO attached").prints(POST, PASSED);
    session.run("ROLLBACK TO unattached; COMMIT").prints(COUNTER, "1");

    session.run(ATTACH).prints(COUNTER, "9").prints(POST, PASSED).prints(PROBLEMS, "");
    session.run("ALTER TABLE bill DETACH PARTITION loaded; DROP TABLE loaded");
}

#[test]
fn health_names_a_partition_that_a_crash_would_empty() {
    let (_cluster, mut session) = registered();
    session.run(BILLS).run("CREATE UNLOGGED TABLE quick PARTITION OF bill FOR VALUES IN ('paid')");
    session.prints(PROBLEMS, "bound_column").fails("TRUNCATE quick", "23001");
    let hint = session.text("SELECT hint FROM id_gen.health WHERE status = 'critical'");
    session.run(hint.strip_prefix("Run ").unwrap()).prints(PROBLEMS, "");
}

#[test]
fn only_an_admin_attaches_numbers() {
    let (cluster, mut session) = registered();
    session.run(BILLS).run(LOADED);
    session.run(
        "CREATE ROLE owner LOGIN; ALTER TABLE bill OWNER TO owner; ALTER TABLE loaded OWNER TO owner;
         ALTER TABLE bill_others OWNER TO owner",
    );
    let mut owner = cluster.session_as("owner", "postgres");
    owner.run("INSERT INTO loaded VALUES ('', 'paid', NULL, NULL, 1)").run(ATTACH);
    owner.run("ALTER TABLE bill DETACH PARTITION loaded").run(ROWS);
    owner.fails(ATTACH, "42501").says("a/2025/2");
    // What counts is the role that attached it, and not the one that commits.
    session.fails(&format!("SET ROLE owner; {ATTACH}; RESET ROLE"), "42501");
    session.prints(COUNTER, "0").run("SELECT id_gen.grant_admin('owner')");
    owner.run(ATTACH).prints(POST, PASSED);
}

#[test]
fn a_load_under_the_replica_role_attaches_as_it_is() {
    let (_cluster, mut session) = registered();
    session.run(BILLS).run(LOADED).run(ROWS).run("SET session_replication_role = replica").run(ATTACH);
    session.run("RESET ALL").prints(COUNTER, "0").run("SELECT id_gen.repair()").prints(POST, PASSED);
}

#[test]
fn a_child_commits_only_once_it_is_bound() {
    let (_cluster, mut session) = bound();
    session.run("CREATE TABLE old (LIKE invoice INCLUDING DEFAULTS); INSERT INTO old VALUES (1, 'INV-4')");
    let children = ["CREATE TABLE young () INHERITS (invoice)", "ALTER TABLE old INHERIT invoice"];
    for child in children {
        session.fails(child, "55000").says("number_column");
        session.run(&format!("BEGIN; {child}; {BIND}; COMMIT"));
    }
    session.run("INSERT INTO young VALUES (2); INSERT INTO old VALUES (3)").prints(NUMBERS, "1:INV-4 2:INV-5 3:INV-6");
}
