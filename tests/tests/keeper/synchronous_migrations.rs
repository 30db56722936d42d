//! A transaction that grants to itself waits for the synchronous standby, as the keeper does.

use id_gen_tests::{Cluster, Session, eventually};
use std::thread;

const LEVELS: [&str; 2] = ["local", "off"];
const ENDINGS: [&str; 2] = ["COMMIT", "PREPARE TRANSACTION 'migration'"];

/// What a migration may put around its work, `?`.
const SURROUNDINGS: [&str; 4] = [
    "?",
    "CREATE OR REPLACE FUNCTION migrate() RETURNS void LANGUAGE plpgsql SET synchronous_commit = off
         AS $f$ BEGIN EXECUTE $w$ ? $w$; END $f$;
     SELECT migrate()",
    "SAVEPOINT attempt; ?; ROLLBACK TO attempt",
    "?; SET LOCAL synchronous_commit = off",
];

fn cluster_with_absent_standby() -> Cluster {
    Cluster::builder()
        .set("synchronous_standby_names", "absent")
        .set("synchronous_commit", "local")
        .set("max_prepared_transactions", "1")
        .set("fsync", "off")
        .start()
}

/// Whether `sql` waits for the standby. Such a wait is then cancelled, which leaves the commit standing.
fn waits(cluster: &Cluster, session: &mut Session, pid: i32, sql: &str) -> bool {
    let mut observer = cluster.session();
    let cancel = format!(
        "SELECT count(pg_cancel_backend(pid)) > 0 FROM pg_stat_activity WHERE pid = {pid} AND wait_event = 'SyncRep'"
    );
    thread::scope(|scope| {
        let call = scope.spawn(|| session.try_run(sql));
        let mut has_waited = false;
        eventually("the transaction ends or waits", || {
            has_waited = observer.one(&cancel);
            has_waited || call.is_finished()
        });
        call.join().unwrap().unwrap();
        has_waited
    })
}

/// Runs a transaction, and tells whether its ending waited. The session's later commits must not.
fn ending_waits(cluster: &Cluster, session: &mut Session, level: &str, work: &str, ending: &str) -> bool {
    let pid = session.run(&format!("SET synchronous_commit = {level}")).pid();
    session.run("BEGIN").run(work);
    let has_waited = waits(cluster, session, pid, ending);
    if ending != "COMMIT" {
        cluster.session_as("postgres", &session.text("SELECT current_database()")).run("COMMIT PREPARED 'migration'");
    }
    session.prints("SHOW synchronous_commit", level);
    assert!(!waits(cluster, session, pid, "CREATE TABLE later (); DROP TABLE later"), "the commit after {work}");
    has_waited
}

/// Every surrounding with every ending, under each level in turn.
fn variants() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    (0..SURROUNDINGS.len() * 2).map(|n| (SURROUNDINGS[n / 2], LEVELS[(n + n / 2) % 2], ENDINGS[n % 2]))
}

#[test]
fn a_transaction_that_writes_a_new_namespaces_mark_waits() {
    let cluster = cluster_with_absent_standby();
    let mut session = cluster.session();
    let uses =
        [("SEGMENT", "id_next_int64(?)"), ("SERIAL", "id_next_string(?)"), ("SEGMENT", "id_gen.advance(?, 500)")];
    for (kind, (generator, call)) in uses.into_iter().enumerate() {
        for (number, (surrounding, level, ending)) in variants().enumerate() {
            let name = format!("'n{kind}_{number}'");
            let call = surrounding.replace('?', &format!("SELECT {}", call.replace('?', &name)));
            let work = format!("SELECT id_gen.register({name}, '{generator}'); {call}");
            assert!(ending_waits(&cluster, &mut session, level, &work, ending), "{level}: {work}; {ending}");
            session.confirm(&format!("SELECT max(max_id) > 0 FROM id_gen.id_segment WHERE namespace = {name}"));
        }
    }
}

#[test]
fn a_transaction_that_creates_the_extension_and_leases_a_worker_id_waits() {
    let cluster = cluster_with_absent_standby();
    for (number, (surrounding, level, ending)) in variants().enumerate() {
        let mut session = cluster.new_database(&format!("shop{number}"), "");
        let call = surrounding.replace('?', "SELECT id_next_int64('flake')");
        let work = format!("CREATE EXTENSION id_gen; SELECT id_gen.register('flake', 'SNOWFLAKE'); {call}");
        assert!(ending_waits(&cluster, &mut session, level, &work, ending), "{level}: {work}; {ending}");
        session.prints("SELECT count(*) FROM id_gen.id_worker", "1");
    }
}

#[test]
fn a_transaction_that_grants_nothing_does_not_wait() {
    let cluster = cluster_with_absent_standby();
    let mut session = cluster.session();
    for (number, (surrounding, level, ending)) in variants().enumerate() {
        for work in [
            surrounding.replace('?', &format!("SELECT id_gen.register('sku{number}', 'SEGMENT')")),
            format!(
                "SELECT id_gen.register('event{number}', 'ULID'); {}",
                surrounding.replace('?', &format!("SELECT id_next_string('event{number}')"))
            ),
        ] {
            assert!(!ending_waits(&cluster, &mut session, level, &work, ending), "{level}: {work}; {ending}");
        }
    }
}
