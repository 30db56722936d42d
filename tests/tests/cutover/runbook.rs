//! Runs the scripts of docs/cutover.md under load. `scripts/test-upgrade` gives the old server an earlier version.

use super::{authority, builder};
use id_gen_tests::{Cluster, Session, assert_distinct, eventually, project_root, run, server_command};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

const ORDERS: &str = "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT id_next_int64('segment'),
                                           flake bigint UNIQUE DEFAULT id_next_int64('snowflake'),
                                           invoice bigint UNIQUE DEFAULT id_next_int64('invoice'), cart int, claimed text,
                                           plain serial UNIQUE);
                      GRANT INSERT, SELECT ON orders TO app; GRANT USAGE ON orders_plain_seq TO app";

fn run_step(heading: &str, old: &Cluster, new: &Cluster) {
    let page = std::fs::read_to_string(project_root().join("docs/cutover.md")).unwrap();
    let script = page.split_once(heading).unwrap().1.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let [old, new] = [old, new].map(|server| format!("{} dbname=postgres", server.conninfo()));
    let path = ["ID_GEN_OLD_PG_BIN", "PATH"].map(std::env::var).into_iter().flatten().collect::<Vec<_>>().join(":");
    run(server_command("bash").args(["-euo", "pipefail", "-c", script]).envs([
        ("OLD", old),
        ("NEW", new),
        ("PATH", path),
    ]));
}

/// Writes to whichever server lets the application in, and returns the IDs that it saw committed.
fn application(servers: [String; 2], written: &[AtomicUsize; 2], is_over: &AtomicBool) -> Vec<i64> {
    let mut ids = Vec::new();
    for server in [0, 1].into_iter().cycle().take_while(|_| !is_over.load(SeqCst)) {
        thread::sleep(Duration::from_millis(20));
        let Ok(mut session) = Session::connect(&servers[server]) else { continue };
        while !is_over.load(SeqCst) {
            let cart = ids.len() % 200;
            let sql = format!(
                "INSERT INTO orders (cart, claimed) SELECT {cart}, value FROM id_claim('draft', '{cart}') RETURNING id"
            );
            match session.try_one(&sql) {
                Ok(id) => ids.push(id),
                Err(failure) => {
                    assert!(["", "55000", "57P01"].contains(&failure.state.as_str()), "{failure:?}");
                    break;
                }
            }
            written[server].fetch_add(1, SeqCst);
            thread::sleep(Duration::from_millis(2));
        }
    }
    ids
}

#[test]
fn the_runbook_moves_a_busy_database_and_moves_it_back() {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let logical = || builder().set("wal_level", "logical").set("wal_retrieve_retry_interval", "100ms");
    let old = authority(std::env::var("ID_GEN_OLD_PG_BIN").map_or_else(|_| logical(), |bin| logical().programs(bin)));
    let new = logical().without_extension().start();
    old.session().run("CREATE ROLE app LOGIN").run(ORDERS);
    new.session().run("CREATE ROLE app NOLOGIN");
    let addresses = [&old, &new].map(|server| format!("{} user=app dbname=postgres", server.conninfo()));
    let (written, is_over) = ([0, 0].map(AtomicUsize::new), AtomicBool::new(false));
    let wait_for_writes = |server: usize| {
        let before = written[server].load(SeqCst);
        eventually("the application writes", || written[server].load(SeqCst) > before + 300);
    };

    let seen = thread::scope(|scope| {
        let stop = Stop(&is_over);
        let clients = [(); 3].map(|()| scope.spawn(|| application(addresses.clone(), &written, &is_over)));
        wait_for_writes(0);
        run_step("## Copy", &old, &new);
        for (from, to, writer) in [(&old, &new, 1), (&new, &old, 0)] {
            run_step("## Join", from, to);
            run_step("## Switch", from, to);
            wait_for_writes(writer);
            to.session().prints("SHOW id_gen.coordinator", "");
        }
        drop(stop);
        clients.map(|client| client.join().unwrap()).concat()
    });
    assert_distinct(&seen, 900);
    let mut session = old.session();
    let stored = std::collections::HashSet::<i64>::from_iter(session.all("SELECT id FROM orders"));
    assert!(seen.iter().all(|id| stored.contains(id)), "a committed row was lost");
    session.confirm("SELECT count(*) = max(invoice) AND count(DISTINCT claimed) = count(DISTINCT cart) FROM orders");
}
