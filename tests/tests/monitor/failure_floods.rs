//! However many calls fail between two visits of the keeper, the log's counts are true.

use id_gen_tests::{Cluster, IS_KEEPER, Session, Signal, signal};

const FAILED: &str = "FROM id_gen.id_issue_log WHERE issue_type = 'FAILED'";

/// Registers `off`, which is DISABLED, and `full`, which is used up. The keeper then runs.
fn prepare(session: &mut Session) {
    session.run(
        "SELECT id_gen.register('off', 'SEGMENT'), id_gen.register('full', 'SEGMENT', max_capacity => 1);
         UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'off'",
    );
    assert_eq!(session.next("full"), 1);
}

/// Makes `count` failing calls, each as a request of its own. `call` may use their number `n`.
fn fail(session: &mut Session, count: usize, call: &str) {
    session.run(&format!(
        "DO $$ BEGIN
             FOR n IN 1..{count} LOOP
                 BEGIN
                     PERFORM set_config('id_gen.request_id', n::text, true), {call};
                 EXCEPTION WHEN OTHERS THEN
                 END;
             END LOOP;
         END $$"
    ));
}

fn while_keepers_stand_still(cluster: &Cluster, work: impl FnOnce()) {
    let mut session = cluster.session();
    let keepers = format!("FROM pg_stat_activity WHERE {IS_KEEPER}");
    session.poll(&format!("SELECT every(coalesce(wait_event_type = 'Extension', false)) {keepers}"));
    let pids: Vec<i32> = session.all(&format!("SELECT pid {keepers}"));
    assert!(pids.iter().all(|pid| signal(*pid, Signal::SIGSTOP)));
    work();
    assert!(pids.iter().all(|pid| signal(*pid, Signal::SIGCONT)));
}

fn wait_for_total(session: &mut Session, total: usize) {
    session.comes_to_print(&format!("SELECT sum(occurrences) {FAILED}"), &total.to_string());
}

/// Calls on that many missing names, and then on the registered ones. Gives the count of what did not fit.
#[track_caller]
fn flood_of(names: usize) -> i64 {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    prepare(&mut session);
    while_keepers_stand_still(&cluster, || {
        fail(&mut session, names, "id_next_int64('missing' || n)");
        fail(&mut session, 5, "id_next_int64('off')");
        fail(&mut session, 40, "id_next_int64('full')");
        fail(&mut session, 3, "id_next_uuid('full')");
    });
    wait_for_total(&mut session, names + 48);
    session
        .prints(&format!("SELECT namespace, occurrences {FAILED} AND namespace ~ '^missing' AND occurrences > 1"), "");
    session.prints(
        &format!(
            "SELECT namespace, left(error_message, 5), sum(occurrences) {FAILED} AND namespace !~ '^missing'
             GROUP BY 1, 2 ORDER BY 1, 2"
        ),
        "full|2200H|40\nfull|42809|3\noff|55000|5",
    );
    session.prints(
        &format!("SELECT error_message {FAILED} AND (namespace IS NULL) <> (error_message ~ 'did not fit')"),
        "",
    );
    session.one(&format!("SELECT coalesce(sum(occurrences), 0)::bigint {FAILED} AND namespace IS NULL"))
}

#[test]
fn calls_on_missing_names_leave_room_for_registered_ones() {
    assert!(flood_of(100) < 100);
}

#[test]
fn failures_that_do_not_fit_are_counted_in_a_row_that_says_so() {
    assert!((1..5000).contains(&flood_of(5000)));
}

#[test]
fn a_flood_in_one_database_costs_another_no_rows() {
    let cluster = Cluster::start();
    let (mut noisy, mut quiet) = (cluster.session(), cluster.new_database("quiet", ""));
    prepare(noisy.run("SELECT id_gen.register('n' || n, 'ULID') FROM generate_series(1, 600) n"));
    prepare(quiet.run("CREATE EXTENSION id_gen"));
    while_keepers_stand_still(&cluster, || {
        fail(&mut noisy, 5000, "id_next_int64('missing' || n)");
        fail(&mut noisy, 600, "id_next_int64('n' || n)");
        fail(&mut quiet, 5, "id_next_int64('off')");
        fail(&mut quiet, 1, "id_next_int64('typo')");
    });
    wait_for_total(&mut noisy, 5600);
    wait_for_total(&mut quiet, 6);
    quiet.prints(&format!("SELECT namespace, sum(occurrences) {FAILED} GROUP BY 1 ORDER BY 1"), "off|5\ntypo|1");
    noisy.prints(&format!("SELECT namespace, occurrences {FAILED} AND namespace IS NOT NULL AND occurrences > 1"), "");
}
