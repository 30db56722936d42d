//! Bound columns with roles, audits, dumps, members, standbys and cutovers.

use super::*;
use id_gen_tests::run;

#[test]
fn a_writer_needs_the_usage_role_and_only_stored_numbers_are_audited() {
    let (cluster, mut session) = registered();
    let mut clerk = clerk(&cluster);
    session.run("CREATE ROLE billing; UPDATE id_gen.id_namespace SET usage_role = 'billing', audit = true");
    session.run("SELECT id_gen.number_column('invoice', 'number', 'inv', condition => $$NEW.status = current_user$$)");
    clerk.run("INSERT INTO invoice VALUES (1, NULL, 'postgres')").fails("UPDATE invoice SET status = 'clerk'", "42501");
    session.run("GRANT billing TO clerk");
    clerk.run(
        "INSERT INTO invoice VALUES (1, NULL, 'clerk'), (2, NULL, 'clerk'), (2, NULL, 'clerk') ON CONFLICT DO NOTHING",
    );
    session
        .prints(NUMBERS, "1: 2:INV-1")
        .prints("SELECT issued_value FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'", "INV-1");
}

#[test]
fn a_dump_keeps_the_binding() {
    let (cluster, mut session) = bound();
    session.run(BILLS).run("INSERT INTO invoice VALUES (1); INSERT INTO bill VALUES (1, 'a', '2024-01-01')");
    let dump = cluster.directory().join("dump");
    run(cluster.tool("pg_dump").args(["-Fc", "postgres", "-f"]).arg(&dump));
    let mut restored = cluster.new_database("restored", "");
    run(cluster.tool("pg_restore").args(["--exit-on-error", "-j", "2", "-d", "restored"]).arg(&dump));
    restored.prints("INSERT INTO invoice VALUES (2) RETURNING number", "INV-2").prints(PROBLEMS, "");
    restored.prints("INSERT INTO bill VALUES (2, 'a', '2024-01-01', 'paid') RETURNING number", "a/2024/2");
    restored.fails("SELECT id_next_string('inv')", "23514");
    restored.fails("TRUNCATE bill_posted", "23001");
}

#[test]
fn a_standby_reports_and_goes_on_after_its_promotion() {
    let (primary, mut session) = bound();
    session.run("INSERT INTO invoice VALUES (1), (2)");
    let standby = Cluster::builder().standby_of(&primary);
    let mut replica = standby.session();
    replica
        .prints("SELECT stored FROM id_gen.series('invoice', 'number')", "2")
        .postgres_refuses("INSERT INTO invoice VALUES (3)", "25006");
    replica.fails("SELECT id_next_string('inv')", "25006");
    standby.promote();
    replica.prints("INSERT INTO invoice VALUES (3) RETURNING number", "INV-3");
}

#[test]
fn a_member_numbers_and_a_cutover_moves_the_series() {
    let (old, mut session) = bound();
    session.run("INSERT INTO invoice VALUES (1), (2)");
    let join = || {
        let member = Cluster::builder().set("id_gen.coordinator", &old.conninfo()).start();
        member.session().confirm("SELECT id_gen.sync_namespaces()").run(TABLE).confirm(BIND);
        member
    };
    join().session().prints("INSERT INTO invoice VALUES (1) RETURNING number", "INV-1");
    let new = join();
    session.run("SELECT id_gen.hand_over()").fails("INSERT INTO invoice VALUES (3)", "55000").says("handed over");
    session.fails("INSERT INTO invoice VALUES (3, 'INV-3')", "55000").says("handed over");
    new.session().run("SELECT id_gen.take_over()").prints("INSERT INTO invoice VALUES (3) RETURNING number", "INV-3");
}
