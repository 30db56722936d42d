//! Issuing through a switchover and a failover that Patroni conducts.

mod nodes;

use id_gen_tests::{PASSING_STATES, Traffic, eventually};
use nodes::Patroni;

#[test]
#[ignore = "needs Patroni and etcd: run scripts/test-patroni"]
fn issuing_resumes_after_a_switchover_and_a_failover() {
    let mut patroni = Patroni::start();
    let (leader, candidate) = patroni.leader_and_synchronous_standby();
    patroni.session(leader).unwrap().run("CREATE EXTENSION id_gen").register_granted();
    for node in nodes::NODES {
        eventually("every node has the namespaces", || {
            patroni.session(node).is_some_and(|mut session| session.try_next("business").is_ok())
        });
    }
    let ports = patroni.ports();
    let traffic = Traffic::on(&ports);
    let mut batches = Vec::new();
    // A batch this large outruns the buffers, so each node must get a new grant.
    let mut issue_everywhere = |patroni: &Patroni| {
        traffic.wait_for_more(&ports, 1000);
        for node in nodes::NODES {
            batches.extend(patroni.session(node).unwrap().batch_of_each(100_000));
        }
    };
    issue_everywhere(&patroni);

    patroni.switch_over(leader, candidate);
    assert_eq!(patroni.leader_and_synchronous_standby().0, candidate);
    issue_everywhere(&patroni);

    patroni.kill(candidate);
    let (survivor, _) = patroni.leader_and_synchronous_standby();
    assert_ne!(survivor, candidate);
    traffic.wait_for_more(&[ports[survivor]], 1000);
    patroni.start_node(candidate);
    issue_everywhere(&patroni);

    traffic.assert_no_repeat(&batches, &PASSING_STATES);
}
