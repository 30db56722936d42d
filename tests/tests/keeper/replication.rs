//! A grant that no synchronous standby has confirmed is never used.

use crate::setup::segments::register;
use id_gen_tests::{Cluster, Failure, Session, eventually, lasting};
use std::thread::{self, JoinHandle};

const WAITING_KEEPER: &str = "pg_stat_activity WHERE backend_type = 'id_gen keeper' AND wait_event = 'SyncRep'";

/// Only the keeper waits for the standby, as it pins its own `synchronous_commit`.
fn cluster_with_absent_standby() -> (Cluster, Session) {
    let cluster =
        Cluster::builder().set("synchronous_standby_names", "absent").set("synchronous_commit", "local").start();
    let session = cluster.session();
    (cluster, session)
}

fn call_until_the_keeper_waits(cluster: &Cluster, namespace: &'static str) -> JoinHandle<Result<i64, Failure>> {
    let mut caller = cluster.session();
    register(&mut caller, namespace, "");
    let call = thread::spawn(move || caller.run("SET id_gen.wait_timeout = '50s'").try_next(namespace));
    cluster.session().poll(&format!("SELECT count(*) = 1 FROM {WAITING_KEEPER}"));
    call
}

#[test]
fn a_fast_shutdown_ends_the_wait_for_a_standby() {
    let (cluster, _session) = cluster_with_absent_standby();
    let call = call_until_the_keeper_waits(&cluster, "sku");
    cluster.stop();
    assert!(call.join().unwrap().is_err());

    cluster.append_settings(&["synchronous_standby_names = ''"]);
    cluster.start_again();
    let mut session = cluster.session();
    assert_eq!(session.mark("sku"), 1000, "the grant was committed here");
    assert_eq!(session.next("sku"), 1001);
}

#[test]
fn a_wait_that_is_cut_short_grants_nothing() {
    for function in ["pg_cancel_backend", "pg_terminate_backend"] {
        let (cluster, mut session) = cluster_with_absent_standby();
        let call = call_until_the_keeper_waits(&cluster, "sku");
        eventually("the unconfirmed grant shows", || {
            session.run(&format!("SELECT {function}(pid) FROM {WAITING_KEEPER}")).mark("sku") > 0
        });
        session.poll(&format!("SELECT count(*) = 1 FROM {WAITING_KEEPER}"));
        let unconfirmed = session.mark("sku");

        session.run("SELECT id_gen.register('flake', 'SNOWFLAKE'); SET id_gen.wait_timeout = '300ms'");
        for namespace in ["sku", "flake"] {
            lasting(250..3000, || session.next_fails(namespace, "55P03"));
        }
        assert!(!call.is_finished(), "{function}: {:?}", call.join());

        cluster.configure("synchronous_standby_names", "");
        let id = call.join().unwrap().unwrap();
        assert!(id > unconfirmed, "{function}: {id} is of the grant up to {unconfirmed}");
    }
}
