//! What `pg_stat_activity` shows of a caller that waits. Extensions can name wait events from PostgreSQL 17 on.

use id_gen_tests::Cluster;

/// Starts a call that `obstruct` holds up, and checks its wait event.
fn shows_while_waiting(cluster: &Cluster, namespace: &str, event: &str, obstruct: impl FnOnce()) {
    let (mut caller, mut watcher) = (cluster.session(), cluster.session());
    let pid = caller.run("SET id_gen.wait_timeout = '2min'").pid();
    let has_names: bool = watcher.one("SELECT current_setting('server_version_num')::int >= 170000");
    let call = format!("SELECT id_next_string('{namespace}')");
    obstruct();
    let waiting = std::thread::spawn(move || caller.postgres_refuses(&call, "57014"));
    watcher.comes_to_print(
        &format!("SELECT wait_event_type, wait_event FROM pg_stat_activity WHERE pid = {pid}"),
        &format!("Extension|{}", if has_names { event } else { "Extension" }),
    );
    watcher.confirm(&format!("SELECT pg_cancel_backend({pid})"));
    waiting.join().unwrap();
}

#[test]
fn each_wait_has_its_event() {
    let cluster = Cluster::builder().fake_clock().set("id_gen.max_clock_wait", "1min").start();
    let mut session = cluster.session();
    session.register_every_generator().run("UPDATE id_gen.id_namespace SET audit = true WHERE namespace = 'ulid'");
    for (namespace, table, event) in [
        ("segment", "id_segment", "IdGenSegment"),
        ("snowflake", "id_worker", "IdGenLease"),
        ("ulid", "id_issue_log", "IdGenKeeper"),
    ] {
        shows_while_waiting(&cluster, namespace, event, || {
            session.run(&format!("BEGIN; LOCK TABLE id_gen.{table} IN SHARE MODE"));
        });
        session.run("COMMIT");
    }
    shows_while_waiting(&cluster, "snowflake", "IdGenClock", || {
        session.next_with_retries("snowflake");
        cluster.set_clock("-50");
    });
}
