//! The double buffer: when the next segment is claimed, how large it is, and what the log says.

use crate::setup::segments::{cluster_with_sku, hold_mark, register};
use id_gen_tests::{Session, assert_ascending, lasting};
use std::time::Duration;

const CLAIMS: &str = "id_gen.id_issue_log WHERE issue_type = 'SEGMENT_ALLOCATED'";

fn claim_sizes(session: &mut Session, namespace: &str, above: i64) -> Vec<i64> {
    session.all(&format!(
        "SELECT last_id - first_id + 1 FROM {CLAIMS} AND namespace = '{namespace}' AND first_id > {above} ORDER BY first_id"
    ))
}

#[test]
fn the_next_segment_is_claimed_at_seventy_percent() {
    let (_cluster, mut session) = cluster_with_sku("step => 100");
    assert_eq!(session.text("SELECT max_id, version FROM id_gen.id_segment"), "0|0");
    assert_eq!(session.next_many("sku", 69).last(), Some(&69));
    // A claim for another namespace shows that the keeper has had its turn.
    register(&mut session, "other", "");
    session.next("other");
    assert_eq!(
        session.text("SELECT max_id, step, version FROM id_gen.id_segment WHERE namespace = 'sku'"),
        "100|100|1"
    );

    assert_eq!(session.next("sku"), 70);
    session.poll("SELECT max_id >= 200 AND version = 2 FROM id_gen.id_segment WHERE namespace = 'sku'");
    assert_eq!(session.next_many("sku", 40), (71..=110).collect::<Vec<_>>());

    let mark = session.mark("sku");
    let ranges = session.text(&format!("SELECT first_id, last_id FROM {CLAIMS} AND namespace = 'sku' ORDER BY 1"));
    assert_eq!(ranges, format!("1|100\n101|{mark}"));
    session.confirm(&format!(
        "SELECT bool_and(issued_value = first_id || '..' || last_id AND instance_id <> '' AND created_at <= now()) FROM {CLAIMS}"
    ));
    session.confirm(
        "SELECT count(*) = 1 AND bool_and(instance_id <> '' AND worker_id IS NULL) FROM id_gen.explain('sku', 101)",
    );
    assert_eq!(session.text(&format!("SELECT count(*) FROM id_gen.explain('sku', {mark} + 1)")), "0");
}

#[test]
fn the_step_follows_the_load() {
    let (_cluster, mut session) = cluster_with_sku("step => 10");
    assert_ascending(&session.next_many("sku", 20_000), 20_000);
    let growing = claim_sizes(&mut session, "sku", 0);
    assert_eq!(growing[0], 10);
    assert!(growing.len() < 50, "{growing:?}");

    register(&mut session, "small", "step => 10, max_capacity => 100000");
    session.next_many("small", 20_000);
    let bounded = claim_sizes(&mut session, "small", 0);
    assert!(
        bounded.iter().all(|size| (10..=500).contains(size)) && bounded.iter().any(|size| *size > 10),
        "{bounded:?}"
    );

    // Longer than a segment should last.
    std::thread::sleep(Duration::from_secs(6));
    let mark = session.mark("sku");
    let size_under_load = *claim_sizes(&mut session, "sku", 0).last().unwrap();
    session.run(&format!(
        "DO $$ BEGIN WHILE id_next_int64('sku') <= {mark} LOOP END LOOP; END $$; SELECT id_next_int64('sku')"
    ));
    let size_when_quiet = claim_sizes(&mut session, "sku", mark)[0];
    assert!((10..size_under_load).contains(&size_when_quiet), "{size_when_quiet} after {size_under_load}");

    register(&mut session, "changed", "step => 10");
    session.next("changed");
    session.run("UPDATE id_gen.id_namespace SET step = 5000 WHERE namespace = 'changed'").next_many("changed", 10);
    assert_eq!(claim_sizes(&mut session, "changed", 0), [10, 5000]);
}

#[test]
fn a_held_mark_delays_its_own_namespace_alone() {
    let (cluster, mut session) = cluster_with_sku("step => 100");
    register(&mut session, "other", "step => 10, max_capacity => 2000");
    assert_eq!(session.next("sku"), 1);
    let mut holder = hold_mark(&cluster, "sku");

    assert_eq!(session.next_many("sku", 99), (2..=100).collect::<Vec<_>>());
    session.poll("SELECT status <> 'ok' FROM id_gen.health WHERE check_name = 'prefetch' AND namespace = 'sku'");
    assert_ascending(&session.next_many("other", 300), 300);

    session.run("SET id_gen.wait_timeout = '500ms'");
    let failure = lasting(450..3000, || session.next_fails("sku", "55P03"));
    assert!(failure.says("sku").detail.contains("lock"), "{failure:?}");

    holder.run("ROLLBACK");
    assert_eq!(session.run("RESET id_gen.wait_timeout").next("sku"), 101);
    session.poll("SELECT bool_and(status = 'ok') FROM id_gen.health WHERE check_name = 'prefetch'");
}
