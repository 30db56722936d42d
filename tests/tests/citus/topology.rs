//! Nodes that come, go down, or are not in the metadata.

use super::Citus;
use id_gen_tests::{Clients, assert_distinct};

#[test]
#[ignore = "needs Citus"]
fn the_hint_says_how_to_name_the_coordinator() {
    let mut citus = Citus::without_coordinator_in_metadata();
    citus.session().run("CREATE EXTENSION id_gen").register_granted();
    citus.add_worker();
    let mut worker = citus.workers[0].session();
    worker.next_fails("segment", "55000").says("citus_set_coordinator_host");
    citus.name_coordinator();
    assert_eq!([worker.next("segment"), citus.session().next("segment")], [1, 1001]);
}

#[test]
#[ignore = "needs Citus"]
fn a_worker_logs_in_as_citus_does() {
    let citus = Citus::start();
    citus.session().run("ALTER ROLE postgres PASSWORD 'secret'; CREATE ROLE guest LOGIN SUPERUSER");
    let mut there = citus.session();
    std::fs::write(
        citus.coordinator.data().join("pg_hba.conf"),
        "host all postgres 127.0.0.1/32 scram-sha-256\nhost all guest 127.0.0.1/32 trust",
    )
    .unwrap();
    there.run("SELECT pg_reload_conf(), pg_sleep(0.5)");
    there.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'id_gen member'");
    let mut worker = citus.workers[0].session();
    worker.run("SET id_gen.wait_timeout = '1500ms'").next_fails("segment", "55P03").says("password");
    worker.run("INSERT INTO pg_dist_authinfo VALUES (0, 'postgres', 'password=secret'); RESET id_gen.wait_timeout");
    assert_eq!(worker.next("segment"), 1);
}

#[test]
#[ignore = "needs Citus"]
fn a_new_node_a_rebalance_and_a_restart_repeat_nothing() {
    let mut citus = Citus::start();
    citus.session().run(
        "CREATE TABLE event (tenant integer, id bigint DEFAULT id_next_int64('segment'), flake bigint DEFAULT id_next_int64('snowflake'),
                             PRIMARY KEY (tenant, id));
         CREATE TABLE tenant AS SELECT generate_series(1, 50) AS tenant; ALTER TABLE tenant ADD PRIMARY KEY (tenant)",
    );
    citus
        .session()
        .run("SELECT create_distributed_table('event', 'tenant'), create_distributed_table('tenant', 'tenant')");
    let insert = "INSERT INTO event (tenant) SELECT tenant FROM tenant RETURNING id";
    let mut clients: Vec<_> = citus.nodes().map(|node| Clients::start(node, 1, insert)).collect();
    let go_on = |clients: &[Clients]| clients.iter().for_each(|each| each.wait_for_more(1500));
    go_on(&clients);
    citus.add_worker();
    clients.push(Clients::start(&citus.workers[2], 1, insert));
    citus.session().run("SELECT rebalance_table_shards(rebalance_strategy => 'by_shard_count')");
    go_on(&clients);
    citus.workers[2].session().confirm("SELECT issued > 0 FROM id_gen.stats WHERE namespace = 'segment'");
    citus.coordinator.restart();
    go_on(&clients);
    citus.coordinator.kill();
    citus.coordinator.start_again();
    go_on(&clients);

    let ids: Vec<i64> = clients.into_iter().flat_map(|each| each.finish().ids).collect();
    assert_distinct(&ids, 22_000);
    citus.session().confirm(
        "SELECT count(*) > 22000 AND count(*) = count(DISTINCT id) AND count(*) = count(DISTINCT flake) FROM event",
    );
}
