//! Members of one coordinator never collide.

use crate::setup::members::{SETTING, authority, impatient, member};
use id_gen_tests::{Cluster, Session, Signal, Traffic, assert_distinct, eventually};

#[test]
fn two_shards_and_their_coordinator_issue_at_once() {
    let coordinator = Cluster::start();
    coordinator
        .session()
        .register_granted()
        // So small that the servers' segments interleave.
        .run("UPDATE id_gen.id_namespace SET step = 10");
    let [east, west] = [(); 2].map(|()| member(Cluster::builder(), &coordinator.conninfo()));
    let ports = [coordinator.port(), east.port(), west.port()];

    let traffic = Traffic::on(&ports);
    traffic.wait_for_more(&ports, 1000);
    let batches = [&coordinator, &east, &west].map(|server| server.session().batch_of_each(20_000)).concat();
    traffic.wait_for_more(&ports, 500);
    traffic.assert_no_repeat(&batches, &[]);

    let (mut east, mut west) = (east.session(), west.session());
    for namespace in ["business", "code", "serial"] {
        let id = east.next(namespace);
        let text = east.text(&format!("SELECT id_encode('{namespace}', {id})"));
        assert_eq!(west.one::<i64>(&format!("SELECT id_decode('{namespace}', '{text}')")), id);
    }
    let order_no = west.text("SELECT id_next_string('business')");
    assert_eq!(east.text(&format!("SELECT id_encode('business', id_decode('business', '{order_no}'))")), order_no);

    for namespace in ["segment", "snowflake"] {
        let id = west.next(namespace);
        let holders = format!("SELECT instance_id FROM id_gen.explain('{namespace}', {id})");
        let holder = coordinator.session().text(&holders);
        assert!(holder.contains(&ports[2].to_string()), "the coordinator traces {id} to {holder:?}");
    }
}

#[test]
fn shards_cloned_from_one_backup_get_different_worker_ids() {
    let coordinator = authority(Cluster::builder());
    // A backup carries a configured name too, and the original's live lease.
    let original = member(Cluster::builder().set("id_gen.instance_id", "shard"), &coordinator.conninfo());
    let mut issued = original.session().batch_of_each(100);
    issued.extend(coordinator.session().batch_of_each(100));
    let [first, second] = [(); 2].map(|()| Cluster::builder().clone_of(&original));
    // It has the coordinator's system identifier and OIDs, and must not take it for itself.
    let split_off = Cluster::builder().set(SETTING, &coordinator.conninfo()).clone_of(&coordinator);

    let mut workers = Vec::new();
    for shard in [&first, &second, &split_off, &original, &coordinator] {
        let mut session = shard.session();
        workers.push(session.one::<i32>("SELECT worker_id FROM id_parts(id_next_int64('snowflake'))"));
        issued.extend(session.batch_of_each(5000));
    }
    assert_distinct(&workers, 5);
    assert_distinct(&issued, 125_000);
}

/// Two worker IDs and four IDs a tick, so that two holders of one tick are sure to collide.
const NARROW: &str = "epoch=1704067200000 tick=10 time=41 worker=1 sequence=2";

#[test]
fn a_member_paused_past_its_lease_wakes_with_its_clock_behind() {
    let coordinator = Cluster::start();
    let mut registry = coordinator.session();
    registry.run(&format!(
        r#"SELECT id_gen.register('narrow', 'SNOWFLAKE', options => '{{"layout": "{NARROW}"}}');
           INSERT INTO id_gen.id_worker (layout, worker_id, status) VALUES ('{NARROW}', 1, 'DISABLED')"#
    ));
    let short_lease = || Cluster::builder().set("id_gen.lease_ttl", "1s");
    let sleeper = member(short_lease().fake_clock(), &coordinator.conninfo());
    let successor = member(short_lease(), &coordinator.conninfo());
    let (mut woken, mut usurper) = (impatient(&sleeper), successor.session());
    let issue = |session: &mut Session, count| (0..count).map(|_| session.next_with_retries("narrow")).collect();

    let mut slept: Vec<i64> = issue(&mut woken, 40);
    sleeper.signal_all(Signal::SIGSTOP);
    let taken: Vec<i64> = issue(&mut usurper, 600);
    let worker_of = |id| format!("SELECT worker_id FROM id_parts({id}, '{NARROW}')");
    assert_eq!([slept[0], taken[0]].map(|id| registry.one::<i32>(&worker_of(id))), [0, 0]);

    // It wakes at the instant when it fell asleep, and its clock then runs into its successor's window.
    let offset = format!("SELECT extract(epoch FROM id_time({}, '{NARROW}') - clock_timestamp())", slept[39]);
    sleeper.set_clock(&registry.text(&offset));
    sleeper.signal_all(Signal::SIGCONT);
    let is_past_successor = format!("SELECT clock_timestamp() > id_time({}, '{NARROW}')", taken[599]);
    let mut refusals = Vec::new();
    eventually("its clock has crossed its successor's IDs", || {
        match woken.try_next("narrow") {
            Ok(id) => slept.push(id),
            Err(failure) => refusals.push(failure.state),
        }
        woken.one(&is_past_successor)
    });
    assert!(refusals.contains(&"55P03".into()), "{refusals:?}");
    assert!(slept.iter().all(|id| *id < taken[0]), "it issued in its successor's window");
    woken.poll("SELECT count(*) > 0 FROM id_gen.id_issue_log WHERE issue_type = 'WORKER_LEASE_LOST'");

    registry.run("UPDATE id_gen.id_worker SET status = 'EXPIRED' WHERE worker_id = 1");
    let resumed: Vec<i64> = issue(&mut woken, 40);
    assert_distinct(&[slept, taken, resumed, issue(&mut usurper, 40)].concat(), 720);
}
