//! What a team does on purpose: cutovers, with crashes in the middle, and a dump and restore.

use crate::fleet::{Fleet, NAMES};
use crate::ledger::Ledger;
use id_gen_tests::{Cluster, coordinator_among, eventually, run};
use rand::RngExt;
use rand::rngs::StdRng;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

const SETTING: &str = "id_gen.coordinator";

/// Repeats a step that a server's recovery or a busy lock may fail.
fn insist(server: &Cluster, sql: &str) {
    let mut session = server.session();
    session.run("SET id_gen.wait_timeout = '20s'");
    eventually(sql, || match session.try_run(sql) {
        Err(failure) if failure.state == "55P03" => false,
        outcome => outcome.map(|()| true).unwrap(),
    });
}

/// The authority moves to a shard, which serves the other shard for a while, and then back.
pub fn cut_over_and_back(fleet: &Fleet, ledger: &Ledger, random: &mut StdRng) -> String {
    let (heir, other) = if random.random_bool(0.5) { (2, 3) } else { (3, 2) };
    let address = coordinator_among(&[fleet.servers[heir].port()]);
    ledger.expect_refusals(true);
    let there = cut_over(fleet, fleet.coordinator, heir, random);
    fleet.servers[other].configure(SETTING, &address);
    fleet.servers[fleet.coordinator].configure(SETTING, &address);
    insist(&fleet.servers[fleet.coordinator], "SELECT id_gen.sync_namespaces()");
    std::thread::sleep(Duration::from_millis(random.random_range(500..2000)));

    let back = cut_over(fleet, heir, fleet.coordinator, random);
    [other, fleet.coordinator].into_iter().for_each(|server| fleet.point_at_the_pair(server));
    insist(&fleet.servers[heir], "SELECT id_gen.sync_namespaces()");
    format!("cutover to {} {there}, and back {back}", NAMES[heir])
}

fn cut_over(fleet: &Fleet, from: usize, to: usize, random: &mut StdRng) -> String {
    let (old, new) = (&fleet.servers[from], &fleet.servers[to]);
    let (victim, crash_at) = (if random.random_bool(0.5) { from } else { to }, random.random_range(0..3));
    let crash_if = |step| {
        if step == crash_at {
            fleet.servers[victim].kill();
            fleet.servers[victim].start_again();
        }
    };
    insist(old, "SELECT id_gen.hand_over()");
    crash_if(0);
    if crash_at == 1 {
        let mut taker = new.session();
        // It may also fail for a lock, which is one more point to be interrupted at.
        let _ = taker.run("SET id_gen.wait_timeout = '20s'").run("BEGIN").try_run("SELECT id_gen.take_over()");
        crash_if(1);
    }
    insist(new, "SELECT id_gen.take_over()");
    crash_if(2);
    fleet.authority.store(to, SeqCst);
    let when = ["after the hand-over", "before the take-over's commit", "after the take-over"][crash_at];
    format!("with kill -9 of {} {when}", NAMES[victim])
}

/// The hand-over stands in for stopping the members, whose later grants the dump would lack.
pub fn dump_and_restore(fleet: &Fleet, ledger: &Ledger) {
    let server = &fleet.servers[fleet.coordinator];
    let dump = server.directory().join("dump.sql");
    ledger.expect_refusals(true);
    insist(server, "SELECT id_gen.hand_over()");
    run(server.tool("pg_dump").args(["postgres", "-f"]).arg(&dump));
    {
        let _no_client_calls = fleet.maintenance.write().unwrap();
        let restore = ["-X", "-1", "-v", "ON_ERROR_STOP=1", "-c", "DROP EXTENSION id_gen", "-f"];
        run(server.tool("psql").args(restore).arg(&dump));
        let position = server.session().text("SELECT pg_current_wal_flush_lsn()");
        fleet.servers[fleet.standby()].session().poll(&format!("SELECT pg_last_wal_replay_lsn() >= '{position}'"));
    }
    insist(server, "SELECT id_gen.resume()");
}
