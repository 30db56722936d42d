//! Issuing leaves the caller's session and transaction as they were.

use crate::setup::registry::{cluster_with_namespaces, update};
use id_gen_tests::assert_ascending;

#[test]
fn issuing_leaves_no_trace_on_the_caller() {
    let (cluster, mut admin) = cluster_with_namespaces();
    admin.run("CREATE SEQUENCE ticket START 77");
    for (audit, begin) in [
        (false, "BEGIN"),
        (false, "BEGIN READ ONLY"),
        (false, "BEGIN ISOLATION LEVEL SERIALIZABLE"),
        (true, "BEGIN ISOLATION LEVEL SERIALIZABLE, READ ONLY, DEFERRABLE"),
    ] {
        for namespace in ["sku", "flake"] {
            admin.run(&update(namespace, &format!("audit = {audit}")));
            let mut session = cluster.session();
            let ticket = session.text("SELECT nextval('ticket')");
            session.run("SET search_path = ''").run(begin);
            // The batch is larger than any buffer, so the call waits for a claim.
            let size = 2 * admin.mark("sku") + 100;
            let mut ids: Vec<i64> = session.one(&format!("SELECT public.id_next_batch_int64('{namespace}', {size})"));
            ids.push(session.one(&format!("SELECT public.id_next_int64('{namespace}')")));
            ids.push(session.one(&format!("SELECT public.id_next_string('{namespace}')::bigint")));
            assert_ascending(&ids, 102);

            assert_eq!(session.text("SELECT current_setting('search_path'), current_user"), "\"\"|postgres");
            let locks = session.text(
 "SELECT locktype, relation::regclass, mode FROM pg_locks
                 WHERE pid = pg_backend_pid() AND locktype <> 'virtualxid' AND mode NOT IN ('AccessShareLock', 'SIReadLock')",
);
            assert_eq!(locks, "", "{namespace} after {begin}");
            assert_eq!(session.text("SELECT lastval(), pg_current_xact_id_if_assigned()"), format!("{ticket}|"));
            session.run("COMMIT");
        }
    }

    let mut fresh = cluster.session();
    fresh.run("SELECT id_next_int64('sku'), id_next_int64('flake')").postgres_refuses("SELECT lastval()", "55000");
}

#[test]
fn serializable_issuers_do_not_conflict() {
    let (cluster, mut first) = cluster_with_namespaces();
    let mut second = cluster.session();
    first
        .run("CREATE TABLE item (id bigint DEFAULT id_next_int64('sku'), flake bigint DEFAULT id_next_int64('flake'))");
    for statement in ["BEGIN ISOLATION LEVEL SERIALIZABLE", INSERT, INSERT, "COMMIT"] {
        first.run(statement);
        second.run(statement);
    }
    assert_eq!(first.text("SELECT count(DISTINCT id), count(DISTINCT flake) FROM item"), "2000|2000");

    // The reader comes first in the serial order. Had the issuer read the registry, it would have to be first too.
    let mut issuer = cluster.session();
    first.run("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM item");
    issuer.run("BEGIN ISOLATION LEVEL SERIALIZABLE").run(INSERT);
    first.run(&update("sku", "step = 20")).run("COMMIT");
    issuer.run("COMMIT");
}

const INSERT: &str = "INSERT INTO item SELECT FROM generate_series(1, 500)";
