//! Sixteen writers and a poller at each isolation level, through crashes.

use super::*;
use id_gen_tests::eventually;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// Each transaction of `step` that fails gets a new session.
fn repeat(cluster: &Cluster, is_done: &AtomicBool, mut step: impl FnMut(&mut Session) -> Option<()>) {
    while !is_done.load(SeqCst) {
        let Ok(mut session) = Session::connect(&cluster.conninfo()) else { continue };
        while !is_done.load(SeqCst) && step(&mut session).is_some() {}
    }
}

fn write(session: &mut Session, rng: &mut StdRng) -> Option<()> {
    let (gid, mut sql) = (rng.random::<u64>(), "BEGIN".to_owned());
    for _ in 0..rng.random_range(1..4) {
        sql += [
            "; INSERT INTO outbox DEFAULT VALUES",
            "; INSERT INTO outbox SELECT unnest(id_next_batch_int64('outbox', 3))",
            "; SAVEPOINT s; INSERT INTO outbox DEFAULT VALUES; ROLLBACK TO s",
            "; SAVEPOINT s; INSERT INTO outbox DEFAULT VALUES; RELEASE s",
            "; INSERT INTO outbox DEFAULT VALUES; SELECT pg_sleep(random() / 50)",
        ][rng.random_range(0..5)];
    }
    let ends = match rng.random_range(0..40) {
        0 => vec!["SELECT pg_terminate_backend(pg_backend_pid())".into()],
        1..8 => vec!["ROLLBACK".into()],
        8..16 => vec![
            format!("PREPARE TRANSACTION '{gid}'"),
            "SELECT pg_sleep(0.005)".into(),
            format!("COMMIT PREPARED '{gid}'"),
        ],
        _ => vec!["COMMIT".into()],
    };
    [sql].into_iter().chain(ends).try_for_each(|sql| session.try_run(&sql).ok())
}

fn poll(session: &mut Session, level: &str, bound: &str, seen: &mut Vec<i64>) -> Option<()> {
    let sql = format!(
        "SELECT id FROM outbox WHERE id > {} AND id <= {bound} ORDER BY id LIMIT 100",
        seen.last().unwrap_or(&0)
    );
    session.try_run(&format!("BEGIN ISOLATION LEVEL {level}; SELECT pg_sleep(0.002)")).ok()?;
    seen.extend(session.try_all::<i64>(&sql).ok()?);
    session.try_run("COMMIT").ok()
}

#[test]
fn each_poller_sees_every_row_once_and_one_without_a_horizon_does_not() {
    let (cluster, _) = with_outbox(builder().set("max_prepared_transactions", "32"));
    let (cluster, is_done, commits) = (&cluster, &AtomicBool::new(false), &AtomicUsize::new(0));
    let end_prepared = || {
        let mut session = cluster.session();
        // A session may end its own meanwhile.
        session
            .all::<String>("SELECT gid FROM pg_prepared_xacts")
            .iter()
            .for_each(|gid| _ = session.try_run(&format!("COMMIT PREPARED '{gid}'")));
    };
    let horizon = "id_horizon('outbox')";
    let pollers = [
        ("READ COMMITTED", horizon),
        ("REPEATABLE READ", horizon),
        ("SERIALIZABLE", horizon),
        ("READ COMMITTED", "1e18"),
    ];
    let mut seen = std::thread::scope(|scope| {
        for mut rng in (0..16).map(StdRng::seed_from_u64) {
            scope.spawn(move || {
                repeat(cluster, is_done, |session| write(session, &mut rng).map(|()| _ = commits.fetch_add(1, SeqCst)))
            });
        }
        let pollers = pollers.map(|(level, bound)| {
            scope.spawn(move || {
                let mut seen = Vec::new();
                repeat(cluster, is_done, |session| poll(session, level, bound, &mut seen));
                seen
            })
        });
        let crashes = scope.spawn(|| {
            for round in 1..=4 {
                eventually("more commits", || commits.load(SeqCst) >= round * 1000);
                cluster.kill();
                cluster.start_again();
                end_prepared();
            }
        });
        let outcome = crashes.join();
        is_done.store(true, SeqCst);
        outcome.unwrap();
        pollers.map(|poller| poller.join().unwrap())
    });
    end_prepared();
    let mut session = cluster.session();
    let stored: Vec<i64> = session.all("SELECT id FROM outbox ORDER BY id");
    assert!(
        stored.len() > 4000 && seen.iter().all(|seen| seen.len() > 1000),
        "{}, {:?}",
        stored.len(),
        seen.each_ref().map(Vec::len)
    );
    for ((level, bound), seen) in pollers.into_iter().zip(&mut seen) {
        eventually("the last row", || poll(&mut session, level, bound, seen).is_some() && seen.last() == stored.last());
        assert_eq!(*seen == stored, bound == horizon, "{level}, up to {bound}: {} of {}", seen.len(), stored.len());
    }
}
