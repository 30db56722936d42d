//! The Go and Java clients, which must behave alike, through the faults of a real server.

mod driver;

use driver::{Driver, NAMESPACES};
use id_gen_tests::{Cluster, Proxy, Signal, assert_distinct};
use std::time::Duration;

/// The first of the worker IDs that are set aside.
const CLIENTS_FROM: i64 = 16;

fn server() -> Cluster {
    let cluster = Cluster::builder().fake_clock().set("id_gen.clock_policy", "switch_worker").start();
    cluster.session().run(
        "SELECT id_gen.register('segment', 'SEGMENT'), id_gen.register('snowflake', 'SNOWFLAKE');
         SELECT id_gen.set_aside_workers('snowflake', 16)",
    );
    cluster
}

fn is_local(id: i64) -> bool {
    id >> 12 & 31 >= CLIENTS_FROM
}

#[track_caller]
fn wait_for_ids(drivers: &[Driver], count: usize, are_local: bool) {
    for driver in drivers {
        driver.wait_for(count, |at, outcome| outcome.as_ref().is_ok_and(|id| at == 0 || is_local(*id) == are_local));
    }
}

#[test]
#[ignore = "needs Go and Java: run scripts/test-clients together"]
fn a_two_minute_outage_fails_no_call_under_the_default_options() {
    let cluster = server();
    let proxy = Proxy::to(cluster.port());
    let mut drivers = Driver::start_all(proxy.port(), 0);
    wait_for_ids(&drivers, 2500, true);
    // A silent server first, and then one that refuses connections.
    proxy.hang();
    std::thread::sleep(Duration::from_secs(40));
    proxy.cut();
    std::thread::sleep(Duration::from_secs(80));
    proxy.resume();
    let mut session = cluster.session();
    session.poll(
        "SELECT count(*) = 3 FROM id_gen.id_worker WHERE region_code ~ 'client' AND lease_until > now() + '5 min'",
    );
    for driver in &mut drivers {
        for outcomes in driver.outcomes() {
            let failure = outcomes.iter().find(|outcome| outcome.is_err());
            assert!(failure.is_none() && outcomes.len() > 20_000, "{}: {failure:?} in {}", driver.kind, outcomes.len());
        }
        driver.close();
    }
    session.prints("SELECT count(*) FROM id_gen.id_worker WHERE region_code ~ 'client' AND lease_until > now()", "0");
}

#[test]
#[ignore = "needs Go and Java: run scripts/test-clients together"]
fn changes_reach_a_client_within_max_age_and_a_standby_is_left() {
    let cluster = server();
    let standby = Cluster::builder().standby_of(&cluster);
    let (proxy, mut session) = (Proxy::to(standby.port()), cluster.session());
    let drivers = Driver::start_all(proxy.port(), 1000);
    let wait_for_errors = || drivers.iter().for_each(|driver| driver.wait_for(1, |_, outcome| outcome.is_err()));
    wait_for_errors();
    proxy.move_to(cluster.port());
    wait_for_ids(&drivers, 1500, true);

    // A reserve that is confirmed goes on where it was.
    let breaks = |driver: &Driver| {
        let ids: Vec<i64> = driver.outcomes()[0].iter().flatten().copied().collect();
        ids[ids.len() - 500..].windows(2).filter(|pair| pair[1] != pair[0] + 1).count()
    };
    wait_for_ids(&drivers, 1500, true);
    assert!(drivers.iter().all(|driver| breaks(driver) <= 1));

    // Twice MaxAge, for the time that an outcome takes to arrive here.
    let after_max_age = |is_right: &dyn Fn(usize, &Result<i64, String>) -> bool| {
        std::thread::sleep(Duration::from_secs(2));
        for driver in &drivers {
            let before = driver.outcomes().map(|outcomes| outcomes.len());
            driver.wait_for(1, |_, _| true);
            for (at, outcomes) in driver.outcomes().iter().enumerate() {
                assert!(is_right(at, &outcomes[before[at]]), "{}: {:?}", driver.kind, outcomes[before[at]]);
            }
        }
    };
    session.run("SELECT id_gen.advance('segment', 900000000)");
    after_max_age(&|_, outcome| outcome.as_ref().is_ok_and(|id| *id > 900_000_000));
    session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED'");
    after_max_age(&|_, outcome| outcome.as_ref().is_err_and(|error| error.contains("DISABLED")));
    session.run("UPDATE id_gen.id_namespace SET status = 'ENABLED'");
    wait_for_ids(&drivers, 500, true);
    session.run("SELECT id_gen.hand_over()");
    after_max_age(&|_, outcome| outcome.as_ref().is_err_and(|error| error.contains("handed over")));
}

#[test]
#[ignore = "needs Go and Java: run scripts/test-clients together"]
fn clients_and_sessions_repeat_nothing_through_every_fault() {
    let primary = server();
    let standby = Cluster::builder().fake_clock().standby_of(&primary);
    let proxy = Proxy::to(primary.port());
    let (mut drivers, mut ended, mut ids) =
        (Driver::start_all(proxy.port(), 1000), Vec::new(), [Vec::new(), Vec::new()]);
    let mut issue = |drivers: &[Driver], server: &Cluster, are_local| {
        wait_for_ids(drivers, 200, are_local);
        let mut session = server.session();
        for (ids, name) in ids.iter_mut().zip(NAMESPACES) {
            ids.push(session.next_with_retries(name));
            ids.extend(session.next_batch(name, 5000));
        }
    };
    let mut replace = |drivers: &mut Vec<Driver>| {
        drivers.iter().for_each(|driver| driver.send(Signal::SIGKILL));
        ended.append(drivers);
        *drivers = Driver::start_all(proxy.port(), 1000);
    };
    issue(&drivers, &primary, true);
    primary.kill();
    primary.start_again();
    issue(&drivers, &primary, true);

    // Frozen while their leases lapse, and others take their places.
    drivers.iter().for_each(|driver| driver.send(Signal::SIGSTOP));
    primary.set_clock("+400");
    let others = Driver::start_all(proxy.port(), 1000);
    issue(&others, &primary, true);
    drivers.iter().for_each(|driver| driver.send(Signal::SIGCONT));
    drivers.extend(others);
    issue(&drivers, &primary, true);
    primary.set_clock("+0");
    replace(&mut drivers);
    issue(&drivers, &primary, true);

    // The standby misses new leases, and the steps by which new reserves grow.
    standby.stop();
    replace(&mut drivers);
    wait_for_ids(&drivers, 1200, true);
    primary.kill();
    standby.set_clock("+400");
    standby.start_again();
    standby.promote();
    proxy.move_to(standby.port());
    let later = Driver::start_all(proxy.port(), 1000);
    issue(&later, &standby, false);
    standby.set_clock("+1400");
    drivers.extend(later);
    issue(&drivers, &standby, true);

    for driver in drivers.iter().chain(&ended) {
        ids.iter_mut().zip(driver.outcomes()).for_each(|(ids, outcomes)| ids.extend(outcomes.into_iter().flatten()));
    }
    ids.iter().for_each(|ids| assert_distinct(ids, 40_000));
    let local: Vec<i64> = ids[1].iter().copied().filter(|id| is_local(*id)).collect();
    standby.session().prints(
        &format!("SELECT count(*) FROM unnest(ARRAY{local:?}) id WHERE id_decode('snowflake', id::text) = id AND id_time(id) > now() - interval '1 hour'"),
        &local.len().to_string(),
    );
}
