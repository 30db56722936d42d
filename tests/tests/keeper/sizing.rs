//! Segments are sized by the IDs that were issued, not by those that were skipped.

use crate::setup::segments::{cluster_with_sku, register};
use id_gen_tests::{Cluster, Session, assert_ascending};

const STEP: i64 = 1000;

fn largest_claim(session: &mut Session, namespace: &str) -> i64 {
    session.one(&format!(
        "SELECT max(last_id - first_id + 1) FROM id_gen.id_issue_log
         WHERE issue_type = 'SEGMENT_ALLOCATED' AND namespace = '{namespace}'"
    ))
}

#[test]
fn skipped_ids_are_no_demand() {
    let (_cluster, mut session) = cluster_with_sku("");
    session.run(r#"SELECT id_gen.register('ticket', 'SERIAL', options => '{"period": "year", "width": 12}')"#);
    register(&mut session, "nearly", "");
    // The last one stops within the buffered segment.
    for (namespace, short_by) in [("sku", 0), ("ticket", 0), ("nearly", 1)] {
        let mut ids = Vec::new();
        for round in 0..40 {
            ids.push(session.next(namespace));
            session.run(&format!(
                "SELECT id_gen.advance('{namespace}', max(max_id) - {short_by})
                 FROM id_gen.id_segment WHERE namespace = '{namespace}'"
            ));
            let largest = largest_claim(&mut session, namespace);
            assert!(largest <= 2 * STEP, "{namespace} claimed {largest} IDs in round {round}");
        }
        ids.extend(session.next_many(namespace, 50_000));
        assert_ascending(&ids, 50_040);
        assert!(largest_claim(&mut session, namespace) > 4 * STEP, "{namespace} is busy now");
    }
}

#[test]
fn an_advance_in_the_registering_transaction_is_no_claim() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    let (issue, advance) = ("SELECT id_next_int64('?')", "SELECT id_gen.advance('?', 1000000000)");
    for (namespace, work) in [
        ("alone", &[advance][..]),
        ("before", &[advance, issue]),
        ("after", &[issue, advance]),
        ("between", &[issue, advance, issue]),
    ] {
        register(session.run("BEGIN"), namespace, "");
        session.run(&work.join("; ").replace('?', namespace)).run("COMMIT");
        let size: i64 = session.one(&format!("SELECT step FROM id_gen.id_segment WHERE namespace = '{namespace}'"));
        assert!(size <= STEP, "{namespace}: the last claim counts as {size} IDs");
        assert_eq!(session.next(namespace), 1_000_000_001 + i64::from(work.ends_with(&[issue])));
    }
}
