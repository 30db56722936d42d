//! Eight sessions do all that applications do, and the server is killed under them.

use super::*;
use id_gen_tests::eventually;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

fn statement(rng: &mut StdRng, ids: i32) -> String {
    let mut row = |status: &str| {
        let id = ids + rng.random_range(0..30);
        format!("({id}, 't{}', '202{}-05-01', '{status}')", id % 3, 3 + id % 2)
    };
    let (posted, other, draft, id) = (row("posted"), row("posted"), row("draft"), ids + rng.random_range(0..30));
    match rng.random_range(0..8) {
        0 => format!("INSERT INTO bill VALUES {posted}, {draft}, {other} ON CONFLICT DO NOTHING"),
        1 => {
            format!("INSERT INTO bill VALUES {posted} ON CONFLICT (id, status) DO UPDATE SET number = excluded.number")
        }
        2 => format!("UPDATE bill SET status = 'paid' WHERE id BETWEEN {id} AND {id} + 2 AND status <> 'paid'"),
        3 => format!("SAVEPOINT s; INSERT INTO bill VALUES {posted} ON CONFLICT DO NOTHING; ROLLBACK TO s"),
        4 => format!("SAVEPOINT s; INSERT INTO bill VALUES {other} ON CONFLICT DO NOTHING; RELEASE s"),
        5 => format!("UPDATE bill SET number = id_next_dated('bill', day, tenant) WHERE id = {id} AND number IS NULL"),
        6 if id % 5 == 0 => "SELECT id_next_dated('bill', '2023-01-01', 't0')".into(),
        _ => format!("INSERT INTO bill VALUES {draft} ON CONFLICT DO NOTHING"),
    }
}

#[test]
fn each_series_is_1_to_n() {
    let (cluster, mut session) = registered();
    session.run(BILLS);
    cluster.configure("deadlock_timeout", "5ms");
    cluster.configure("lock_timeout", "200ms");
    let (is_done, outcomes) = (AtomicBool::new(false), Mutex::new(BTreeMap::<String, i32>::new()));
    let count = |outcome: &str| outcomes.lock().unwrap().get(outcome).copied().unwrap_or(0);
    let write = |seed: u64| {
        let (mut rng, mut connection) = (StdRng::seed_from_u64(seed), None);
        while !is_done.load(SeqCst) {
            connection = connection.or_else(|| Session::connect(&cluster.conninfo()).ok());
            let Some(session) = &mut connection else { continue };
            let (ids, gid) = (count("COMMIT"), rng.random::<u64>());
            let work: Vec<_> = (0..rng.random_range(1..5)).map(|_| statement(&mut rng, ids)).collect();
            let end = ["COMMIT", "COMMIT", "COMMIT", "ROLLBACK", "COMMIT PREPARED", "ROLLBACK PREPARED"]
                [rng.random_range(0..6)];
            let outcome = session.try_run(&format!("BEGIN; {}", work.join("; "))).and_then(|()| {
                match end.ends_with("PREPARED") {
                    true => session
                        .try_run(&format!("PREPARE TRANSACTION '{gid}'"))
                        .and_then(|()| session.try_run(&format!("{end} '{gid}'"))),
                    false => session.try_run(end),
                }
            });
            if outcome.is_err() && session.try_run("ROLLBACK").is_err() {
                connection = None;
            }
            *outcomes
                .lock()
                .unwrap()
                .entry(outcome.map_or_else(|failure| failure.state, |()| end.into()))
                .or_default() += 1;
        }
    };
    let end_prepared = || {
        let mut session = cluster.session();
        for gid in session.all::<String>("SELECT gid FROM pg_prepared_xacts") {
            // Its session may have ended it meanwhile.
            let _ = session.try_run(&format!("COMMIT PREPARED '{gid}'"));
        }
    };
    std::thread::scope(|scope| {
        (0..8).for_each(|seed| _ = scope.spawn(move || write(seed)));
        let crashes = scope.spawn(|| {
            for round in 1..=4 {
                eventually("more commits", || count("COMMIT") >= round * 150);
                cluster.kill();
                cluster.start_again();
                end_prepared();
            }
        });
        let outcome = crashes.join();
        is_done.store(true, SeqCst);
        outcome.unwrap();
    });
    end_prepared();
    let outcomes = outcomes.into_inner().unwrap();
    assert!(
        ["40P01", "23514", "COMMIT PREPARED"].iter().all(|outcome| outcomes.contains_key(*outcome)),
        "{outcomes:?}"
    );
    assert!(!["42501", "23001", "XX000"].iter().any(|state| outcomes.contains_key(*state)), "{outcomes:?}");
    cluster.session().prints(
        "SELECT count(*), bool_and(numbers = ARRAY(SELECT generate_series(1, last_value))), min(last_value) > 30
         FROM id_gen.id_counter, LATERAL (
             SELECT array_agg(split_part(number, '/', 3)::bigint ORDER BY split_part(number, '/', 3)::bigint)
             FROM bill WHERE (tenant, extract(year FROM day)) = (scope, period) AND number IS NOT NULL) stored (numbers)",
        "6|t|t",
    );
}
