//! Every wait answers cancel and `statement_timeout`, and ends by `id_gen.wait_timeout`.

use crate::setup::segments::{cluster_with_sku, hold_mark, register};
use id_gen_tests::{Session, lasting};
use std::thread;

const CALLS: [&str; 4] = [
    "SELECT id_next_int64('sku')",
    "SELECT id_next_string('sku')",
    "SELECT id_next_batch_int64('sku', 5000)",
    "SELECT id_gen.advance('sku', 5000)",
];

fn wait_until_waiting(observer: &mut Session, pid: i32) {
    observer
        .poll(&format!("SELECT state = 'active' AND wait_event IS NOT NULL FROM pg_stat_activity WHERE pid = {pid}"));
}

#[test]
fn a_wait_for_a_segment_is_bounded() {
    let (cluster, mut session) = cluster_with_sku("");
    let (mut observer, pid) = (cluster.session(), session.pid());
    let mut holder = hold_mark(&cluster, "sku");
    for call in CALLS {
        session.run("SET id_gen.wait_timeout = '200ms'");
        lasting(150..3000, || session.fails(call, "55P03"));

        session.run("SET id_gen.wait_timeout = '50s'; SET statement_timeout = '200ms'");
        lasting(150..3000, || session.postgres_refuses(call, "57014").says("statement timeout").clone());

        session.run("RESET statement_timeout");
        thread::scope(|scope| {
            let waiter = scope.spawn(|| session.postgres_refuses(call, "57014"));
            wait_until_waiting(&mut observer, pid);
            observer.run(&format!("SELECT pg_cancel_backend({pid})"));
            lasting(0..3000, || waiter.join().unwrap()).says("user request");
        });
    }

    thread::scope(|scope| {
        let waiter = scope.spawn(|| session.try_next("sku"));
        wait_until_waiting(&mut observer, pid);
        observer.confirm(&format!("SELECT pg_terminate_backend({pid}, 5000)"));
        assert!(waiter.join().unwrap().is_err());
    });

    let mut patient = cluster.session();
    let pid = patient.run("SET id_gen.wait_timeout = '50s'").pid();
    let id = thread::scope(|scope| {
        let waiter = scope.spawn(|| patient.next("sku"));
        wait_until_waiting(&mut observer, pid);
        holder.run("COMMIT");
        lasting(0..5000, || waiter.join().unwrap())
    });
    assert!((1..=observer.mark("sku")).contains(&id));
}

#[test]
fn a_caller_that_blocks_the_keeper_times_out() {
    let (_cluster, mut session) = cluster_with_sku("");
    register(&mut session, "other", "");
    for (namespace, lock) in [("sku", "SELECT FROM id_gen.id_segment FOR UPDATE"), ("other", "LOCK id_gen.id_segment")]
    {
        session.run("BEGIN; SET LOCAL id_gen.wait_timeout = '300ms'").run(lock);
        lasting(250..3000, || session.next_fails(namespace, "55P03"));
        assert_eq!(session.run("ROLLBACK").next(namespace), 1);
    }
}
