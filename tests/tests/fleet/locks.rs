//! A call that a lock has held up says which table is locked.

use crate::setup::members::{authority, impatient, member};
use id_gen_tests::Cluster;

/// A table, how it is locked, and a call that needs it. No call has anything buffered.
const CASES: [(&str, &str, &str); 6] = [
    ("id_segment", "LOCK id_gen.id_segment", "id_next_int64('segment')"),
    ("id_segment", "SELECT FROM id_gen.id_segment FOR UPDATE", "id_next_int64('code')"),
    ("id_worker", "LOCK id_gen.id_worker", "id_next_int64('snowflake')"),
    ("id_issue_log", "LOCK id_gen.id_issue_log", "id_next_int64('serial')"),
    ("id_membership", "LOCK id_gen.id_membership", "id_next_batch_int64('segment', 1000000)"),
    ("id_issue_log", "LOCK id_gen.id_issue_log", "id_next_string('audited')"),
];

fn assert_tables_are_named(locked: &Cluster, calling: &Cluster, cases: &[(&str, &str, &str)]) {
    let (mut holder, mut session) = (locked.session(), impatient(calling));
    for (table, lock, call) in cases {
        let call = format!("SELECT {call}");
        holder.run("BEGIN").run(lock);
        // On a busy machine a call may give up before the keeper has met the lock.
        let mut told = String::new();
        let is_named = (0..10).any(|_| {
            let failure = session.fails(&call, "55P03");
            told = format!("{} {}", failure.message, failure.detail);
            told.contains(table)
        });
        assert!(is_named, "{lock}: {told}");
        holder.run("ROLLBACK");
        calling.session().run(&call);
    }
}

#[test]
fn a_timeout_names_the_locked_table() {
    let server = authority(Cluster::builder());
    server.session().run("SELECT id_gen.register('audited', 'ULID', audit => true)");
    assert_tables_are_named(&server, &server, &CASES);
}

#[test]
fn a_members_timeout_names_the_table_that_is_locked_on_the_coordinator() {
    let coordinator = authority(Cluster::builder());
    let shard = member(Cluster::builder(), &coordinator.conninfo());
    // A member keeps its own audit rows.
    assert_tables_are_named(&coordinator, &shard, &CASES[..5]);
}
