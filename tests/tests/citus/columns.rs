//! `adopt`, `repair`, `derive` and `freeze_key` on Citus's tables.

use super::Citus;

const ALONE: &str = "SET citus.enable_ddl_propagation = off";

#[test]
#[ignore = "needs Citus"]
fn an_admin_adopts_repairs_derives_and_freezes() {
    let citus = Citus::start();
    citus
        .session()
        .run("CREATE ROLE dba LOGIN; GRANT CREATE ON SCHEMA public TO dba; SELECT id_gen.grant_admin('dba')");
    let mut dba = citus.coordinator.session_as("dba", "postgres");
    dba.run(
        "CREATE TABLE item (tenant integer, id bigint, label text); SELECT create_distributed_table('item', 'tenant');
         INSERT INTO item SELECT n, n FROM generate_series(1, 500) n",
    );
    dba.confirm("SELECT id_gen.adopt('item', 'id', 'segment')");
    citus.workers[0].session().prints("INSERT INTO item VALUES (1) RETURNING id", "501");
    dba.run("INSERT INTO item VALUES (2, 700)").prints("SELECT * FROM id_gen.repair()", "").was_not_warned();
    dba.run("INSERT INTO item VALUES (3, 90000)").prints("SELECT * FROM id_gen.repair()", "segment|90000");
    citus.workers[0].session().comes_to_print("INSERT INTO item VALUES (1) RETURNING id > 90000", "t");

    let triggers = ["derive('item', 'label', 'segment', 'id')", "freeze_key('item', 'id')"]
        .map(|call| format!("SELECT id_gen.{call}"));
    for call in &triggers {
        dba.fails(call, "55000").says("citus.enable_unsafe_triggers");
    }
    dba.run("SET citus.enable_unsafe_triggers = on").confirm(&triggers[0]).confirm(&triggers[1]);
    dba.confirm("SELECT count(*) > 500 AND count(*) = count(*) FILTER (WHERE label = id::text) FROM item");
    for mut node in citus.nodes().map(|node| node.session()) {
        node.prints("INSERT INTO item VALUES (5) RETURNING label = id::text", "t");
        node.fails("UPDATE item SET id = 0 WHERE tenant = 5", "23001");
    }
}

#[test]
#[ignore = "needs Citus"]
fn a_serial_or_identity_is_adopted_node_by_node() {
    let mut citus = Citus::start();
    let tables = [("low", "bigserial"), ("high", "bigserial"), ("always", "bigint GENERATED ALWAYS AS IDENTITY")];
    for (table, column) in tables {
        let insert = format!("INSERT INTO {table} (n) VALUES (1), (2)");
        let adopt = format!("SELECT id_gen.adopt('{table}', 'id', '{table}')");
        let mut session = citus.session();
        session.run(&format!(
            "CREATE TABLE {table} (id {column} PRIMARY KEY, n integer); SELECT create_distributed_table('{table}', 'id');
             SELECT id_gen.register('{table}', 'SEGMENT')"
        ));
        let inserters: Vec<_> = citus.nodes().take(if table == "low" { 1 } else { 2 }).collect();
        inserters.iter().for_each(|node| _ = node.session().run(&insert));
        session.fails(&adopt, "55000").says("citus.enable_ddl_propagation");
        citus.workers[0].session().run(ALONE).fails(&adopt, "55000").says("there first");
        for node in citus.nodes() {
            node.session().run(ALONE).confirm(&adopt);
            // The primary key would catch a node whose sequence met the namespace.
            inserters.iter().for_each(|node| _ = node.session().run(&insert));
        }
    }
    citus.add_worker();
    for (table, _) in tables {
        for node in citus.nodes() {
            let id: i64 = node.session().one(&format!("INSERT INTO {table} (n) VALUES (3) RETURNING id"));
            assert!(if table == "low" { id < 1 << 20 } else { id >> 48 == 3 }, "{table} got {id}");
        }
    }
}

#[test]
#[ignore = "needs Citus"]
fn a_bound_column_numbers_on_the_coordinator_and_raises_on_a_worker() {
    let citus = Citus::start();
    let mut session = citus.session();
    session.run(
        r#"SELECT id_gen.register('bill', 'GAPLESS', options => '{"period": "never"}');
           CREATE TABLE here (tenant integer, number bigint); CREATE TABLE spread (LIKE here)"#,
    );
    session.run("SELECT create_distributed_table('spread', 'tenant'); SET citus.enable_unsafe_triggers = on");
    session.confirm("SELECT id_gen.number_column('here', 'number', 'bill')");
    session.confirm("SELECT id_gen.number_column('spread', 'number', 'bill')");
    session.fails("INSERT INTO spread VALUES (1)", "55000").says("Citus worker");
    session.prints("INSERT INTO here VALUES (1) RETURNING number", "1");
}

#[test]
#[ignore = "needs Citus"]
fn a_worker_leases_to_clients_from_the_coordinator() {
    let citus = Citus::start();
    citus.session().confirm("SELECT id_gen.set_aside_workers('snowflake', 1)");
    let lease = "SELECT worker_id FROM id_lease('snowflake', 'app', '1 min')";
    citus.workers[0].session().prints(lease, "31");
    citus.session().fails(lease, "53400");
}
